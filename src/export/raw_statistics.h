/* The structural statistics of eval/roles.c, in ops. */
#ifndef GAE_EXPORT_RAW_STATISTICS_H
#define GAE_EXPORT_RAW_STATISTICS_H

#include "export/raw_edges.h"

/* A node's statistics include means over its neighbours, whose own go by their neighbours' degrees. */
enum { STATISTICS_HOPS = 3 };

/* A float32 row for each node, from undirected edges that are each listed once, with the lower end first. With
 * `only_degree`, the columns after the first are zeros. */
struct port raw_statistics(struct raw_request *r, struct edge_ports edges, bool only_degree);

#endif
