/* Whether a run's steps see the whole graph or batches of it, and how large those are. docs/large-graphs.md has the
 * rules. */
#ifndef GAE_TRAIN_BATCHES_CHOICE_H
#define GAE_TRAIN_BATCHES_CHOICE_H

struct trainer;

/* For rank 0, once its session is open. Set the record's batching, unless the run has taken steps with one, and the
 * goal that follows from it. Fails if the run would not fit the memory. */
int batches_choose(struct trainer *trainer);

#endif
