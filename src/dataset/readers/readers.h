/* One reader for each input format. All leave what they were filling for the caller to release after a failure. */
#ifndef GAE_DATASET_READERS_READERS_H
#define GAE_DATASET_READERS_READERS_H

#include "dataset/draft.h"
#include "dataset/load.h"
#include "dataset/readers/text_file.h"

int edge_table_read(const struct text_file *text, const struct table_choices *choices, struct draft *draft,
                    struct error *err);
/* `nodes` helps to tell a column of integer ids from a feature. */
int feature_table_read(const struct text_file *text, const struct table_choices *choices, const struct names *nodes,
                       struct loose_matrix *features, struct error *err);
/* The draft's nodes must be in their final order. */
int label_table_read(const struct text_file *text, const struct table_choices *choices, struct draft *draft,
                     struct error *err);

bool matrix_market_recognise(const struct text_file *text);
/* Cuts the text up as it goes. */
int matrix_market_read(struct text_file *text, struct loose_matrix *matrix, struct error *err);

/* Set `*prefix` if `input` is a Planetoid set's prefix, one of its files or its folder; else to NULL. */
int planetoid_find(const char *input, struct arena *storage, const char **prefix, struct error *err);
int planetoid_list(const char *prefix, bool with_features, struct names *paths, struct error *err);
int planetoid_read(const char *prefix, bool with_features, struct draft *draft, struct error *err);

enum { MATLAB_HEADER_SIZE = 128 };
bool matlab_recognise(const char head[MATLAB_HEADER_SIZE]);
int matlab_read(const char *path, bool with_features, int64_t first_id, struct draft *draft, struct error *err);

#endif
