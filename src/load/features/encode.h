/* Following a recipe: the cells of typed columns become features. */
#ifndef GAE_LOAD_FEATURES_ENCODE_H
#define GAE_LOAD_FEATURES_ENCODE_H

#include "load/features/plan.h"
#include "load/loose_matrix.h"

/* Beyond this many spreads from the centre, a scaled number grows only as the logarithm. */
#define SCALED_TAIL_START 2.0

/* Add the named columns of `table` to those of `features`, and its cells as their block. `node_of` has each row's
 * place there, or -1. */
int feature_plan_encode(const struct feature_plan *plan, const struct node_table *table, const int32_t *node_of,
                        struct loose_matrix *features, struct error *err);
/* Add a column called `name`, or that with a number if the name is taken. Returns its number, or -1. */
int32_t features_add_column(struct loose_matrix *features, const char *name, struct error *err);
/* Add those that a recipe's step makes: one for each of its values, then any for other values, then any for gaps. */
int features_add_columns_of_step(struct loose_matrix *features, const json_t *step, struct error *err);

#endif
