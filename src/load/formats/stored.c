/* Our own dataset.h5 as an input: to split it anew, or to give it other features or labels. */
#include <string.h>

#include "base/remarks.h"
#include "dataset/dataset_file.h"
#include "dataset/snapshot.h"
#include "load/formats/format.h"
#include "load/formats/labels.h"

static struct preprocessing edge_steps(const struct preprocessing *steps) {
    return (struct preprocessing){.weighted = steps->weighted,
                                  .absolute_weights = steps->absolute_weights,
                                  .has_min_weight = steps->has_min_weight,
                                  .min_weight = steps->min_weight,
                                  .top_k = steps->top_k,
                                  .repeats = steps->repeats};
}

static struct preprocessing feature_steps(const struct preprocessing *steps) {
    return (struct preprocessing){.matrix_features = steps->matrix_features,
                                  .normalize_rows = steps->normalize_rows,
                                  .standardize = steps->standardize,
                                  .columns = steps->columns,
                                  .mean = steps->mean,
                                  .deviation = steps->deviation};
}

/* Preprocessing that a stored dataset has had cannot be undone, so it cannot be asked for again in another way. */
static int check_steps(struct preprocessing done, struct preprocessing asked, const char *path, struct error *err) {
    if (!preprocessing_is_used(&done) || !preprocessing_is_used(&asked) || preprocessing_same_steps(&done, &asked))
        return 0;
    struct buffer options = {0};
    preprocessing_describe(&done, &options);
    error_set(
        err, "load the original files with the new options; or take it as it is (beside --like: --fresh-preprocessing)",
        "'%s' was prepared with %s, and cannot be prepared again in another way", path, buffer_text(&options));
    buffer_release(&options);
    return -1;
}

/* The steps for edges and those for features are settled apart. For each, the draft records what the stored dataset has
 * had, if anything, and marks it as applied; else it records what the request asks for, to be applied later. */
static int adopt_steps(const struct reading *reading, const struct dataset *stored, const char *path,
                       struct draft *draft) {
    const struct preprocessing *done = &stored->preprocessing, *asked = &reading->request->preprocessing;
    struct preprocessing of_edges = edge_steps(done), of_features = feature_steps(done);
    if (!reading->with_features && !(asked->matrix_features && done->matrix_features))
        of_features = (struct preprocessing){0};
    if (check_steps(of_edges, edge_steps(asked), path, reading->err) < 0 ||
        check_steps(of_features, feature_steps(asked), path, reading->err) < 0)
        return -1;
    if (of_features.matrix_features && !split_rules_equal(&stored->split, &reading->request->split))
        return error_set(reading->err, "load the original files with the new split",
                         "the features of '%s' are matrix rows that suit only its own split", path);
    size_t size = asked->columns * sizeof *asked->mean;
    if (of_features.standardize && size &&
        (done->columns != asked->columns || memcmp(done->mean, asked->mean, size) != 0))
        remark_warning("'%s' is standardised already, with statistics that are not the checkpoint's", path);
    draft->features_are_settled = preprocessing_is_used(&of_features);
    struct preprocessing steps = draft->features_are_settled ? of_features : feature_steps(asked);
    draft->edges_are_settled =
        preprocessing_is_used(&of_edges) && (draft->features_are_settled || !steps.matrix_features);
    const struct preprocessing *edges = preprocessing_is_used(&of_edges) ? done : asked;
    steps.weighted = edges->weighted;
    steps.absolute_weights = edges->absolute_weights;
    steps.has_min_weight = edges->has_min_weight;
    steps.min_weight = edges->min_weight;
    steps.top_k = edges->top_k;
    steps.repeats = edges->repeats;
    draft->tally.has_weights = draft->edges_are_settled;
    steps.recipe = reading->with_features ? done->recipe : NULL;
    steps.headings = done->headings;
    preprocessing_release(&draft->preprocessing);
    return preprocessing_copy(&draft->preprocessing, &steps, reading->err);
}

