#include "dataset/draft.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "dataset/split.h"

int add_numbered(struct names *names, int64_t first, size_t count, struct error *err) {
    for (size_t i = 0; i < count; i++) {
        char text[24];
        snprintf(text, sizeof text, "%" PRId64, first + (int64_t)i);
        if (names_add(names, text, err) < 0)
            return -1;
    }
    return 0;
}

int draft_from_adjacency(struct draft *draft, const struct loose_matrix *matrix, int64_t first_id, const char *path,
                         struct error *err) {
    if (matrix->rows != matrix->columns)
        return error_set(err, "an adjacency matrix is square; give a feature matrix with --features",
                         "'%s': the graph's matrix is %d x %d", path, matrix->rows, matrix->columns);
    bool weighted = false;
    for (size_t i = 0; i < matrix->cells.count; i++) {
        struct cell cell = matrix->cells.items[i];
        weighted = weighted || (cell.value != 1 && cell.row != cell.column);
        if (edge_list_add(&draft->edges, (struct edge){cell.row, cell.column}, err) < 0)
            return -1;
    }
    if (weighted)
        notice("'%s': the edge weights are not used; every non-zero entry is an edge", path);
    draft->is_positional = true;
    return add_numbered(&draft->ids, first_id, (size_t)matrix->rows, err);
}

static int compare_naturally(const void *a, const void *b) {
    return text_compare_naturally(*(const char *const *)a, *(const char *const *)b);
}

static int add_sorted(struct names *target, const struct names *source, struct error *err) {
    struct names sorted = {.items = alloc_copy(source->items, source->count, sizeof *source->items, err),
                           .count = source->count};
    if (!sorted.items)
        return -1;
    qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_naturally);
    int rc = names_add_all(target, &sorted, err);
    free(sorted.items);
    return rc;
}

/* For each of `names`, its number in `within`. */
static int32_t *positions_in(const struct names *within, const struct names *names, struct error *err) {
    int32_t *positions = alloc_array(names->count, sizeof *positions, err);
    for (size_t i = 0; positions && i < names->count; i++)
        positions[i] = names_find(within, names->items[i]);
    return positions;
}

/* Take over `order`, which has all present nodes and perhaps more. Only edges refer to nodes at this point. */
static int renumber(struct draft *draft, struct names *order, struct error *err) {
    int32_t *moved = positions_in(order, &draft->ids, err);
    if (!moved)
        return -1;
    for (size_t i = 0; i < draft->edges.count; i++)
        draft->edges.items[i] = (struct edge){moved[draft->edges.items[i].a], moved[draft->edges.items[i].b]};
    free(moved);
    names_release(&draft->ids);
    draft->ids = *order;
    *order = (struct names){0};
    return 0;
}

/* The row that an id such as "7", "007" or "7.0" stands for, or -1. */
static int64_t row_number(const char *id) {
    double value;
    return text_to_real(id, &value) && value >= 0 && value < 0x1p53 && value == floor(value) ? (int64_t)value : -1;
}

int draft_sort_nodes(struct draft *draft, struct error *err) {
    struct names order = {0};
    int rc = add_sorted(&order, &draft->ids, err) < 0 ? -1 : renumber(draft, &order, err);
    names_release(&order);
    int64_t first = draft->ids.count ? row_number(draft->ids.items[0]) : -1;
    draft->is_positional = first == 0 || first == 1;
    for (size_t i = 0; draft->is_positional && i < draft->ids.count; i++)
        draft->is_positional = row_number(draft->ids.items[i]) == first + (int64_t)i;
    return rc;
}

static int join_by_id(struct draft *draft, struct loose_matrix *features, const char *path, struct error *err) {
    size_t lacking = 0;
    const char *example = NULL;
    for (size_t i = draft->ids.count; i-- > 0;) {
        if (names_find(&features->row_ids, draft->ids.items[i]) < 0) {
            lacking++;
            example = draft->ids.items[i];
        }
    }
    if (lacking == draft->ids.count)
        return error_set(err, "check that the files belong together, or choose the ids with --feature-id-column",
                         "'%s': none of its ids, such as '%s', is a node of the graph, such as '%s'", path,
                         features->row_ids.items[0], example);
    if (lacking)
        notice_warning("'%s' has no row for %zu of the graph's %zu nodes, such as '%s'; their features are zero", path,
                       lacking, draft->ids.count, example);
    size_t extra = features->row_ids.count - (draft->ids.count - lacking), last = features->row_ids.count - 1;
    while (extra && names_find(&draft->ids, features->row_ids.items[last]) >= 0)
        last--;
    if (extra)
        notice("'%s' adds %zu node%s without edges, such as '%s'", path, extra, text_plural(extra),
               features->row_ids.items[last]);
    struct names order = {0};
    int rc = draft->is_positional ? names_add_all(&draft->ids, &features->row_ids, err)
             : names_add_all(&order, &features->row_ids, err) < 0 || add_sorted(&order, &draft->ids, err) < 0
                 ? -1
                 : renumber(draft, &order, err);
    names_release(&order);
    draft->is_positional = true;
    int32_t *nodes = rc < 0 ? NULL : positions_in(&draft->ids, &features->row_ids, err);
    if (!nodes)
        return -1;
    for (size_t i = 0; i < features->cells.count; i++)
        features->cells.items[i].row = nodes[features->cells.items[i].row];
    free(nodes);
    return 0;
}

