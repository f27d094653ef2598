/* Many graphs in one dataset, each a contiguous range of its nodes. A zeroed collection has none. */
#ifndef GAE_DATASET_COLLECTION_H
#define GAE_DATASET_COLLECTION_H

#include "base/names.h"

struct collection {
    struct names names;  /* of the graphs */
    int32_t *node_start; /* each graph's first row, and then the number of nodes */
    int32_t *label;      /* each graph's number in `class_names`, or -1 */
    struct names class_names;
    struct names column_names; /* the label table's other columns, such as a site or a subject */
    struct names cells;        /* their text: graphs x columns, row by row, in a name list */
    struct names distinct_ids; /* the node ids, each once: the columns of a featureless model */

    size_t start_capacity, label_capacity;
};

/* Add an unlabelled graph that has the next `count` nodes, whose ids are these. */
int collection_add_graph(struct collection *collection, const char *name, const char *const *ids, size_t count,
                         struct error *err);
/* "" for a graph that the label table lacks. */
const char *collection_cell(const struct collection *collection, size_t graph, size_t column);
void collection_release(struct collection *collection);

#endif
