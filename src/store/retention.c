#include "store/retention.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "tfio/wire.h"

#define LAYOUT "{s:I, s:f, s:f, s:o, s:o, s:o}"
#define SECONDS_PER_HOUR 3600.0

static int append(struct kept_list *list, struct kept item, struct error *err) {
    if (ARRAY_RESERVE(list->items, list->capacity, list->count + 1, err) < 0)
        return -1;
    list->items[list->count++] = item;
    return 0;
}

static int compare_steps(const void *one, const void *other) {
    int64_t a = ((const struct kept *)one)->step, b = ((const struct kept *)other)->step;
    return (a > b) - (a < b);
}

bool kept_list_has(const struct kept_list *list, int64_t step) {
    return list->count && bsearch(&(struct kept){step}, list->items, list->count, sizeof *list->items, compare_steps);
}

static int retire_oldest(struct retention *r, struct error *err) {
    struct kept oldest = r->recent.items[0];
    memmove(r->recent.items, r->recent.items + 1, --r->recent.count * sizeof oldest);
    if (r->every_hours <= 0 || oldest.time - r->last_preserved < r->every_hours * SECONDS_PER_HOUR)
        return 0;
    r->last_preserved = oldest.time;
    return append(&r->preserved, oldest, err);
}

int retention_admit(struct retention *r, int64_t step, bool lasting, double now, struct error *err) {
    if (r->recent.count && r->recent.items[r->recent.count - 1].step == step) {
        r->recent.count--;
        lasting = true;
    }
    if (r->every_hours <= 0)
        now = r->last_preserved = 0;
    else if (r->last_preserved == 0 || r->last_preserved > now) /* the first save, or a clock that was set back */
        r->last_preserved = now;
    while (r->max_to_keep > 0 && r->recent.count >= (size_t)r->max_to_keep)
        if (retire_oldest(r, err) < 0)
            return -1;
    return lasting ? append(&r->recent, (struct kept){step, now}, err) : 0;
}

static json_t *steps_to_json(const struct kept_list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        array = json_append(array, json_integer(list->items[i].step));
    return array;
}

json_t *retention_to_json(const struct retention *r) {
    json_t *times = json_array();
    for (size_t i = 0; r->every_hours > 0 && i < r->recent.count; i++)
        times = json_append(times, json_real(r->recent.items[i].time));
    return json_pack(LAYOUT, "max_to_keep", (json_int_t)r->max_to_keep, "every_hours", r->every_hours, "last_preserved",
                     r->last_preserved, "recent", steps_to_json(&r->recent), "times", times, "preserved",
                     steps_to_json(&r->preserved));
}

static int list_from_json(struct kept_list *list, const json_t *steps, const json_t *times, struct error *err) {
    for (size_t i = 0; i < json_array_size(steps); i++) {
        struct kept item = {json_integer_value(json_array_get(steps, i)), json_number_value(json_array_get(times, i))};
        if (append(list, item, err) < 0)
            return -1;
    }
    if (list->count) /* a file may have been edited */
        qsort(list->items, list->count, sizeof *list->items, compare_steps);
    return 0;
}

int retention_from_json(struct retention *r, json_t *object, const char *origin, struct error *err) {
    json_int_t max_to_keep;
    json_t *recent, *times, *preserved;
    if (json_unpack(object, LAYOUT, "max_to_keep", &max_to_keep, "every_hours", &r->every_hours, "last_preserved",
                    &r->last_preserved, "recent", &recent, "times", &times, "preserved", &preserved) < 0)
        return error_set(err, DAMAGE_HINT, "'%s' is corrupt: its list of kept checkpoints is incomplete", origin);
    r->max_to_keep = max_to_keep;
    if (list_from_json(&r->recent, recent, times, err) < 0)
        return -1;
    return list_from_json(&r->preserved, preserved, NULL, err);
}

void retention_release(struct retention *r) {
    free(r->recent.items);
    free(r->preserved.items);
    *r = (struct retention){0};
}
