/* The state that outlives a run of a graph: its variables, its feeds and spare memory. plan.h runs it. */
#ifndef GAE_RUNTIME_SESSION_H
#define GAE_RUNTIME_SESSION_H

#include "graph/op.h"
#include "runtime/gpu/gpu.h"

struct feed {
    struct port port;
    struct tensor value;
    int64_t dims[2]; /* the value of a sparse feed's shape */
    struct residence residence;
    struct feed *next;
};

/* A zeroed session is safe to release. */
struct session {
    const struct graph *graph;
    struct cpu cpu;
    bool fusion;              /* false runs a fused op's body instead of its kernel */
    bool peephole;            /* false turns peephole.c off: every step runs by itself, into its own memory */
    uint64_t seed;            /* for random ops that have none of their own */
    struct tensor *variables; /* by node number; DTYPE_INVALID until initialised */
    struct feed *feeds;
    uint64_t feed_version;
    struct tensor_pool pool;
    struct tensor scratch;
    struct gpu *gpu; /* NULL on the CPU */
    bool logs_placement;
};

/* `graph` is borrowed, and must not change while the session lives. */
int session_open(struct session *session, const struct graph *graph, struct cpu cpu, struct error *err);
/* Bind or rebind a tensor. Its memory is borrowed, and results that depend on feeds alone are kept between runs, so
 * feed it again after changing it. A plan treats a tensor as fed only if it was fed before the plan was made. */
int session_feed(struct session *session, struct port port, struct tensor value, struct error *err);
/* Bind NAME/indices, NAME/values and NAME/shape to `matrix`, without building the 64-bit index pairs. */
int session_feed_sparse(struct session *session, const char *name, const struct csr *matrix, struct error *err);
struct feed *session_find_feed(const struct session *session, struct port port);
/* Bring `variables` up to date after plan_run_resident. They may then be changed, so a GPU takes them again. */
int session_collect(struct session *session, struct error *err);
/* The same for one variable, which may only be read. The GPU keeps its copy. */
int session_read_variable(struct session *session, int32_t node, struct error *err);
/* The name of the arithmetic that it runs on: "cuda", or the CPU's kernel set. */
const char *session_kernels(const struct session *session);
/* The memory that it keeps for its plans to share, and can give up between their runs. */
size_t session_spare_bytes(const struct session *session);
void session_release_spare(struct session *session);
void session_release(struct session *session);

#endif
