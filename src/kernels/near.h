/* What two nodes share within three steps, straight from the graph's rows. It needs no walks for each node, and so next
 * to no memory, but it sees no further. The rows of hubs are sampled, so that no pair costs much more than another. */
#ifndef GAE_KERNELS_NEAR_H
#define GAE_KERNELS_NEAR_H

#include "kernels/overlap.h"

/* One thread's memory. A zeroed value is safe to release. */
struct near_table {
    const struct walks *walks; /* from walks_open_near */
    int32_t source;
    uint64_t *marks; /* a bit for each of its neighbours */
};

int near_open(struct near_table *table, const struct walks *walks, struct error *err);
/* As overlap_measure, but of the walks it fills only the other node's first level, against the source's first two. */
void near_measure(struct near_table *table, int32_t source, int32_t other, struct overlap *overlap);
void near_release(struct near_table *table);

#endif
