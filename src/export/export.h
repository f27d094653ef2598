/* What gae-export does: a SavedModel of a GAE's forward pass, without its loss, gradients or optimizer. */
#ifndef GAE_EXPORT_EXPORT_H
#define GAE_EXPORT_EXPORT_H

#include "model/checkpoint_model.h"

struct export_request {
    const char *checkpoint, *directory;
    const char *tags; /* may be NULL */
    struct model_choice choice;
    bool force;
};

/* On success `*summary` lists the signatures, the columns that they take, and the hops that one node needs. */
int export_saved_model(const struct export_request *request, json_t **summary, struct error *err);

#endif
