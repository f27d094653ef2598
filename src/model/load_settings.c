#include "model/load_settings.h"

#include <inttypes.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "model/checkpoint_model.h"
#include "model/relation.h"

static void fill_split(struct split_rule *split, struct split_rule fallback) {
    split->seed = split->seed < 0 ? fallback.seed : split->seed;
    split->val = split->val < 0 ? fallback.val : split->val;
    split->test = split->test < 0 ? fallback.test : split->test;
}

/* A dataset.h5 keeps the sets that were listed for it, with their non-edges, unless the request replaces them. */
static void keep_own_sets(struct load_request *request, const struct split_rule *stored) {
    for (int role = EDGES_VAL; role <= EDGES_TEST; role++) {
        int absent = role == EDGES_VAL ? EDGES_VAL_ABSENT : EDGES_TEST_ABSENT;
        if (request->own_split[role] || (role == EDGES_VAL ? request->split.val : request->split.test) >= 0)
            continue;
        request->split.own[role] = stored->own[role];
        request->split.own[absent] = stored->own[absent];
    }
}

static void inherit_split(struct load_request *request, const struct split_rule *rule) {
    fill_split(&request->split, *rule);
    /* Whether two lists hold the same edges is known only after the load, and the scores then say. */
    struct split_rule asked = request->split;
    asked.by_time = rule->by_time; /* likewise for the cuts */
    for (int role = EDGES_VAL; role <= EDGES_TEST; role++)
        if (request->own_split[role])
            asked.own[role] = rule->own[role] ? rule->own[role] : 1;
    if (split_rules_equal(rule, &asked))
        return;
    if (rule->own[EDGES_VAL] || rule->own[EDGES_TEST])
        notice_warning("the checkpoint's held-out edges were listed by --val-edges or --test-edges, and this split is "
                       "another: link scores may include edges that it was trained on");
    else
        notice_warning("overriding the checkpoint's split (seed %" PRId64 ", val %g, test %g): link scores may "
                       "include edges that it was trained on",
                       rule->seed, rule->val, rule->test);
}

static bool inherits_lack_of_features(const struct load_request *request, const struct feature_space *features) {
    return features->kind == FEATURES_NONE && !request->no_features && !request->features &&
           !request->target_features.count && !request->preprocessing.matrix_features;
}

static int inherit_preprocessing(struct load_request *request, const struct description *description,
                                 struct error *err) {
    struct preprocessing given = request->preprocessing, *steps = &request->preprocessing;
    if (preprocessing_copy(steps, &description->preprocessing, err) < 0)
        return -1;
    for (size_t i = 0; i < PREPROCESSING_SWITCHES; i++)
        preprocessing_set_switch(steps, i, preprocessing_switch(steps, i) || preprocessing_switch(&given, i));
    steps->min_weight = given.has_min_weight ? given.min_weight : steps->min_weight;
    steps->top_k = given.top_k ? given.top_k : steps->top_k;
    steps->repeats = given.repeats != REPEATS_MAX ? given.repeats : steps->repeats;
    steps->matrix_features &= !request->features && !request->no_features;
    /* The checkpoint's means and deviations do not hold if the rows are normalised now and were not then. */
    if (steps->normalize_rows != description->preprocessing.normalize_rows)
        return preprocessing_allocate(steps, 0, err);
    return steps->columns ? names_add_all(&request->scaled_columns, &description->feature_names, err) : 0;
}

/* A table is read as the checkpoint's was: by its recipe, or else as plain numbers. The recipe's words for a missing
 * value hold unless the user gives others. */
static int inherit_reading(struct load_request *request, const struct description *description, struct error *err) {
    const json_t *words = json_object_get(request->preprocessing.recipe, "missing");
    struct option_values *missing = &request->missing_values;
    size_t inherited = missing->count ? 0 : MIN(json_array_size(words), MOST_OPTION_VALUES);
    for (size_t i = 0; i < inherited; i++)
        missing->items[missing->count++].value = json_string_value(json_array_get(words, i));
    if (request->preprocessing.recipe || description->features.kind == FEATURES_NONE)
        return 0;
    request->model_width = description->features.kind == FEATURES_UNNAMED ? description->features.width : 0;
    return names_add_all(&request->model_columns, &description->feature_names, err);
}

