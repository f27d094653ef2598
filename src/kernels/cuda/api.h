/* All that the CUDA library offers its host: one table of functions, over one device and one stream. Pointers are into
 * the device's memory unless they say otherwise. Calls return before their work is done, unless they say that
 * they wait. After a failure they do nothing, until take_failure has reported it. The CPU's headers in kernels/ define
 * what each kernel computes. */
#ifndef GAE_KERNELS_CUDA_API_H
#define GAE_KERNELS_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define GPU_LIBRARY "libgae-cuda.so"
#define GPU_API_SYMBOL "gae_cuda_api"

enum {
    GPU_API_VERSION = 3, /* rises with every change to these types, or to struct error */
    GPU_MOST_AXES = 4,
    GPU_WIDEST_DECODER = 1024,
    GPU_MOST_ENTRIES = INT32_MAX / 2, /* of a sparse matrix, or of a list of pairs */
    GPU_DEGREE_CLASSES = 12,
    GPU_EDGE_HASH_RANGE = 1 << 24,
    GPU_PARTNER_BITS = 30
};

#define GPU_TINY_SQUARE 1e-12F

struct gpu_choice {
    int number;             /* among the visible GPUs */
    double memory_fraction; /* above 0, up to 1 */
    bool wraps;             /* a number beyond the last GPU starts again from the first */
};

struct gpu_copy {
    void *host;
    const void *device;
    size_t bytes;
};

struct gpu_properties {
    char name[256];
    int number, major, minor, multiprocessors, kilohertz;
    size_t memory, peak_use;
};

/* Compressed rows, with the row of each entry too. */
struct gpu_sparse {
    int32_t rows, columns;
    int64_t entries;
    int64_t *row_start;
    int32_t *row, *column;
    int32_t *source; /* where in `value` each entry is; NULL if at its own place */
    const float *value;
    int64_t longest_row; /* 0 if that is not known */
};

/* An array, or `constant` if that is NULL. */
struct gpu_operand {
    const float *values;
    float constant;
};

enum gpu_function {
    GPU_COPY,
    GPU_NEGATE,
    GPU_SQUARE,
    GPU_EXP,
    GPU_LOG,
    GPU_SQRT,
    GPU_RSQRT,
    GPU_RELU,
    GPU_SIGMOID,
    GPU_SOFTPLUS,
    GPU_TANH,
    GPU_ADD,
    GPU_SUBTRACT,
    GPU_MULTIPLY,
    GPU_DIVIDE,
    GPU_MAXIMUM,
    GPU_MINIMUM,
    GPU_SQRT_SLOPE,
    GPU_WHERE_POSITIVE
};

/* The result's axes, and how two operands move along them. A step is 0 along an axis where the operand repeats. */
struct gpu_layout {
    int64_t dims[GPU_MOST_AXES], a_steps[GPU_MOST_AXES], b_steps[GPU_MOST_AXES];
};

/* out = function(a, b). */
struct gpu_map {
    enum gpu_function function;
    struct gpu_operand a, b;
    struct gpu_layout layout;
    float *out;
};

enum gpu_type { GPU_FLOAT32, GPU_INT32, GPU_INT64, GPU_BOOL };
enum gpu_order { GPU_BELOW = 1, GPU_EQUAL = 2, GPU_ABOVE = 4, GPU_UNORDERED = 8 };

/* An array of that type, or if `values` is NULL, a constant: `real` for a float, and `integer` for the others. */
struct gpu_numbers {
    const void *values;
    int64_t integer;
    float real;
    enum gpu_type type;
};

/* With `accepted`, a set of enum gpu_order, out is whether a compares to b in one of those ways. Otherwise it is
 * function(a, b), cast to `out_type`. Floats are then only copied, to another type; integers are also added,
 * subtracted and multiplied, and have a maximum and a minimum. */
struct gpu_exact_map {
    enum gpu_function function;
    unsigned accepted;
    struct gpu_numbers a, b;
    struct gpu_layout layout;
    enum gpu_type out_type;
    void *out;
};

/* A tensor seen as [outer, length, inner], with one axis in the middle. */
struct gpu_axis {
    int64_t outer, length, inner;
};

/* Row-major: out = a b + keep out. */
struct gpu_product {
    int rows, columns, depth;
    const float *a, *b;
    bool a_transposed, b_transposed;
    float keep, *out;
};

/* out = carry a x + keep start. `start` may be NULL or `out`. */
struct gpu_hop {
    struct gpu_sparse a;
    const float *x, *start;
    int64_t width;
    float carry, keep, *out;
};

enum gpu_rule { GPU_DESCENT, GPU_MOMENTUM, GPU_RMS_PROP, GPU_ADAM };

struct gpu_update {
    enum gpu_rule rule;
    int64_t count;
    float rate, first, second, epsilon; /* `first` is the momentum or beta1, `second` rho or beta2 */
    const float *gradient;
    float *weights, *slots[2];
};

/* See struct pull in kernels/regularise.h. `out` is `gradient` plus the penalty's gradient, or the penalty itself if
 * `gradient` is NULL. */
struct gpu_pull {
    int64_t rows, columns;
    const float *weights, *gradient;
    struct gpu_operand anchor, strength;
    float *out;
};

