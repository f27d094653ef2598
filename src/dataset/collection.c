#include "dataset/collection.h"

#include <stdlib.h>

#include "base/memory.h"
#include "dataset/dataset.h"

int collection_add_graph(struct collection *collection, const char *name, const char *const *ids, size_t count,
                         struct error *err) {
    size_t graph = collection->names.count, first = graph ? (size_t)collection->node_start[graph] : 0;
    if (!count)
        return error_set(err, "remove it", "the graph '%s' has no nodes", name);
    if (first + count > MOST_NODES)
        return error_set(err, "use a part of the graphs", "the graphs have more than the limit of %d nodes",
                         MOST_NODES);
    if (names_find(&collection->names, name) >= 0)
        return error_set(err, "keep one file for each graph", "two graphs are called '%s'", name);
    if (ARRAY_RESERVE(collection->node_start, collection->start_capacity, graph + 2, err) < 0 ||
        ARRAY_RESERVE(collection->label, collection->label_capacity, graph + 1, err) < 0 ||
        names_add(&collection->names, name, err) < 0)
        return -1;
    collection->node_start[graph] = (int32_t)first;
    collection->node_start[graph + 1] = (int32_t)(first + count);
    collection->label[graph] = -1;
    for (size_t i = 0; i < count; i++)
        if (names_add(&collection->distinct_ids, ids[i], err) < 0)
            return -1;
    return 0;
}

const char *collection_cell(const struct collection *collection, size_t graph, size_t column) {
    return collection->cells.items[graph * collection->column_names.count + column];
}

void collection_release(struct collection *collection) {
    names_release(&collection->names);
    free(collection->node_start);
    free(collection->label);
    names_release(&collection->class_names);
    names_release(&collection->column_names);
    names_release(&collection->cells);
    names_release(&collection->distinct_ids);
    *collection = (struct collection){0};
}
