/* A dataset while its files are being read. Readers fill it in; draft_finish makes it a dataset. */
#ifndef GAE_DATASET_DRAFT_H
#define GAE_DATASET_DRAFT_H

#include "dataset/dataset.h"

/* A matrix as read. A zeroed one is empty. */
struct loose_matrix {
    int32_t rows, columns;
    struct cell_list cells;
    struct names row_ids, column_names; /* empty where the file has none */
    bool synthetic;
};

/* A zeroed draft is empty. */
struct draft {
    struct names ids;
    bool is_positional;                   /* row i of a file without ids belongs to node i */
    struct edge_list edges;               /* in any direction, with repeats and self-loops */
    struct loose_matrix features, labels; /* cells are by node; the labels' column names are the classes */
    struct row_list public_split[NODE_ROLES];
    struct collection collection;
    struct preprocessing preprocessing;
};

/* Add the names `first`, `first` + 1, ... */
int add_numbered(struct names *names, int64_t first, size_t count, struct error *err);
/* The row that an id such as "7", "007" or "7.0" stands for, or -1. */
int64_t draft_row_number(const char *id);
/* Number the nodes from `first_id`, and take the non-zero cells of a square matrix from `path` as the edges. */
int draft_from_adjacency(struct draft *draft, const struct loose_matrix *matrix, int64_t first_id, const char *path,
                         struct error *err);
/* Put the nodes in natural order, for a graph whose files give no other. */
int draft_sort_nodes(struct draft *draft, struct error *err);
/* Join the rows of `features`, read from `path`, to the nodes, and take them over. Without row ids, integer node ids
 * are row numbers counted from `first_id`; -1 means from 0, or from 1 where only that fits. */
int draft_join_features(struct draft *draft, struct loose_matrix *features, int64_t first_id, const char *path,
                        struct error *err);
/* Merge and split the edges. Empties the draft; release `dataset` after a failure too. */
int draft_finish(struct draft *draft, struct split_rule split, struct dataset *dataset, struct error *err);
void draft_release(struct draft *draft);
void loose_matrix_release(struct loose_matrix *matrix);

#endif
