/* TensorBoard's event files. Each job writes one of its own, as TensorFlow does, since a running TensorBoard keeps its
 * place in a file. Steps must never decrease. */
#ifndef GAE_TFIO_EVENTS_H
#define GAE_TFIO_EVENTS_H

#include "base/journal.h"
#include "base/names.h"
#include "tensor/tensor.h"

/* A zeroed value is closed. Tend and sync the journal as for any other. */
struct events {
    struct journal journal;
    int64_t resumed_step;
    struct names resumed_tags; /* those that the earlier files have at that step; they are not written again */
    bool is_first;             /* no earlier file is left */
    bool has_started;
};

/* Begin a file that continues after `step`, and cut all later steps out of those that earlier jobs wrote. A `step` of
 * -1 removes them. Close the events after a failure too. */
int events_open(struct events *events, const char *directory, int64_t step, struct error *err);
/* The cut alone, for a job that writes no events. */
int events_cut(const char *directory, int64_t step, struct error *err);
void events_close(struct events *events, bool failed);

/* A failure of these is remembered in the journal. */
void events_add_graph(struct events *events, struct bytes serialized_graph);
void events_add_scalar(struct events *events, int64_t step, const char *tag, float value);
/* `values` are float32 and finite. */
void events_add_histogram(struct events *events, int64_t step, const char *tag, const struct tensor *values);
void events_add_image(struct events *events, int64_t step, const char *tag, int side, struct bytes png);

#endif
