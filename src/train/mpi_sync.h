/* Keeping the ranks of an MPI job in step. Every rank holds the whole model, and computes the same update, so no
 * weights travel after the start. On batches the ranks sum their gradients (batches/gradients.h). Otherwise each holds
 * the whole graph too, and the loss's kernel does only its rank's share and all-reduces the result. Every rank calls
 * these functions at the same points. Without MPI they change nothing. */
#ifndef GAE_TRAIN_MPI_SYNC_H
#define GAE_TRAIN_MPI_SYNC_H

#include "train/trainer.h"

/* Check that all ranks have the same job, and give them rank 0's record and a number of threads. `ready` is false on a
 * rank that has failed. */
int mpi_agree_on_job(struct trainer *trainer, bool ready, int64_t *threads);
/* Fail because this rank has `difference`, such as "other data". */
int mpi_report_difference(const struct trainer *trainer, const char *difference);
/* Unless the ranks take batches, let the session's kernels divide their work among them. */
void mpi_divide_kernels(struct trainer *trainer);
/* Give every rank rank 0's variables and anchors, and its step, which TensorFlow may have taken past the record's. */
void mpi_broadcast_variables(struct trainer *trainer);
/* Whether any rank has `stop` set. */
bool mpi_any_rank_stops(bool stop);
/* Call after the first step. */
void mpi_warn_if_undivided(void);

#endif
