/* dataset.h5. docs/data.md describes its layout. */
#ifndef GAE_DATASET_DATASET_FILE_H
#define GAE_DATASET_DATASET_FILE_H

#include "dataset/dataset.h"

int dataset_write(const struct dataset *dataset, const char *path, struct error *err);
/* Checks every index, so that nothing later has to. Release `dataset` after a failure too. */
int dataset_read(struct dataset *dataset, const char *path, struct error *err);
/* Only the rule by which it was split. */
int dataset_read_split(const char *path, struct split_rule *rule, struct error *err);

#endif
