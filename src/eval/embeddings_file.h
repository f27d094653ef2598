/* Embeddings by the user's own ids. */
#ifndef GAE_EVAL_EMBEDDINGS_FILE_H
#define GAE_EVAL_EMBEDDINGS_FILE_H

#include "base/names.h"
#include "tensor/tensor.h"

/* Fail unless `path` ends in .h5, .npy, .csv or .tsv. */
int embeddings_check_path(const char *path, struct error *err);
/* `embeddings` is float32, with a row for each id. */
int embeddings_write(const char *path, const struct names *ids, const struct tensor *embeddings, struct error *err);

#endif
