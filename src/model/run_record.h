/* The trainer's state beyond the variables. It is a collection in each checkpoint's .meta, so that the two are
 * published together. A checkpoint without a .meta has it in a file that is published before the index. */
#ifndef GAE_MODEL_RUN_RECORD_H
#define GAE_MODEL_RUN_RECORD_H

#include "base/digest.h"
#include "base/json.h"
#include "tfio/meta_graph.h"

#define RUN_COLLECTION "gae/run"
/* The struct store_owner of a run of gae-train. */
#define TRAINER_STORE ((struct store_owner){"gae-train", RUN_COLLECTION})

/* In the run's directory; see model/anchor_file.h. */
#define ANCHOR_FILE "anchor.h5"

enum { KEPT_CHECKPOINTS = 5, NO_STEP = -1 };

/* Some of a model's weights, by their numbers in the order of model_learnt_keys. A zeroed value is empty. */
struct weight_list {
    int64_t *numbers; /* ascending */
    size_t count;
};

/* How a run's steps differ from its model's own. A zeroed value changes nothing. */
struct tuning {
    double learning_rate; /* 0 for the config's */
    double anchor;
    struct weight_list frozen;
};

/* How a run's steps divide the graph. A zeroed value stands for the whole graph in every step. */
struct batching {
    int64_t parts; /* a multiple of the next two's product */
    int64_t parts_per_batch, batches_per_step;
    int64_t pace; /* the steps that stand for one of the config's, which are meant for the whole graph */
    bool by_rows; /* a step updates only those rows of the input weights that its batches touch */
};

static inline int64_t batching_batches_per_pass(const struct batching *batching) {
    return batching->parts / batching->parts_per_batch;
}

/* It owns the list of frozen weights, which a copy borrows. A zeroed value is safe to release. */
struct run_record {
    int64_t seed, threads, ranks;
    char kernels[16];
    struct digest_text model, data, source; /* `source` is empty unless the run started from a checkpoint */
    bool other_splits;  /* the weights were trained under another split, or an unknown one, before this run */
    bool fresh_encoder; /* it started from a checkpoint, but with an input layer that had learnt nothing */
    bool pair_trained;  /* the pair network has had its training in this run, or is frozen */
    struct tuning tuning;
    struct batching batching;

    int64_t step;
    /* Scores are those of the run's monitor (train/monitor.h), and are stored as "val_auc" and "best_val_auc". */
    double score;      /* at `step`; NaN if not measured */
    int64_t best_step; /* among the scheduled validations; NO_STEP before the first */
    double best_score;
    /* The last validation that gained the config's min_gain on the one that was here before. */
    struct {
        int64_t step; /* NO_STEP before the first, and in a run that does not stop when it has converged */
        double score;
    } last_gain;
    int64_t finished[KEPT_CHECKPOINTS]; /* steps at which the run reached its goal, oldest first */
    size_t finished_count;
};

bool weight_list_has(const struct weight_list *list, size_t number);
bool weight_lists_equal(const struct weight_list *a, const struct weight_list *b);

bool run_record_present(const struct meta_graph *meta);
/* Release the record after a failure too, and so with run_record_from_json. */
int run_record_read(const struct meta_graph *meta, struct run_record *record, struct error *err);
int run_record_write(struct meta_graph *meta, const struct run_record *record, struct error *err);
/* NULL if memory runs out. */
json_t *run_record_to_json(const struct run_record *record);
/* `origin` names the JSON in errors. */
int run_record_from_json(json_t *document, const char *origin, struct run_record *record, struct error *err);
void run_record_release(struct run_record *record);

/* Whether `score` is better than `best_score`; false if either is NaN. */
bool run_record_beats_best(const struct run_record *record);
/* Whether `step` is one of the `finished`. */
bool run_record_finished_at(const struct run_record *record, int64_t step);

#endif
