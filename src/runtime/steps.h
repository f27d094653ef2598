/* The inside of a plan, shared by plan.c, which makes it, and execute.c, which runs it. */
#ifndef GAE_RUNTIME_STEPS_H
#define GAE_RUNTIME_STEPS_H

#include "runtime/plan.h"

struct value {
    struct tensor *tensor; /* a step's output, a feed, a variable or a function's argument */
    const char *name;
    struct value *owner; /* whose memory it is: itself, or what it is a view of */
    bool steady;         /* depends on feeds and constants only */
    bool is_variable;
    bool recycled; /* its memory returns to the pool after `last_user` */
    struct step *last_user;
    struct value *next_dying; /* with the same last user */
};

struct step {
    const struct node *node;
    struct plan *body; /* for a function call without a kernel */
    bool steady;
    struct value **inputs, *outputs;
    size_t output_count;
    struct value *dying;

    struct tensor **in, *out; /* the same, as the kernel takes them */
    bool *changed;
    void *state;
};

struct plan {
    struct session *session;
    struct arena storage;
    struct step *steps;
    size_t step_count;
    struct value **results;
    size_t result_count;
    struct tensor *arguments; /* of a function's body */
    size_t argument_count;
    uint64_t feed_version; /* that the steady values were computed from; 0 before the first run */
};

#endif
