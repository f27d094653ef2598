#include "load/load.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/remarks.h"
#include "base/text.h"
#include "dataset/scaling.h"
#include "load/features/files.h"
#include "load/finish.h"
#include "load/formats/labels.h"
#include "load/given_order.h"
#include "load/inputs.h"
#include "load/named_columns.h"
#include "load/node_order.h"
#include "load/own_split.h"
#include "load/read_file.h"
#include "load/sides.h"
#include "load/weights.h"

static int read_graph(const struct reading *reading, const struct sources *sources, struct draft *draft) {
    if (sources->layout && sources->layout->read_files)
        return sources->layout->read_files(reading, sources, draft);
    return graph_file_read(reading, sources->graph, draft);
}

static int set_width(struct loose_matrix *features, int64_t width, const char *path, struct error *err) {
    if (!width || !features->columns || width == features->columns)
        return 0;
    if (features->column_names.count)
        return error_set(err, "leave --feature-columns out: named columns are matched by name",
                         "'%s' has %d named feature columns, not %" PRId64, path, features->columns, width);
    if (width < features->columns)
        return error_set(err, "--feature-columns can only add empty columns; --feature-column chooses among a table's",
                         "'%s' has %d feature columns, more than --feature-columns %" PRId64, path, features->columns,
                         width);
    features->columns = (int32_t)width;
    return 0;
}

static void mention_neighbours(const struct load_request *request, const struct sources *sources) {
    if (sources->wider_input && !sources->layout && !request->features && !request->no_features && !request->labels)
        remark("'%s' is read on its own; to load the features and labels beside it too, give '%s'", request->input,
               sources->wider_input);
    if (!sources->passed_over.count)
        return;
    struct buffer list = {0};
    names_describe(&sources->passed_over, 10, &list);
    remark("'%s': passing over %s", request->input, buffer_text(&list));
    buffer_release(&list);
}

/* Where an id is on both sides, the file means the node of `side`. */
static int read_labels_of_side(const struct reading *reading, const char *path, enum side side, struct draft *draft) {
    if (!draft->kind.has_sides || draft->second_side.count || draft->collection.names.count)
        return label_file_read(reading, path, draft);
    struct names own = draft->ids, spelt = {0};
    int rc = sides_ids_for_file(&own, side, &spelt, reading->err);
    draft->ids = spelt;
    if (rc == 0)
        rc = label_file_read(reading, path, draft);
    names_release(&draft->ids);
    draft->ids = own;
    return rc;
}

static int read_labels(const struct reading *reading, const char *path, struct draft *draft) {
    const char *side = named_label_side(reading->request);
    struct reading of_labels = *reading;
    of_labels.side = draft->kind.has_sides && side && text_equal(side, side_name(SECOND_SIDE));
    of_labels.is_of_one_side = !reading->request->label_side && !draft->collection.names.count &&
                               draft->kind.has_sides && sides_clash(&draft->ids);
    if (read_labels_of_side(&of_labels, path, of_labels.side, draft) < 0)
        return -1;
    if (of_labels.is_of_one_side && !side)
        remark("'%s' is taken to label the first side; for the second, give --label-side target", path);
    return 0;
}

/* Read the table again, for the column that its reading as features found to hold labels. */
static int read_labels_beside_features(const struct reading *reading, const struct node_table *table,
                                       struct draft *draft) {
    struct load_request request = *reading->request;
    struct reading of_labels = *reading;
    char ids[16] = "none", labels[16];
    if (table->id_column >= 0)
        snprintf(ids, sizeof ids, "%d", table->id_column + 1);
    snprintf(labels, sizeof labels, "%d", table->label_column + 1);
    request.label_table = request.feature_table;
    request.label_table.id_column = ids;
    request.label_table.other_column = labels;
    of_labels.request = &request;
    of_labels.may_lack_labels = !reading->request->label_table.other_column;
    of_labels.named = NULL; /* the user did not give these numbers */
    return read_labels_of_side(&of_labels, table->path, table->side, draft);
}

/* Labels that came unasked, within the graph's file, can be left out. */
static int refuse_measurements(const struct load_request *request, const struct sources *sources, struct draft *draft,
                               struct error *err) {
    const struct collection *collection = &draft->collection;
    const char *example = labels_find_measurement(&draft->labels.column_names, draft->labels.cells.count);
    const char *of_graphs = labels_find_measurement(&collection->class_names, collection->names.count);
    if (request->real_labels)
        return 0;
    if ((example || of_graphs) && request->labels)
        return error_set(err,
                         "sort them into a few classes, or give another --label-column, or go without labels\n"
                         "to predict such numbers, give them to 'make classify', or load them with --real-labels",
                         "'%s': the labels are real numbers, such as %s, and not classes", sources->labels,
                         example ? example : of_graphs);
    if (example || of_graphs)
        remark_warning("'%s': the labels are real numbers, such as %s, and not classes, so they are left out",
                       sources->labels ? sources->labels : sources->graph, example ? example : of_graphs);
    if (example)
        loose_matrix_release(&draft->labels);
    for (size_t graph = 0; of_graphs && graph < collection->names.count; graph++)
        collection->label[graph] = -1;
    if (of_graphs)
        names_release(&draft->collection.class_names);
    return 0;
}

