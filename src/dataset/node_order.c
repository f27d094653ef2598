/* Deciding the order of a draft's nodes: by the features' rows, or else naturally. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "dataset/draft.h"

/* Take over `order`, which has all present nodes and perhaps more. Only edges refer to nodes at this point. */
static int renumber(struct draft *draft, struct names *order, struct error *err) {
    int32_t *moved = names_positions(order, &draft->ids, err);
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

int draft_sort_nodes(struct draft *draft, struct error *err) {
    struct names order = {0};
    int rc = names_add_sorted(&order, &draft->ids, err) < 0 ? -1 : renumber(draft, &order, err);
    names_release(&order);
    int64_t first = draft->ids.count ? draft_row_number(draft->ids.items[0]) : -1;
    draft->is_positional = first == 0 || first == 1;
    for (size_t i = 0; draft->is_positional && i < draft->ids.count; i++)
        draft->is_positional = draft_row_number(draft->ids.items[i]) == first + (int64_t)i;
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
             : names_add_all(&order, &features->row_ids, err) < 0 || names_add_sorted(&order, &draft->ids, err) < 0
                 ? -1
                 : renumber(draft, &order, err);
    names_release(&order);
    draft->is_positional = true;
    int32_t *nodes = rc < 0 ? NULL : names_positions(&draft->ids, &features->row_ids, err);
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
        int64_t row = draft_row_number(ids->items[i]);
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
        const char **slot = &spelled[draft_row_number(draft->ids.items[i]) - first_id];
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
