/* A session's use of a GPU. The CUDA library is loaded only here, and only when asked for. */
#ifndef GAE_RUNTIME_GPU_GPU_H
#define GAE_RUNTIME_GPU_GPU_H

#include "runtime/gpu/residence.h"

struct session;
struct step;

struct gpu {
    const struct gpu_api *api;
    struct gpu_properties properties;
    struct residence *variables; /* by node number */
    bool host_may_write;         /* since the last run, the host has been free to change the variables */
    size_t fallbacks;            /* steps that ran on the CPU for want of a kernel */
};

/* gpu.c. Attach before the session has feeds or plans; session_release detaches. */
int gpu_attach(struct session *session, struct gpu_choice choice, struct error *err);
void gpu_detach(struct session *session);
/* Call it before a plan's steps. `repeats` says that they have run before, on the same feeds. */
void gpu_begin_run(struct session *session, bool repeats);

/* placement.c. Run a step's kernel where it belongs, and say in `place` where that was. */
struct op_call;
int gpu_run_step(struct session *session, struct step *step, struct op_call *call, const char **place);
/* Bring a step's live inputs to the host, and clear its outputs, for one that the runtime carries out itself. */
int gpu_leave_to_host(struct session *session, struct step *step, size_t first_input, struct error *err);

#endif
