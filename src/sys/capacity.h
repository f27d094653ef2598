/* The memory that this process may have, in bytes. */
#ifndef GAE_SYS_CAPACITY_H
#define GAE_SYS_CAPACITY_H

#include "base/error.h"

/* Take the user's limit: a number with K, M, G or T after it, which are powers of 1,024. */
int capacity_set_limit(const char *size, struct error *err);
/* The least of the user's limit, the machine's memory with its swap, and the control group's limit. */
double capacity_memory_limit(void);
/* What is left of `ulimit -v` for all that the process allocates, spilled or not; INFINITY without one. */
double capacity_address_space(void);
/* Say so if the process has at some time had more than the user's limit. */
void capacity_warn_if_exceeded(void);

#endif