static int settle_first_id(const struct names *ids, int32_t rows, int64_t *first_id, const char *path,
                           struct error *err) {
    int64_t lowest = INT64_MAX, highest = 0;
    for (size_t i = 0; i < ids->count; i++) {
        int64_t row = row_number(ids->items[i]);
        if (row < 0)
            return error_set(err, "give the features a column of node ids (--feature-id-column names it)",
                             "'%s' has no ids, so nodes must be numbered by its rows, but one is called '%s'", path,
                             ids->items[i]);
        lowest = MIN(lowest, row);
        highest = MAX(highest, row);
    }
    if (*first_id < 0 && lowest > 0 && highest < rows)
        notice_warning("no edge names node 0, but the rows of '%s' are taken to count from 0; if they count from 1, "
                       "give --first-id 1",
                       path);
    else if (*first_id < 0 && highest + 1 < rows)
        notice("'%s' has %d rows, but no edge names a node beyond %" PRId64
               "; if the first row is a header, give --feature-header yes",
               path, rows, highest);
    if (*first_id < 0 && (*first_id = lowest > 0 && highest == rows))
        notice("the highest node id equals the %d rows of '%s', so ids are taken to count from 1", rows, path);
    if (lowest >= *first_id && highest - *first_id < rows)
        return 0;
    return error_set(err, "check that the edges and features come from the same dataset, and that neither is cut short",
                     "'%s' has %d rows, for nodes %" PRId64 " to %" PRId64 ", but an edge names node %" PRId64, path,
                     rows, *first_id, *first_id + rows - 1, lowest < *first_id ? lowest : highest);
}

static int join_by_row_number(struct draft *draft, int32_t rows, int64_t first_id, const char *path,
                              struct error *err) {
    if (settle_first_id(&draft->ids, rows, &first_id, path, err) < 0)
        return -1;
    struct names order = {0};
    const char **spelled = alloc_array((size_t)rows, sizeof *spelled, err);
    int rc = spelled ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < draft->ids.count; i++) {
        const char **slot = &spelled[row_number(draft->ids.items[i]) - first_id];
        if (*slot)
            rc = error_set(err, "spell each id in one way, or give the features a column of ids",
                           "the node ids '%s' and '%s' both stand for the same row of '%s'", *slot, draft->ids.items[i],
                           path);
        *slot = draft->ids.items[i];
    }
    for (int32_t row = 0; rc == 0 && row < rows; row++)
        if ((spelled[row] ? names_add(&order, spelled[row], err) : add_numbered(&order, first_id + row, 1, err)) < 0)
            rc = -1;
    if (rc == 0)
        rc = renumber(draft, &order, err);
    draft->is_positional = true;
    names_release(&order);
    free(spelled);
    return rc;
}

int draft_join_features(struct draft *draft, struct loose_matrix *features, int64_t first_id, const char *path,
                        struct error *err) {
    int rc = 0;
    if (features->row_ids.count)
        rc = join_by_id(draft, features, path, err);
    else if (!draft->is_positional)
        rc = join_by_row_number(draft, features->rows, first_id, path, err);
    else if ((size_t)features->rows != draft->ids.count)
        rc = error_set(err, "check that the graph and the features come from the same dataset",
                       "'%s' has %d rows of features, but the graph has %zu nodes", path, features->rows,
                       draft->ids.count);
    loose_matrix_release(&draft->features);
    draft->features = *features;
    *features = (struct loose_matrix){0};
    return rc;
}

/* Lower case, and "7" for "7.0" or "7e0". */
static void plain_spelling(const char *name, struct buffer *plain) {
    buffer_truncate(plain, 0);
    if (strpbrk(name, ".e") && row_number(name) >= 0)
        buffer_printf(plain, "%" PRId64, row_number(name));
    else
        for (const char *c = name; *c; c++)
            buffer_append_char(plain, (char)tolower((unsigned char)*c));
}

