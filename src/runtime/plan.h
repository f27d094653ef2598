/* A plan is one Session.run, prepared once and repeated: only the nodes that are needed, in order. Loop-invariant
 * nodes, which depend on feeds and constants alone, run again only when a feed changes. The others share memory through
 * the session's pool. */
#ifndef GAE_RUNTIME_PLAN_H
#define GAE_RUNTIME_PLAN_H

#include "runtime/session.h"

struct plan;

struct plan_request {
    const struct port *fetches;
    size_t fetch_count;
    const int32_t *targets; /* nodes to run for their effects */
    size_t target_count;
    bool skips_fed_controls; /* a node that must run first does not, if one of its outputs is fed */
    bool *reached; /* if given, says for each node whether the request needs it, even if a feed or an op is lacking */
};

/* Fails on a cycle, a missing feed or an op that we lack. Free the plan before its session. */
struct plan *plan_create(struct session *session, struct plan_request request, struct error *err);
int plan_run(struct plan *plan, struct error *err);
/* The same for a loop of steps: variables that a GPU updated stay there. Until session_collect or plan_run, the
 * session's `variables` have their types and shapes, but their values may not be written, and read only after
 * session_read_variable. */
int plan_run_resident(struct plan *plan, struct error *err);
/* Stateful random ops draw as if the plan had already run that often. */
void plan_set_runs(struct plan *plan, uint64_t runs);
/* A fetched tensor. It has its value from before the plan's updates, unless it depends on one, and is valid until the
 * plan runs again or a variable changes. */
const struct tensor *plan_result(const struct plan *plan, size_t fetch);
/* The memory that it keeps between runs. */
size_t plan_bytes(const struct plan *plan);
void plan_free(struct plan *plan);

#endif
