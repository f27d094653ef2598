/* The record of how the columns of a table became features, so that another table can be treated alike. It is JSON, in
 * the dataset and in the model: {"missing": [WORD...], "columns": [STEP...]}. docs/tables.md describes the steps. */
#ifndef GAE_DATASET_RECIPE_H
#define GAE_DATASET_RECIPE_H

#include "base/json.h"

size_t recipe_step_count(const json_t *recipe);
json_t *recipe_step(const json_t *recipe, size_t number);
const char *recipe_heading(const json_t *step);
/* As --column-type names it, or "skip". */
const char *recipe_type(const json_t *step);
/* Which of the files of features had the column, counted from 1. */
size_t recipe_table(const json_t *step);
/* Each step's, in order. */
int recipe_list_headings(const json_t *recipe, struct names *headings, struct error *err);
/* Whether one from a file has the shape that the functions above and the loader rely on. NULL is sound. */
bool recipe_is_sound(const json_t *recipe);
/* The heading of a column that the two turn into different numbers, or NULL. A NULL recipe takes the columns of its
 * `names`, which may be NULL too, as they are. */
const char *recipe_find_conflict(const json_t *a, const struct names *a_names, const json_t *b,
                                 const struct names *b_names);
/* Append it as ASCII, the same for equal recipes. */
int recipe_format(const json_t *recipe, struct buffer *text, struct error *err);

#endif