/* Names are opaque, so these stay apart; but they are more often a slip than meant. */
static int warn_of_lookalikes(const struct names *names, const char *what, struct error *err) {
    struct names seen = {0};
    struct buffer plain = {0};
    int rc = 0;
    for (size_t i = 0; rc >= 0 && i < names->count; i++) {
        const char *name = names->items[i];
        if (!name[strspn(name, "0123456789")])
            continue;
        plain_spelling(name, &plain);
        if (text_equal(buffer_text(&plain), name))
            continue;
        if (names_find(names, buffer_text(&plain)) >= 0 || names_find(&seen, buffer_text(&plain)) >= 0) {
            notice_warning("the %s '%s' is also spelt in another way, as in '%s'; they count as different", what, name,
                           buffer_text(&plain));
            break;
        }
        rc = names_add(&seen, buffer_text(&plain), err);
    }
    names_release(&seen);
    buffer_release(&plain);
    return rc < 0 ? -1 : 0;
}

static size_t drop_self_loops(struct edge_list *edges) {
    size_t kept = 0, total = edges->count;
    for (size_t i = 0; i < total; i++)
        if (edges->items[i].a != edges->items[i].b)
            edges->items[kept++] = edges->items[i];
    edges->count = kept;
    return total - kept;
}

/* Classes are numbered in natural order, whatever order the file met them in. */
static int finish_labels(struct loose_matrix *labels, struct dataset *dataset, struct error *err) {
    int32_t *moved = add_sorted(&dataset->class_names, &labels->column_names, err) < 0
                         ? NULL
                         : positions_in(&dataset->class_names, &labels->column_names, err);
    if (!moved)
        return -1;
    for (size_t i = 0; i < labels->cells.count; i++)
        labels->cells.items[i] = (struct cell){labels->cells.items[i].row, moved[labels->cells.items[i].column], 1};
    free(moved);
    if (csr_from_cells(&dataset->labels, (int32_t)dataset->ids.count, (int32_t)dataset->class_names.count,
                       &labels->cells, err) < 0)
        return -1;
    for (size_t i = 0; i < csr_entries(&dataset->labels); i++)
        dataset->labels.value[i] = 1;
    return 0;
}

int draft_finish(struct draft *draft, struct split_rule split, struct dataset *dataset, struct error *err) {
    *dataset = (struct dataset){.ids = draft->ids,
                                .split = split,
                                .feature_names = draft->features.column_names,
                                .synthetic = draft->features.synthetic};
    memcpy(dataset->public_split, draft->public_split, sizeof draft->public_split);
    memset(draft->public_split, 0, sizeof draft->public_split);
    draft->ids = draft->features.column_names = (struct names){0};

    size_t nodes = dataset->ids.count, records = draft->edges.count;
    if (nodes > MOST_NODES)
        return error_set(err, "use a part of the graph", "the graph has %zu nodes; the limit is %d", nodes, MOST_NODES);
    if (warn_of_lookalikes(&dataset->ids, "node id", err) < 0 ||
        warn_of_lookalikes(&draft->labels.column_names, "label", err) < 0 ||
        edge_list_merge(&draft->edges, nodes, err) < 0)
        return -1;
    if (draft->edges.count < records)
        notice("merged %zu of %zu edge records that repeat or reverse another", records - draft->edges.count, records);
    dataset->self_loops = (int64_t)drop_self_loops(&draft->edges);
    if (!draft->edges.count)
        return error_set(err, "check that this is the file of edges", "there is no edge between two different nodes");
    if (split_edges(dataset, &draft->edges, err) < 0 ||
        csr_from_cells(&dataset->features, (int32_t)nodes, draft->features.columns, &draft->features.cells, err) < 0)
        return -1;
    if (dataset->features.columns && !csr_entries(&dataset->features))
        return error_set(err, "check the features, or go without them: --no-features", "every feature value is zero");
    return finish_labels(&draft->labels, dataset, err);
}

void loose_matrix_release(struct loose_matrix *matrix) {
    cell_list_release(&matrix->cells);
    names_release(&matrix->row_ids);
    names_release(&matrix->column_names);
    *matrix = (struct loose_matrix){0};
}

void draft_release(struct draft *draft) {
    names_release(&draft->ids);
    edge_list_release(&draft->edges);
    loose_matrix_release(&draft->features);
    loose_matrix_release(&draft->labels);
    for (int role = 0; role < NODE_ROLES; role++)
        free(draft->public_split[role].items);
    *draft = (struct draft){0};
}