static int read_nodes(const struct reading *reading, const struct sources *sources, struct feature_files *files,
                      struct draft *draft) {
    struct error *err = reading->err;
    bool has_files = sources->features || sources->target_features->count || draft->attribute_table.path;
    if (!has_files && reading->request->column_types.count)
        return error_set(err, "leave --column-type out", "'%s' has no table of features and no attributes",
                         sources->graph);
    if (has_files && feature_files_read(files, reading, sources, draft) < 0)
        return -1;
    if (!has_files && !draft->is_positional && draft_sort_nodes(draft, err) < 0)
        return -1;
    const struct node_table *labelled = feature_files_find_labels(files);
    if (sources->labels && read_labels(reading, sources->labels, draft) < 0)
        return -1;
    if (labelled && !draft->attribute_table.path && !draft->labels.cells.count && !draft->collection.names.count &&
        read_labels_beside_features(reading, labelled, draft) < 0)
        return -1;
    if (refuse_measurements(reading->request, sources, draft, err) < 0)
        return -1;
    return has_files ? feature_files_finish(files, reading, draft) : 0;
}

static void make_bare(struct table_choices *choices) {
    choices->header = "no";
    choices->id_column = "none";
}

static int read_draft(struct load_request *request, const struct sources *sources, struct named_columns *named,
                      struct draft *draft, struct error *err) {
    struct reading reading = {
        .request = request,
        .named_format = sources->named_format,
        .label_headings = sources->layout ? sources->layout->label_headings : NULL,
        .with_features = sources->wants_own_features,
        .has_other_labels = sources->labels != NULL,
        .is_node_table = sources->has_node_table,
        .named = named,
        .ends = preprocessing_end_headings(&request->preprocessing),
        .err = err,
    };
    struct feature_files files = {0};
    if (sources->has_bare_features)
        make_bare(&request->feature_table);
    if (sources->has_bare_labels)
        make_bare(&request->label_table);
    mention_neighbours(request, sources);
    if (preprocessing_copy(&draft->preprocessing, &request->preprocessing, err) < 0)
        return -1;
    preprocessing_set_headings(&draft->preprocessing, NULL);
    preprocessing_set_recipe(&draft->preprocessing, NULL); /* the request's is the checkpoint's */
    draft->kind = request->kind;
    draft->kind.is_directed &= !draft->kind.has_sides;
    if (read_graph(&reading, sources, draft) < 0 || sides_settle(draft, request, false, request->input, err) < 0 ||
        named_ends_record(&reading, draft) < 0 || (draft->kind.has_sides && named_label_side_record(&reading) < 0) ||
        (!request->target_features.count && sides_take_marks_off(draft, err) < 0) ||
        own_split_read(&reading, draft) < 0)
        return -1;
    struct names order = {0};
    int rc = given_order_read(request, draft, &order, err);
    if (rc == 0)
        rc = read_nodes(&reading, sources, &files, draft);
    if (rc == 0)
        rc = given_order_apply(request, draft, &order, err);
    names_release(&order);
    feature_files_release(&files);
    if (rc < 0 || sides_put_marks_back(draft, err) < 0)
        return -1;
    draft->features.synthetic |= sources->is_synthetic;
    return set_width(&draft->features, request->feature_columns, sources->features ? sources->features : request->input,
                     err);
}

static int finish(const struct load_request *request, struct draft *draft, struct dataset *dataset, struct error *err) {
    struct dataset_counts counts;
    if (draft_settle_edges(draft, err) < 0)
        return -1;
    draft_report_weights(draft, request->input);
    if (draft_finish(draft, request, dataset, err) < 0 || dataset_count(dataset, &counts, err) < 0)
        return -1;
    dataset->has_given_order = request->node_order || (draft->has_given_order && !dataset->features.columns);
    if (!draft->tally.counts_missing_rows)
        draft->tally.nodes_without_features = counts.nodes_without_features; /* standardising fills their rows */
    if (!request->no_scaling && scaling_warn_of_large_column(dataset, err) < 0)
        return -1;
    if (draft->features_are_settled)
        return 0;
    return scaling_apply(dataset, &request->preprocessing, &request->scaled_columns, err);
}

int dataset_load(const struct load_request *request, struct dataset *dataset, struct load_tally *tally,
                 struct error *err) {
    struct load_inputs inputs;
    struct draft draft = {0};
    *dataset = (struct dataset){0};
    int rc = load_inputs_open(&inputs, request, err);
    if (rc == 0) {
        struct load_request adapted = *request;
        struct named_columns named = {0};
        rc = read_draft(&adapted, &inputs.sources, &named, &draft, err);
        /* Those that a dataset.h5 brought stay, unless they are named anew. */
        if (rc == 0 && named.headings && draft.preprocessing.headings &&
            json_object_update_missing(named.headings, draft.preprocessing.headings) < 0)
            rc = error_out_of_memory(err);
        if (named.headings)
            preprocessing_set_headings(&draft.preprocessing, named.headings);
        named_columns_release(&named);
        if (rc == 0 && finish(request, &draft, dataset, err) < 0)
            rc = error_wrap(err, "'%s'", request->input);
        rc = load_inputs_confirm(&inputs, request, rc, err);
    }
    *tally = draft.tally;
    draft_release(&draft);
    load_inputs_release(&inputs);
    return rc;
}
