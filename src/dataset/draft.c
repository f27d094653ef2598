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

int64_t draft_row_number(const char *id) {
    double value;
    return text_to_real(id, &value) && value >= 0 && value < 0x1p53 && value == floor(value) ? (int64_t)value : -1;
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

/* Lower case, and "7" for "7.0" or "7e0". */
static void plain_spelling(const char *name, struct buffer *plain) {
    buffer_truncate(plain, 0);
    if (strpbrk(name, ".e") && draft_row_number(name) >= 0)
        buffer_printf(plain, "%" PRId64, draft_row_number(name));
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
            edge_list_move(edges, kept++, i);
    edges->count = kept;
    return total - kept;
}

/* Classes are numbered in natural order, whatever order the file met them in. */
static int finish_labels(struct loose_matrix *labels, struct dataset *dataset, struct error *err) {
    int32_t *moved = names_add_sorted(&dataset->class_names, &labels->column_names, err) < 0
                         ? NULL
                         : names_positions(&dataset->class_names, &labels->column_names, err);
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
                                .synthetic = draft->features.synthetic,
                                .collection = draft->collection,
                                .preprocessing = draft->preprocessing};
    draft->collection = (struct collection){0};
    draft->preprocessing = (struct preprocessing){0};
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
    collection_release(&draft->collection);
    preprocessing_release(&draft->preprocessing);
    *draft = (struct draft){0};
}
