/* The gradients of one step, summed over its batches on all ranks.
 *
 * The .meta's training step is cut in two where the gradients of the data's loss are ready. One plan fetches those for
 * each batch. Their mean is then fed to the same tensors, and a second plan adds the penalties and updates the weights.
 * The terms of the loss go the same way. */
#ifndef GAE_TRAIN_BATCHES_GRADIENTS_H
#define GAE_TRAIN_BATCHES_GRADIENTS_H

#include "model/model.h"
#include "train/batches/rows.h"

/* A zeroed value is safe to release. */
struct step_gradients {
    size_t count;
    struct port *ports;
    struct cut {
        struct shape shape;
        size_t offset;          /* in `dense` */
        bool is_by_rows;        /* it is of a weight of which a batch has only some rows, and then in `rows` instead */
        struct row_sum rows;    /* numbered like `touched` */
        struct tensor received; /* from another rank */
    } * cuts;
    float *dense; /* all others, for one exchange */
    size_t dense_count;

    struct row_set touched; /* by any of the step's batches */
    size_t first_node_row;
    float batch_share; /* of the step */
    float node_share;  /* of the graph's nodes, in one batch */
};

/* `by_rows` says whether batches take only their own rows of the weights that multiply the features. */
int step_gradients_open(struct step_gradients *gradients, const struct model *model, bool by_rows,
                        int64_t batches_per_step, int64_t batches_per_pass, struct error *err);
void step_gradients_clear(struct step_gradients *gradients);
/* Every rank calls this once for each round of batches, with a plan that has fetched `ports` and the rows that it was
 * given; or with NULL if it has no batch to add. */
int step_gradients_add(struct step_gradients *gradients, const struct cpu *cpu, const struct plan *plan,
                       const struct row_set *rows, struct error *err);
/* Finish the sums, and feed them. */
int step_gradients_feed(struct step_gradients *gradients, struct session *session, struct error *err);
void step_gradients_release(struct step_gradients *gradients);

#endif
