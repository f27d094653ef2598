/* The inputs for a model's feature columns, and what its recipe makes of them: load/features/encode.c, in ops. */
#ifndef GAE_EXPORT_RAW_TABLE_H
#define GAE_EXPORT_RAW_TABLE_H

#include "export/request.h"

/* Up to this many named columns of numbers are an input each. More are one matrix. */
enum { MOST_NUMBER_INPUTS = 32 };
#define HASHED_SUFFIX "_hashed"

/* A float32 matrix with a row for each node: the model's feature columns, before --normalize-rows and --standardize.
 * Further columns may follow. They are those that the loader would add for a category or a gap that the model has never
 * seen, and count only in the sum of a row. */
struct port raw_table_read(struct raw_request *r);

/* The heading of a column that the recipe hashes as text, or NULL. */
const char *recipe_find_text(const json_t *recipe);

#endif
