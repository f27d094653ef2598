/* How much memory a model's steps take, measured from their plans. Those run on small made-up graphs that are like the
 * real one in all but size, and what they then hold is extended to any number of nodes. So no encoder or loss has to
 * say what it needs. */
#ifndef GAE_TRAIN_MEMORY_PROBE_H
#define GAE_TRAIN_MEMORY_PROBE_H

#include "dataset/dataset.h"
#include "model/model.h"

/* Of a step and an embedding, with their feeds, but without the variables. */
struct step_memory {
    double fixed, per_node, per_pair;
};

static inline double step_memory_at(struct step_memory memory, double nodes) {
    return memory.fixed + nodes * (memory.per_node + nodes * memory.per_pair);
}

struct probe_request {
    const struct model *model;
    const struct dataset *dataset;
    bool fusion, is_anchored;
};

/* A model that cannot run on a small graph gets zeros. If it is damaged, its first step says so. */
int memory_probe(const struct probe_request *request, struct step_memory *memory, struct error *err);

#endif
