/* The inside of a store, shared by store.c, which writes it, store_find.c, which reads it, and store_prune.c. */
#ifndef GAE_STORE_STORE_LAYOUT_H
#define GAE_STORE_STORE_LAYOUT_H

#include "store/store.h"

#define STORE_STEM "model.ckpt-"
/* The store's own part of a record. */
#define STORE_KEY "store"
/* Whole checkpoints, beside those that have only some variables. */
#define WHOLE_DIRECTORY "resume"

/* The step in "model.ckpt-STEP", and what follows it; NULL for any other name. */
const char *store_parse_name(const char *name, int64_t *step);
/* Add the steps that have an index among a directory's `entries`, which are in natural order. */
int store_list_steps(const struct names *entries, struct step_list *steps, struct error *err);
/* Add "model.ckpt-STEP". */
int store_add_name(struct names *names, int64_t step, struct error *err);
/* Write the state file, and prune. It depends only on what the newest checkpoint records, so a resumed job can finish
 * it for a killed one. */
int store_commit(struct store *store, struct error *err);
/* The same after a save, going by the steps that the last commit left, so that the directory need not be listed. */
int store_commit_newest(struct store *store, struct error *err);

#endif
