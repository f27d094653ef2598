#include "train/monitor.h"

#include "model/pair_ranking.h"

static bool has_validation_edges(const struct dataset *dataset) {
    return dataset->edges[EDGES_VAL].count && dataset->edges[EDGES_VAL_ABSENT].count;
}

static int rank_validation_edges(const struct monitored *m, struct measurement *result, struct error *err) {
    struct edge_list present = {0}, absent = {0};
    struct pair_scorer scorer = scorer_of_model(m->model, m->session, m->embeddings);
    struct ranking_scores scores;
    int rc = -1;
    if (dataset_add_scored_pairs(m->dataset, EDGES_VAL, &present, err) == 0 &&
        dataset_add_scored_pairs(m->dataset, EDGES_VAL_ABSENT, &absent, err) == 0)
        rc = ranking_of_pairs(&scorer, &present, &absent, &scores, err);
    edge_list_release(&present);
    edge_list_release(&absent);
    if (rc == 0)
        *result = (struct measurement){.score = scores.auc, .side_score = scores.ap};
    return rc;
}

static const struct monitor VALIDATION_AUC = {
    .title = "validation AUC",
    .label = "val AUC",
    .key = "val_auc",
    .side_key = "val_ap",
    .can_measure = has_validation_edges,
    .measure = rank_validation_edges,
};

/* Every model is trained to predict links. */
const struct monitor *monitor_for(const struct config *config) {
    (void)config;
    return &VALIDATION_AUC;
}
