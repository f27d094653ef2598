/* An op is one struct op_def: its signature, its kernel and its gradient. Definitions live in ops/. */
#ifndef GAE_GRAPH_OP_H
#define GAE_GRAPH_OP_H

#include "graph/graph.h"
#include "kernels/cpu.h"
#include "tensor/pool.h"

enum { OP_MOST_INPUTS = 10, OP_MOST_OUTPUTS = 2 };

struct builder;

/* An input or output, under TensorFlow's name for it. */
struct op_arg {
    const char *name;
    const char *type_attr; /* the attribute that holds its type; inputs that share one must agree */
    enum dtype dtype;      /* for an input, the only type that the kernel takes; for an output, the default */
    bool is_list;          /* the last input, repeated "N" times; or the only output, one for each of its types */
    bool is_variable;      /* the kernel gets the variable's own storage, perhaps not yet initialised */
    bool takes_pattern;    /* the kernel copes with indices that have a `pattern` and no data */
};

/* What a kernel is given. The runtime has checked the inputs' number and types against the signature. */
struct op_call {
    const struct node *node;
    const struct cpu *cpu;
    struct tensor **in, *out;
    const bool *changed; /* for each input: whether it may differ from this node's last call */
    void **state;        /* the node's own, NULL at first; freed by release_state */
    struct tensor_pool *pool;
    struct tensor *scratch;
    struct error *err;
};

/* What a gradient function is given. It adds nodes and sets dx[i] for each input that is `wanted`. */
struct gradient_call {
    struct builder *builder;
    struct node node; /* a copy, since adding nodes moves them */
    const struct port *x;
    struct port y, dy; /* the first output, and the gradient that reaches it */
    bool wanted[OP_MOST_INPUTS];
    struct port dx[OP_MOST_INPUTS];
};

struct op_def {
    const char *name;
    struct op_arg inputs[OP_MOST_INPUTS], outputs[OP_MOST_OUTPUTS];
    bool is_stateful; /* runs every time, even if no input changed */
    bool forwards;    /* its output is a view of its first input */
    /* Checks shapes, then computes. NULL for ops that only TensorFlow runs. */
    int (*cpu)(struct op_call *call);
    void (*release_state)(void *state);
    void (*gradient)(struct gradient_call *call);
    /* Makes this a fused op: files hold it as a function with this body of standard ops, and the kernel stands in for
     * that function wherever the body is unchanged. Once released, a body never changes; add a new op instead. */
    void (*body)(struct builder *builder, const struct port *arguments, struct port *results);
};

/* NULL if we lack it. */
const struct op_def *op_find(const char *name);
/* All ops; NULL past the last. */
const struct op_def *op_at(size_t index);
size_t op_input_count(const struct op_def *op);
size_t op_output_count(const struct op_def *op);
/* The declaration of input `index`, which may lie within a list. */
const struct op_arg *op_input(const struct op_def *op, size_t index);

/* For kernels. Each returns NULL or -1 with the call's error set; the runtime adds the node's name. */
struct tensor *op_output(struct op_call *call, size_t index, enum dtype dtype, struct shape shape);
/* Make the output a view of `source` with another shape. */
int op_forward(struct op_call *call, const struct tensor *source, struct shape shape);
/* Aligned memory that is valid until the kernel returns. */
void *op_scratch(struct op_call *call, size_t count, size_t size);
int op_expect_rank(struct op_call *call, size_t input, int rank);
/* Accept float32, float64, int32 and int64. */
int op_expect_number(struct op_call *call, size_t input);
int op_mismatch(struct op_call *call, const struct shape *a, const struct shape *b);

#endif
