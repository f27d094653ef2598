/* The errors of a restore that cannot go ahead, each with commands that would work. All return -1. */
#ifndef GAE_TRAIN_RESTORE_HINTS_H
#define GAE_TRAIN_RESTORE_HINTS_H

#include "train/restore.h"

struct restore_context {
    const struct restore_options *options;
    struct source *source;
    const struct model *model;
    struct names weights; /* the model's, in order */
    struct error *err;
};

int restore_missing_weight(const struct restore_context *context, const char *key);
/* `others` is whether anything would be left to restore without this weight. */
int restore_wrong_shape(const struct restore_context *context, const struct model_variable *weight,
                        const struct stored_tensor *stored, bool others);
/* Adds to the error of a failed alignment. */
int restore_unrelated_features(const struct restore_context *context, bool others);

#endif
