/* Which checkpoints stay: TensorFlow's max_to_keep and keep_checkpoint_every_n_hours. Each checkpoint carries this
 * state, so a restart forgets nothing. It holds clock times only while the hours are set, so that without them equal
 * runs write equal files. */
#ifndef GAE_STORE_RETENTION_H
#define GAE_STORE_RETENTION_H

#include <stdint.h>

#include "base/json.h"

struct kept_list {
    struct kept {
        int64_t step;
        double time;
    } * items; /* oldest first, and so by their steps */
    size_t count, capacity;
};

/* A zeroed value keeps everything that it is given. */
struct retention {
    int64_t max_to_keep;
    double every_hours;
    struct kept_list recent;    /* at most max_to_keep */
    struct kept_list preserved; /* for good */
    double last_preserved;      /* the time of the last of those, or of the first save */
};

/* Make room for a checkpoint of `step`, saved at `now`, and count it among the recent ones if it is `lasting`. */
int retention_admit(struct retention *retention, int64_t step, bool lasting, double now, struct error *err);
bool kept_list_has(const struct kept_list *list, int64_t step);
/* NULL if memory runs out. */
json_t *retention_to_json(const struct retention *retention);
/* Fill an empty value. `origin` names the JSON in errors. */
int retention_from_json(struct retention *retention, json_t *object, const char *origin, struct error *err);
void retention_release(struct retention *retention);

#endif
