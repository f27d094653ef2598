/* From users' files to a dataset: recognises the format, runs its reader, joins features and labels. */
#ifndef GAE_DATASET_LOAD_H
#define GAE_DATASET_LOAD_H

#include "dataset/dataset.h"

/* Each is NULL to let the reader decide. A column is a name from the header, or a number from 1. */
struct table_choices {
    const char *header;       /* "yes" or "no" */
    const char *id_column;    /* of edges: the source */
    const char *other_column; /* of edges: the target; of labels: the label */
};

struct load_request {
    const char *input, *features, *labels;
    bool no_features;
    int64_t first_id; /* the id of a matrix's first row; -1 leaves it to the format */
    struct table_choices edge_table, feature_table, label_table;
    struct split_rule split;
};

/* Release `dataset` after a failure too. */
int dataset_load(const struct load_request *request, struct dataset *dataset, struct error *err);
/* Add the files that dataset_load would read. */
int dataset_list_inputs(const struct load_request *request, struct names *paths, struct error *err);
/* A digest of those files' contents and of the settings, without parsing anything. */
int dataset_fingerprint(const struct load_request *request, struct digest_text *fingerprint, struct error *err);

#endif
