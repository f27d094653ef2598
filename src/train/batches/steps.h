/* Taking steps on batches of the graph. They run in a session of their own, on the device that was asked for, while the
 * trainer's session keeps the variables and the whole graph on the CPU, for validating and saving. A step borrows the
 * variables; of a weight that has a row for each node, it takes only the rows that its batches touch.
 *
 * Every pass over the graph shuffles the parts, by the seed and the pass's number, and deals them out to its batches.
 * The batches of a step are dealt out to the ranks. So a run takes the same course on any number of them. */
#ifndef GAE_TRAIN_BATCHES_STEPS_H
#define GAE_TRAIN_BATCHES_STEPS_H

#include "model/fine_tuning.h"
#include "train/batches/degrees.h"
#include "train/batches/gradients.h"
#include "train/loop.h"

struct trainer;

/* Must not move. A zeroed value is safe to release. */
struct batch_steps {
    struct session session;
    struct staged_file stored; /* the file of parts, which rank 0 writes and never commits */
    struct parts_file parts;
    int32_t *order; /* of the parts in this pass */

    struct batch batch;
    struct feeds feeds;
    struct batch_degrees degrees;
    bool by_rows;
    struct row_set rows; /* that the batch touches */
    struct plan *gradient_plan;
    struct step_gradients gradients;
    struct anchor *anchors; /* the touched rows of the trainer's; NULL unless there are such */
    size_t anchor_count;
};

/* Rank 0 cuts the graph into parts and stores them in the run's directory, and every rank opens that file. A plan that
 * is made in the steps' session afterwards starts from the summed gradients. */
int batch_steps_start(struct trainer *trainer);
struct batch_source batch_steps_source(struct trainer *trainer);
void batch_steps_release(struct batch_steps *steps);

#endif
