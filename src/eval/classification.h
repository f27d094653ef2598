/* Node classification on frozen embeddings. */
#ifndef GAE_EVAL_CLASSIFICATION_H
#define GAE_EVAL_CLASSIFICATION_H

#include "dataset/dataset.h"
#include "tensor/tensor.h"

struct classification {
    bool scored; /* false if the labels allow no score; the user has been told why */
    double accuracy, macro_f1;
    bool used_public_split;
    size_t train_nodes, test_nodes, multi_label_nodes;
};

/* Fit on the public split's training nodes and score its test nodes; without one, on a stratified half drawn by
 * `seed`. Nodes with no class or several are left out. */
int classification_score(const struct dataset *dataset, const struct tensor *embeddings, int64_t seed,
                         struct classification *result, struct error *err);

/* Over the classes that occur in `truth` or `predicted`, as scikit-learn averages. `tallies` is zeroed room for two
 * numbers for each class. */
double macro_f1(const int32_t *truth, const int32_t *predicted, size_t count, size_t *tallies, size_t class_count);

#endif