static void report_preprocessing(const struct preprocessing *steps, const struct preprocessing *known) {
    struct buffer theirs = {0}, ours = {0};
    preprocessing_describe(known, &theirs);
    preprocessing_describe(steps, &ours);
    if (!preprocessing_same_steps(steps, known))
        notice_warning("overriding the checkpoint's preprocessing (%s) with: %s", buffer_text(&theirs),
                       buffer_text(&ours));
    else if (known->columns && !steps->columns)
        notice_warning("overriding the checkpoint's statistics: the features are standardised with their own");
    else if (preprocessing_is_used(known))
        notice("preparing the graph like the checkpoint's: %s", buffer_text(&theirs));
    buffer_release(&theirs);
    buffer_release(&ours);
}

/* A graph is of the checkpoint's kind, in whatever the user has not ruled out. */
static void inherit_kind(struct load_request *request, const struct description *description,
                         const struct like_options *like) {
    const struct graph_kind *theirs = &description->kind;
    struct graph_kind *kind = &request->kind;
    kind->has_sides |= theirs->has_sides && !request->no_sides;
    request->keeps_one_set = !theirs->has_sides;
    kind->is_directed |= theirs->is_directed && !request->no_direction;
    if (!kind_has_times(kind) && !request->no_times)
        memcpy(kind->time_column, theirs->time_column, sizeof kind->time_column);
    if (kind_has_times(theirs) && !request->split_by)
        request->split.by_time = description->split.by_time;
    request->has_seen_times = description->split.by_time && !like->fresh_preprocessing;
    request->split.cuts = description->split.cuts;
    if (!kind_is_plain(theirs) && kinds_equal(kind, theirs))
        notice("reading %s, like the checkpoint's", kind_noun(kind));
}

static int inherit_preparation(struct load_request *request, const struct description *description,
                               const struct like_options *like, struct error *err) {
    inherit_kind(request, description, like);
    if (inherits_lack_of_features(request, &description->features)) {
        request->no_features = true;
        notice("the checkpoint was trained without features, so any that the data has are left out");
    }
    if (!like->fresh_preprocessing &&
        (inherit_preprocessing(request, description, err) < 0 || inherit_reading(request, description, err) < 0))
        return -1;
    report_preprocessing(&request->preprocessing, &description->preprocessing);
    return 0;
}

static int load_and_relate(const struct load_request *request, struct source *source, struct relation *relation,
                           struct error *err) {
    struct dataset dataset;
    struct load_tally tally;
    int rc = dataset_load(request, &dataset, &tally, err);
    if (rc == 0)
        rc = relation_find(source, &dataset, (struct relation_claims){0}, relation, err);
    dataset_release(&dataset);
    return rc;
}

/* The graph is judged as the checkpoint would have it prepared or, if it cannot be, as it is. If it cannot be loaded
 * at all it counts as related, and the real load reports why. `request` owns nothing yet. */
static int try_relation(const struct load_request *request, struct source *source, const struct like_options *like,
                        struct relation *relation, struct error *err) {
    struct load_request plain = *request, prepared = *request;
    plain.accounts = prepared.accounts = NULL;
    load_request_share_choices(&prepared);
    notice_mute(true);
    int rc = inherit_preparation(&prepared, &source->description, like, err);
    if (rc == 0 && (rc = load_and_relate(&prepared, source, relation, err)) < 0 && err->code != ERROR_OUT_OF_MEMORY)
        rc = load_and_relate(&plain, source, relation, err);
    notice_mute(false);
    load_request_release(&prepared);
    if (rc == 0 || err->code == ERROR_OUT_OF_MEMORY)
        return rc;
    *relation = (struct relation){RELATED};
    return 0;
}

/* All that the relation, and what a related graph inherits, depend on. */
static struct digest_text digest_grounds(const struct source *source, const struct like_options *like) {
    static const char *const COLLECTIONS[] = {MODEL_COLLECTION, FEATURE_NAMES_COLLECTION, NODE_ROWS_COLLECTION,
                                              SKETCH_COLLECTION};
    struct digest digest = digest_start();
    digest_add_integer(&digest, like->fresh_preprocessing);
    for (size_t i = 0; i < COUNT_OF(COLLECTIONS); i++) {
        const Tf__BytesList *list = meta_graph_blobs(&source->meta, COLLECTIONS[i]);
        for (size_t item = 0; list && item < list->n_value; item++)
            digest_add_array(&digest, list->value[item].data, list->value[item].len, 1);
    }
    return digest_finish(&digest);
}

