/* Communication among the processes (ranks) of one mpirun. MPI is loaded only when it launched the program, so
 * nothing needs it to build or to start. Only the main thread may call these functions, and all ranks must call them in
 * the same order. MPI ends the job if an exchange fails. A process that runs alone is rank 0 of 1, and its exchanges do
 * nothing. */
#ifndef GAE_SYS_RANKS_H
#define GAE_SYS_RANKS_H

#include <stddef.h>

#include "base/error.h"

int ranks_join(struct error *err);
int ranks_own(void);
int ranks_count(void);
/* This rank's number among those of its host, from 0. */
int ranks_own_on_host(void);
/* Each rank ends up with the same sums. */
void ranks_sum_floats(float *values, size_t length);
void ranks_sum_doubles(double *values, size_t length);
/* Copy the bytes of rank 0, or of another, to the rest. */
void ranks_broadcast(void *bytes, size_t size);
void ranks_broadcast_from(int rank, void *bytes, size_t size);
/* How many threads every rank can run without crowding the ranks that share its cores; -1 on failure. */
int ranks_fair_threads(struct error *err);
/* Wait for the other ranks. After a failure, abort the job instead, since they may be waiting for this one; that may
 * not return. */
void ranks_leave(bool failed);

#endif