/* With `dy`, `out` is the gradient by x. */
struct gpu_unit_rows {
    int64_t rows, width, scaled;
    float length;
    const float *x, *tail, *dy;
    float *out, *tail_gradient;
};

/* A Philox stream (not a CUDA one): its key, and the two halves of its counter. */
struct gpu_stream {
    uint64_t key, low, high;
};

struct gpu_edge_choice {
    const float *keys;
    int64_t below;
};

struct gpu_graphs {
    const int32_t *starts;
    int32_t count, nodes;
};

struct gpu_sample {
    struct gpu_sparse target; /* whose columns rise within each row */
    struct gpu_edge_choice edges;
    float draws_per_edge;
    int64_t least_entries;
    int64_t upper_entries; /* of the target, above its diagonal */
    struct gpu_graphs graphs;
    struct gpu_stream stream;
};

/* The caller releases `ends`. */
struct gpu_pairs {
    int32_t *ends;
    int64_t count, edge_count;
};

/* A loss's terms are cut into `count` parts, of which this process adds up one. The sums of all parts' losses and
 * gradients are the whole. The cuts do not depend on the device. */
struct gpu_share {
    int index, count;
};

/* If `units` is not 0, the pairs are scored by the MLP decoder, and otherwise by their inner product. */
struct gpu_pair_loss {
    const float *z;
    int32_t nodes, width, units;
    struct gpu_pairs pairs; /* at least one for each share */
    struct gpu_share share;
    float offset;
    const float *hidden, *output;
    float *loss, *gradient, *hidden_gradient, *output_gradient;
};

/* If `chosen` is not NULL, this is the block loss, which works out the positives' weight itself. */
struct gpu_exact_loss {
    const float *z;
    int32_t width;
    struct gpu_sparse target, transposed; /* the latter has no rows if the target is symmetric */
    float positive_weight;
    const float *chosen;
    struct gpu_graphs graphs;
    struct gpu_share share;
    float *loss, *gradient;
};

struct gpu_api {
    int version;
    /* Each open that succeeds needs a close. All must ask for the same device, and they share one cap on memory. */
    void (*open)(struct gpu_choice choice);
    void (*close)(void);
    void (*describe)(struct gpu_properties *properties);
    /* Returns -1 and fills `err` if a call has failed since the last time. */
    int (*take_failure)(struct error *err);
    /* Whether the next kernels, up to a few waits on, are launched together as CUDA graphs. It is for work that has run
     * before. */
    void (*use_graphs)(bool wanted);

    void *(*allocate)(size_t bytes);
    /* Memory that no other work has needed so far. If there is none, it returns NULL, and that is no failure. */
    void *(*allocate_spare)(size_t bytes);
    void (*release)(void *memory);
    /* These two wait for all earlier work and for their own. `count` may be 0. */
    void (*upload)(void *device, const void *host, size_t bytes);
    void (*download)(const struct gpu_copy *copies, size_t count);

    void (*map)(struct gpu_map map);
    void (*sum)(const float *x, struct gpu_axis axis, double scale, float *out);
    /* A loss for each row, and its gradient by the logits. The labels must be in range. */
    void (*softmax_loss)(const float *logits, struct gpu_numbers labels, int64_t rows, int64_t classes, float *losses,
                         float *gradient);
    void (*multiply)(struct gpu_product product);
    void (*update)(struct gpu_update update);
    void (*pull)(struct gpu_pull pull);
    void (*unit_rows)(struct gpu_unit_rows rows);
    void (*draw)(struct gpu_stream stream, bool normal, int64_t count, float *out);
    void (*dropout)(struct gpu_stream stream, float rate, int64_t count, const float *x, float *out);

    void (*exact_map)(struct gpu_exact_map map);
    void (*count_up)(int64_t start, int64_t count, enum gpu_type type, void *out);
    void (*copy_rows)(const uint32_t *x, int64_t rows, int64_t width, uint32_t *out, int64_t out_width);
    /* For these two, an index that is out of range counts as 0, and makes the next download fail. */
    void (*gather)(const uint32_t *x, struct gpu_axis axis, struct gpu_numbers indices, int64_t count, uint32_t *out);
    void (*check_indices)(const int32_t *indices, int64_t count, int64_t limit, int32_t *out);

    /* Fill `row` from `row_start`. */
    void (*expand_rows)(struct gpu_sparse a);
    /* Fill the four arrays of `transposed`. */
    void (*transpose)(struct gpu_sparse a, struct gpu_sparse transposed);
    void (*hop)(struct gpu_hop hop);
    /* The floors and ceilings are on the host. */
    void (*degree_classes)(struct gpu_sparse a, const float *floors, const float *ceilings, float *classes);
    void (*mask_edges)(struct gpu_sparse a, struct gpu_edge_choice hidden, float *values);
    /* Waits for the device, since the number of pairs is a shape. */
    struct gpu_pairs (*sample_pairs)(struct gpu_sample sample);
    void (*pair_loss)(struct gpu_pair_loss loss);
    void (*exact_loss)(struct gpu_exact_loss loss);
};

#endif
