#include "train/node_rows_trial.h"

#include "base/notice.h"
#include "base/spill.h"
#include "model/feeds.h"
#include "model/model.h"
#include "runtime/device.h"
#include "sys/capacity.h"
#include "train/loop.h"
#include "train/monitor.h"

/* With more columns than MOST_COLUMNS, the features can already tell the nodes apart. The other limits keep the trial
 * short, and its verdict above the noise. docs/configs.md repeats them all. */
enum {
    TRIAL_STEPS = 30,
    MOST_COLUMNS = 512,
    FEWEST_VAL_EDGES = 100,
    MOST_TRIAL_NODES = 50000,
    MOST_TRIAL_EDGES = 500000
};
/* A model with such rows carries less well to other nodes, so it must win clearly. */
static const double LEAST_GAIN = 0.01;

struct trial {
    struct model model;
    struct session session;
    struct feeds feeds;
    struct alignment alignment;
    struct plan *step_plan, *embed_plan;
};

static int prepare(struct trial *t, const struct description *description, const struct dataset *dataset,
                   int64_t threads, struct error *err) {
    struct model *model = &t->model;
    struct feature_space given = dataset_feature_space(dataset);
    struct objective objective = objective_for(&description->config, dataset);
    if (model_assemble_for(description, &(struct names){0}, objective, &model->meta, err) < 0 ||
        model_open(model, err) < 0 ||
        device_open_session(&(struct device_options){.threads = threads}, &model->graph, &t->session, err) < 0 ||
        alignment_find(&description->features, &given, false, &t->alignment, err) < 0 ||
        feeds_bind_features(&t->feeds, dataset, &t->alignment, given.width, &t->session, err) < 0 ||
        feeds_bind_edges(&t->feeds, dataset, TRAINING_EDGES, t->model.description.config.adjacency, &t->session, err) <
            0 ||
        model_initialise(model, &t->session, err) < 0)
        return -1;
    struct plan_request step = {.targets = &model->train_op.node, .target_count = 1};
    struct plan_request embed = {.fetches = &model->embeddings, .fetch_count = 1};
    if (!(t->step_plan = plan_create(&t->session, step, err)) ||
        !(t->embed_plan = plan_create(&t->session, embed, err)))
        return -1;
    return 0;
}

/* A model that diverges scores 0. */
static int train_and_measure(struct trial *t, const struct dataset *dataset, double *score, struct error *err) {
    int64_t step = 0, goal = TRIAL_STEPS;
    struct training_loop loop = {.session = &t->session,
                                 .plan = t->step_plan,
                                 .batches = WHOLE_GRAPH,
                                 .step = &step,
                                 .goal = &goal,
                                 .hooks = &(struct loop_hooks){0},
                                 .err = err};
    struct monitored now = {.model = &t->model, .session = &t->session, .dataset = dataset};
    struct measurement result;
    if (loop_run(&loop) < 0 || !(now.embeddings = model_embed(&t->model, t->embed_plan, dataset->ids.count, err)))
        return -1;
    int rc = monitor_for(&t->model.description.config)->measure(&now, &result, err);
    *score = rc == 0 ? result.score : 0;
    return rc < 0 ? -1 : 0;
}

static int try_model(const struct description *description, const struct dataset *dataset, int64_t threads,
                     double *score, struct error *err) {
    struct trial t = {0};
    int rc = prepare(&t, description, dataset, threads, err);
    if (rc == 0)
        rc = train_and_measure(&t, dataset, score, err);
    plan_free(t.step_plan);
    plan_free(t.embed_plan);
    session_release(&t.session);
    feeds_release(&t.feeds);
    alignment_release(&t.alignment);
    model_release(&t.model);
    return rc;
}

static bool is_worth_trying(const struct dataset *dataset) {
    return dataset->features.columns <= MOST_COLUMNS && dataset_graph_count(dataset) == 1 &&
           dataset->edges[EDGES_VAL].count >= FEWEST_VAL_EDGES && dataset->edges[EDGES_VAL_ABSENT].count > 0 &&
           dataset->ids.count <= MOST_TRIAL_NODES && dataset->edges[EDGES_TRAIN].count <= MOST_TRIAL_EDGES;
}

/* The trial's steps see the whole graph, and would crawl if their arrays were spilled. With rows, those and the
 * optimizer's state come to about a dozen arrays as large as the embeddings. */
static bool fits_in_memory(const struct config *config, const struct dataset *dataset) {
    enum { ARRAYS = 12 };
    return (double)dataset->ids.count * (double)config->latent * sizeof(float) * ARRAYS <= capacity_memory_limit();
}

int node_rows_trial(const struct description *description, struct dataset *dataset, int64_t threads,
                    struct error *err) {
    if (!is_worth_trying(dataset))
        return 0;
    if (!fits_in_memory(&description->config, dataset)) {
        notice(
            "the nodes get no learnt rows: there is too little memory to try them (see node_rows in docs/configs.md)");
        return 0;
    }
    spill_only_when_full();
    struct description candidate = *description; /* it only borrows, so it is not released */
    double without, with;
    candidate.config.pair_model = false;
    candidate.features.has_node_rows = false;
    if (csr_densify(&dataset->features, err) < 0 || try_model(&candidate, dataset, threads, &without, err) < 0)
        return -1;
    candidate.features.has_node_rows = true;
    if (try_model(&candidate, dataset, threads, &with, err) < 0)
        return -1;
    bool is_better = with >= without + LEAST_GAIN;
    notice("%s: after %d trial steps, the validation AUC is %.4f with them and %.4f without (see node_rows in "
           "docs/configs.md)",
           is_better ? "each node gets a learnt row beside its features" : "the nodes get no learnt rows", TRIAL_STEPS,
           with, without);
    return is_better;
}
