/* A graph in a MATLAB file: which variables are the edges, the features and the labels. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"
#include "dataset/readers/matlab_file.h"
#include "dataset/readers/readers.h"

/* The names that published files use, in any case. */
static const char *const GRAPH_NAMES[] = {"network", "A", "adj", "adjacency", "W", "graph", "net", "G", "homo", NULL};
static const char *const FEATURE_NAMES[] = {"attrb", "attributes", "features", "feature", "feat",
                                            "fea",   "attr",       "X",        NULL};
static const char *const LABEL_NAMES[] = {"group", "label", "labels", "gnd", "y", "class", NULL};

bool matlab_recognise(const char head[MATLAB_HEADER_SIZE]) {
    return memcmp(head, "MATLAB ", 7) == 0 || memcmp(head + 124, "\0\1IM", 4) == 0 ||
           memcmp(head + 124, "\1\0MI", 4) == 0;
}

static int32_t find_variable(const struct matlab_file *file, const char *const *names) {
    for (; *names; names++)
        for (size_t i = 0; i < file->variables.count; i++)
            if (text_is_one_of(file->variables.items[i], (const char *[]){*names, NULL}))
                return (int32_t)i;
    return -1;
}

static int32_t find_graph(const struct matlab_file *file, struct error *err) {
    int32_t found = find_variable(file, GRAPH_NAMES), square = -1, squares = 0;
    for (size_t i = 0; i < file->variables.count; i++) {
        if (file->sizes[i].rows == file->sizes[i].columns && file->sizes[i].rows > 1) {
            square = (int32_t)i;
            squares++;
        }
    }
    if (found >= 0 || squares == 1)
        return found >= 0 ? found : square;
    struct buffer list = {0};
    names_describe(&file->variables, 12, &list);
    error_set(err,
              "save the adjacency matrix as 'network', features as 'attrb' and labels as 'group', not inside a struct",
              "'%s': cannot tell which variable is the graph; its matrices are: %s", file->path,
              list.size ? buffer_text(&list) : "none");
    buffer_release(&list);
    return -1;
}

/* Read a matrix that has a row for each node, or else a column for each. */
static int read_by_node(struct matlab_file *file, int32_t number, size_t nodes, bool keep_nan,
                        struct loose_matrix *matrix, struct error *err) {
    struct matlab_size size = file->sizes[number];
    if (size.rows != nodes && size.columns != nodes)
        return error_set(err, "it needs one row for each node", "'%s': '%s' is %zu x %zu, but the graph has %zu nodes",
                         file->path, file->variables.items[number], size.rows, size.columns, nodes);
    if (matlab_read_matrix(file, number, keep_nan, matrix, err) < 0)
        return -1;
    if (size.rows == nodes)
        return 0;
    matrix->columns = matrix->rows;
    matrix->rows = (int32_t)nodes;
    for (size_t i = 0; i < matrix->cells.count; i++) {
        struct cell cell = matrix->cells.items[i];
        matrix->cells.items[i] = (struct cell){cell.column, cell.row, cell.value};
    }
    return 0;
}

/* Turn a column of class numbers, in which 0 is a class and NaN is none, into memberships. */
static int spread_class_numbers(struct loose_matrix *labels, struct error *err) {
    float *numbers = alloc_array((size_t)labels->rows, sizeof *numbers, err);
    int rc = numbers ? 0 : -1;
    for (size_t i = 0; numbers && i < labels->cells.count; i++)
        numbers[labels->cells.items[i].row] = labels->cells.items[i].value;
    labels->cells.count = 0;
    for (int32_t node = 0; rc == 0 && node < labels->rows; node++) {
        char name[32];
        if (isnan(numbers[node]))
            continue;
        snprintf(name, sizeof name, "%.8g", numbers[node]);
        int32_t label = names_add(&labels->column_names, name, err);
        rc = label < 0 ? -1 : cell_list_add(&labels->cells, node, label, 1, err);
    }
    free(numbers);
    return rc;
}

static int read_labels(struct matlab_file *file, int32_t number, struct draft *draft, struct error *err) {
    struct loose_matrix *labels = &draft->labels;
    if (read_by_node(file, number, draft->ids.count, true, labels, err) < 0)
        return -1;
    if (labels->columns == 1)
        return spread_class_numbers(labels, err);
    size_t members = 0;
    for (size_t i = 0; i < labels->cells.count; i++)
        if (labels->cells.items[i].value > 0)
            labels->cells.items[members++] = labels->cells.items[i];
    labels->cells.count = members;
    return add_numbered(&labels->column_names, 0, (size_t)labels->columns, err);
}

int matlab_read(const char *path, bool with_features, int64_t first_id, struct draft *draft, struct error *err) {
    struct matlab_file file;
    struct loose_matrix adjacency = {0};
    int rc = -1;
    int32_t graph = matlab_open(&file, path, err) < 0 ? -1 : find_graph(&file, err);
    int32_t features = find_variable(&file, FEATURE_NAMES), labels = find_variable(&file, LABEL_NAMES);
    if (graph < 0 || matlab_read_matrix(&file, graph, false, &adjacency, err) < 0 ||
        draft_from_adjacency(draft, &adjacency, first_id, path, err) < 0 ||
        (with_features && features >= 0 && features != graph &&
         read_by_node(&file, features, draft->ids.count, false, &draft->features, err) < 0) ||
        (labels >= 0 && labels != graph && read_labels(&file, labels, draft, err) < 0))
        goto done;
    for (int32_t i = 0; (size_t)i < file.variables.count; i++)
        if (i != graph && i != features && i != labels)
            notice_warning("'%s': the variable '%s' is not used; features go in 'attrb' and labels in 'group'", path,
                           file.variables.items[i]);
    rc = 0;
done:
    loose_matrix_release(&adjacency);
    matlab_close(&file);
    return rc;
}
