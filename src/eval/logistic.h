/* Multinomial logistic regression with the objective of scikit-learn's LogisticRegression(C=1): the summed log loss
 * plus half the squared weights, intercepts unpenalised. */
#ifndef GAE_EVAL_LOGISTIC_H
#define GAE_EVAL_LOGISTIC_H

#include "tensor/tensor.h"

/* Rows of a float32 matrix, each with a class. */
struct examples {
    const struct tensor *features;
    int32_t *rows, *classes;
    size_t count;
};

/* Fit on `train`, whose classes are below `class_count`, and write a class for each of `test` to `predicted`. A class
 * that `train` lacks is never predicted. */
int logistic_classify(const struct examples *train, const struct examples *test, size_t class_count, int32_t *predicted,
                      struct error *err);

#endif