/* A dataset is of the kind that it was loaded as. Its records and weak pairs go with its edges as they are. */
static int adopt_kind(const struct reading *reading, struct dataset *stored, const char *path, struct draft *draft) {
    const struct load_request *request = reading->request;
    const struct graph_kind *has = &stored->kind, *asked = &request->kind;
    struct preprocessing done = edge_steps(&stored->preprocessing), wanted = edge_steps(&request->preprocessing);
    if ((has->has_sides ? request->no_sides : asked->has_sides) ||
        (has->is_directed ? request->no_direction : asked->is_directed && !has->has_sides) ||
        (kind_has_times(has) ? request->no_times : kind_has_times(asked)))
        return error_set(reading->err, "load the original files with the new options",
                         "'%s' was loaded as %s, and cannot become another kind", path, kind_noun(has));
    if (!kind_is_plain(has) && !preprocessing_is_used(&done) && preprocessing_is_used(&wanted))
        return error_set(reading->err, "load the original files with the new options",
                         "'%s' has not kept the weights of its edges", path);
    draft->kind = *has;
    draft->sides_are_parted = has->has_sides;
    draft->edges_are_settled |= !kind_is_plain(has);
    struct edge_snapshot all;
    int rc = snapshot_take(&all, stored, ALL_EDGES, reading->err);
    draft->edges = all.links;
    draft->records = all.records;
    draft->weak = stored->weak;
    stored->weak = (struct edge_list){0};
    return rc;
}

static int take_matrix(const struct csr *matrix, struct names *names, struct loose_matrix *loose, struct error *err) {
    *loose = (struct loose_matrix){.rows = matrix->rows, .columns = matrix->columns, .column_names = *names};
    *names = (struct names){0};
    for (int32_t row = 0; row < matrix->rows; row++)
        for (int64_t at = matrix->row_start[row]; at < matrix->row_start[row + 1]; at++)
            if (cell_list_add(&loose->cells, row, matrix->column[at], matrix->value[at], err) < 0)
                return -1;
    return 0;
}

static int take_contents(struct dataset *stored, bool with_features, struct draft *draft, struct error *err) {
    if ((with_features && take_matrix(&stored->features, &stored->feature_names, &draft->features, err) < 0) ||
        take_matrix(&stored->labels, &stored->class_names, &draft->labels, err) < 0)
        return -1;
    for (size_t i = 0; i < stored->classless.count; i++)
        if (labels_add_none(&draft->labels, stored->classless.items[i], err) < 0)
            return -1;
    draft->is_positional = true;
    draft->has_given_order = stored->has_given_order;
    draft->features.synthetic = stored->synthetic;
    draft->tally.self_loops = (size_t)stored->self_loops;
    draft->tally.edge_records = draft->edges.count;
    draft->ids = stored->ids;
    draft->collection = stored->collection;
    memcpy(draft->public_split, stored->public_split, sizeof draft->public_split);
    stored->ids = (struct names){0};
    stored->collection = (struct collection){0};
    memset(stored->public_split, 0, sizeof stored->public_split);
    return 0;
}

static int keep_own_split(const struct reading *reading, const struct dataset *stored, const char *path,
                          struct draft *draft) {
    for (int role = EDGES_VAL; role < EDGE_ROLES; role++) {
        struct own_pairs *pairs = &draft->own_pairs[role];
        if (!reading->request->split.own[role])
            continue;
        pairs->path = path;
        if (names_add_all(&pairs->ids, &stored->ids, reading->err) < 0 ||
            edge_list_add_all(&pairs->edges, &stored->edges[role], 0, reading->err) < 0)
            return -1;
    }
    return 0;
}

static int stored_read(const struct reading *reading, struct text_file *file, struct draft *draft) {
    struct dataset stored;
    int rc = -1;
    if (dataset_read(&stored, file->path, reading->err) == 0 && adopt_steps(reading, &stored, file->path, draft) == 0 &&
        adopt_kind(reading, &stored, file->path, draft) == 0 &&
        keep_own_split(reading, &stored, file->path, draft) == 0)
        rc = take_contents(&stored, reading->with_features || draft->features_are_settled, draft, reading->err);
    dataset_release(&stored);
    return rc;
}

static bool is_hdf5(const char *start, size_t size) {
    return file_kind_of_bytes(start, size) == FILE_HDF5;
}

const struct file_format format_dataset = {
    .name = "dataset",
    .aliases = {"h5"},
    .summary = "our own dataset.h5",
    .noun = "an HDF5 file",
    .access = ACCESS_PATH,
    .recognise = is_hdf5,
    .read_graph = stored_read,
};
