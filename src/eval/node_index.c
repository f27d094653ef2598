#include "eval/node_index.h"

#include "load/sides.h"

int32_t node_index_find(struct node_index *index, enum side side, const char *id) {
    return id_index_find(&index->by_side[index->has_sides ? side : FIRST_SIDE], id);
}

static int32_t find_on_either_side(void *context, const char *id) {
    struct node_index *index = context;
    int32_t node = node_index_find(index, FIRST_SIDE, id);
    return node >= 0 || !index->has_sides ? node : node_index_find(index, SECOND_SIDE, id);
}

int node_index_open(struct node_index *index, const struct dataset *dataset, struct error *err) {
    *index = (struct node_index){.has_sides = dataset->kind.has_sides,
                                 .known = {find_on_either_side, index, dataset->ids.count}};
    if (!index->has_sides)
        return id_index_open(&index->by_side[FIRST_SIDE], &dataset->ids, err);
    for (enum side side = FIRST_SIDE; side < SIDES; side++)
        if (sides_ids_for_file(&dataset->ids, side, &index->spelt[side], err) < 0 ||
            id_index_open(&index->by_side[side], &index->spelt[side], err) < 0)
            return -1;
    return 0;
}

int node_index_close(struct node_index *index, int rc, struct error *err) {
    for (enum side side = FIRST_SIDE; side < SIDES; side++) {
        rc = id_index_close(&index->by_side[side], rc, err);
        names_release(&index->spelt[side]);
    }
    return rc;
}

int namesakes_list(const struct names *ids, struct csr *namesakes, struct error *err) {
    int32_t count = (int32_t)ids->count;
    if (csr_allocate(namesakes, count, count, ids->count, err) < 0)
        return -1;
    for (int32_t node = 0; node < count; node++)
        csr_count(namesakes, names_find(ids, ids->items[node]));
    csr_start_filling(namesakes);
    for (int32_t node = 0; node < count; node++)
        csr_place(namesakes, names_find(ids, ids->items[node]), node, 1);
    csr_finish_filling(namesakes);
    return 0;
}

int32_t namesake_within(const struct csr *namesakes, int32_t first, struct node_range graph) {
    int64_t low = namesakes->row_start[first], end = namesakes->row_start[first + 1];
    for (int64_t high = end; low < high;) {
        int64_t middle = (low + high) / 2;
        if (namesakes->column[middle] < graph.begin)
            low = middle + 1;
        else
            high = middle;
    }
    return low < end && namesakes->column[low] < graph.end ? namesakes->column[low] : -1;
}