static int inherit_if_related(struct load_request *request, struct source *source, const struct like_options *like,
                              struct digest_text *undecided, struct error *err) {
    struct relation relation = {RELATED};
    bool depends = source->description.config.pair_model && !like->is_related; /* only those carry to other graphs */
    if (depends && undecided) {
        *undecided = digest_grounds(source, like);
        return 0;
    }
    if (depends && try_relation(request, source, like, &relation, err) < 0)
        return -1;
    if (relation.kind == RELATED)
        return inherit_preparation(request, &source->description, like, err);
    notice("this graph is unrelated to the checkpoint's, so it is loaded as it is, with only the checkpoint's split");
    return 0;
}

static bool is_sorted(const struct names *ids) {
    for (size_t i = 1; i < ids->count; i++)
        if (text_compare_naturally(ids->items[i - 1], ids->items[i]) > 0)
            return false;
    return true;
}

/* A dataset does not keep the order in which its file brought up the nodes, so that one is tried here. Whatever fails
 * now is reported by the load itself, or by the program that opens the model. */
static int try_first_seen(struct load_request *request, struct source *source, struct error *err) {
    struct load_request trial = *request;
    struct model model = {0};
    struct dataset dataset = {0};
    struct load_tally tally;
    struct model_rows rows = {0};
    trial.accounts = NULL;
    trial.node_order = "first-seen";
    load_request_share_choices(&trial);
    notice_mute(true);
    int rc = model_of_checkpoint(source, NULL, &model, err) < 0 ? -1 : dataset_load(&trial, &dataset, &tally, err);
    dataset.has_given_order = false;
    if (rc == 0 && !is_sorted(&dataset.ids))
        rc = model_rows_find(&model, &source->checkpoint, &dataset, &rows, err);
    notice_mute(false);
    if (rc == 0 && rows.is_evident && rows.order == ROWS_AS_LOADED) {
        request->node_order = trial.node_order;
        notice("the checkpoint reconstructs this graph best with the nodes in the order in which the file brings them "
               "up, so they are loaded as with --node-order first-seen");
        if (!rows.is_unrivalled)
            model_rows_report(&rows, &dataset);
    }
    model_rows_release(&rows);
    dataset_release(&dataset);
    model_release(&model);
    return rc < 0 && err->code == ERROR_OUT_OF_MEMORY ? -1 : 0;
}

static int choose_node_order(struct load_request *request, struct source *source, struct digest_text *undecided,
                             struct error *err) {
    if (request->node_order || request->features || request->preprocessing.matrix_features)
        return 0;
    return undecided ? checkpoint_hash(&source->checkpoint, undecided, err) : try_first_seen(request, source, err);
}

int inherit_load_settings(struct load_request *request, const struct like_options *like, struct digest_text *undecided,
                          struct error *err) {
    struct source source = {0};
    struct split_rule stored = load_request_default_split(request);
    keep_own_sets(request, &stored);
    int rc = like->checkpoint ? source_open(&source, like->checkpoint, err) : 0;
    /* A classifier on the base checkpoint depends on how its graph was prepared. */
    bool inherits = rc == 0 && source.is_ours &&
                    (!source.description.is_base || meta_graph_blobs(&source.meta, CLASSIFIER_COLLECTION));
    request->split.salt = inherits ? source.description.split.salt : stored.salt;
    request->split.by_time = request->split_by ? text_equal(request->split_by, "time") : stored.by_time;
    if (inherits)
        inherit_split(request, &source.description.split);
    request->keeps_one_set = like->checkpoint && !source.is_ours;
    if (like->checkpoint && !source.is_ours && !like->fresh_preprocessing)
        request->model_width = ANY_WIDTH;
    fill_split(&request->split, stored);
    if (inherits)
        rc = inherit_if_related(request, &source, like, undecided, err);
    else if (rc == 0 && like->checkpoint && !source.is_ours)
        rc = choose_node_order(request, &source, undecided, err);
    source_close(&source);
    return rc;
}
