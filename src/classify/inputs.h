/* What a classifier can be fitted on. Each input gives scores that are linear in its weights. inputs.c prepares them,
 * products.c multiplies by them while fitting, and head_graph.c states the same in ops for the checkpoint. */
#ifndef GAE_CLASSIFY_INPUTS_H
#define GAE_CLASSIFY_INPUTS_H

#include "classify/targets.h"
#include "dataset/adjacency.h"
#include "kernels/cpu.h"
#include "tensor/tensor.h"

/* What the user can choose among. */
enum input_family { FAMILY_EMBEDDINGS, FAMILY_FEATURES, FAMILY_NEIGHBOURS, FAMILY_STRUCTURE, FAMILY_DEGREE, FAMILIES };

enum input_form {
    FORM_EMBEDDINGS,
    FORM_STANDARDISED, /* a few columns, each with mean 0 and deviation 1 */
    FORM_KERNEL,       /* the Gaussian likeness of such a row to each of some landmarks */
    FORM_FEATURES,
    FORM_ONE_HOP,      /* the features, propagated once */
    FORM_SURROUNDINGS, /* words or ids, propagated SURROUNDING_HOPS times, without the part that all nodes share */
    FORM_SELF_TRAINED, /* words, smoothed; their weights come from the predictions for all nodes */
};

enum { SURROUNDING_HOPS = 3, LENGTH_PROBES = 64, SMOOTHING_HOPS = 10, MOST_INPUTS = MOST_STACKED };
#define SMOOTHING_TELEPORT 0.15
/* Under a squared length, so that a row of zeros stays one. */
#define LEAST_SQUARE 1e-10

struct input {
    const char *name;
    enum input_family family;
    enum input_form form;
    size_t width;       /* rows of its weights */
    const float *dense; /* rows x width, unless it is made of the features */

    /* Of a standardised input or a kernel. */
    size_t columns;
    float *mean, *scale;
    float *least, *most; /* of each statistic among the labelled rows, to which it is clipped; NULL for features */
    float *landmarks;    /* width x columns */
    float *whitening;    /* L of L L^T = the landmarks' own kernel matrix; `dense` has been multiplied by L^-T */
};

/* The features as the linear inputs see them. A column that few nodes have is a word, if there are many such. Words are
 * weighted by their inverse document frequency, and a node's words scaled to length 1. */
struct prepared_features {
    size_t width;
    struct csr matrix;
    bool has_words, has_others;
    float *word_scale, *other_scale, *mean; /* for each column; one of the scales is 0 */
};

/* A zeroed value is safe to release. Set the first group of fields, which are borrowed, and call inputs_prepare. */
struct inputs {
    const struct dataset *dataset;
    const struct targets *targets;
    const struct adjacency *adjacency;
    const struct csr *features;      /* as the model is fed them: ids if there are none */
    const struct tensor *embeddings; /* NULL if they are not wanted */
    const struct cpu *cpu;
    enum adjacency_form adjacency_form;
    size_t feature_columns;       /* the others of `features` are for a model's learnt rows of nodes */
    const struct tensor *id_rows; /* the input layer of a trained encoder without features, or NULL */

    struct input items[MOST_INPUTS];
    size_t count;
    struct prepared_features prepared;
    /* Fitting needs a symmetric propagation. It is the encoder's if that has the symmetric form, and else this one of
     * the unweighted graph. */
    float *own_propagation;
    float *probes;                  /* random signs, width x LENGTH_PROBES, which measure the surroundings */
    float *root_degree, *shrinkage; /* for each node; the second gives its surroundings the length 1 */
    float *pooled_embeddings;
    float *scratch[3]; /* each nodes x outputs; on a large graph, only the last may be read at random */
    struct arena arena;
};

/* "embeddings", "features", "neighbours", "structure" or "degree". */
const char *family_name(enum input_family family);
/* Prepare the inputs of the families whose bits are set, as far as the data has them and their cost allows. */
int inputs_prepare(struct inputs *inputs, unsigned families, struct error *err);
/* Call after the values of the embeddings have changed. */
void inputs_update_embeddings(struct inputs *inputs, const struct tensor *embeddings);
void inputs_release(struct inputs *inputs);

/* A view, which must not be released. */
static inline struct csr inputs_propagation(const struct inputs *in) {
    struct csr view = in->adjacency->propagation;
    if (in->own_propagation) {
        view = in->adjacency->target;
        view.value = in->own_propagation;
    }
    return view;
}

/* A node's degree, or a graph's number of nodes. */
int64_t row_size(const struct targets *targets, const struct dataset *dataset, const struct adjacency *adjacency,
                 int32_t row);
/* The lowest and the highest of those among the labelled rows. */
void inputs_labelled_sizes(const struct inputs *inputs, int64_t range[2]);
/* The same for each column of a matrix with a row for each target. */
void labelled_range(const struct targets *targets, const float *values, size_t columns, float *least, float *most);

/* The feed of structural statistics: nodes x ROLE_COLUMNS. */
int statistics_compute(const struct adjacency *adjacency, struct tensor *statistics, struct error *err);

#endif
