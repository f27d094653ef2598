#include "model/alignment.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"

static const char *unit_of(const struct feature_space *space) {
    return space->kind == FEATURES_NONE ? "nodes" : "feature columns";
}

static int check_positions(const struct feature_space *model, const struct feature_space *data, struct error *err) {
    if (model->kind == FEATURES_NONE)
        return error_set(err, NULL,
                         "the model was trained without features, on %zu nodes, but the data has %zu feature columns",
                         model->width, data->width);
    /* A featureless model from TensorFlow looks like one with a column for each node. */
    if (data->kind == FEATURES_NONE && (model->kind == FEATURES_NAMED || model->width != data->width))
        return error_set(err, NULL, "the model expects %zu feature columns, but the data has none, and %zu nodes",
                         model->width, data->width);
    if (model->width != data->width)
        return error_set(err, NULL, "the model expects %zu feature columns, but the data has %zu", model->width,
                         data->width);
    return 0;
}

int alignment_find(const struct feature_space *model, const struct feature_space *data, bool by_position,
                   struct alignment *alignment, struct error *err) {
    const struct names *known = model->names, *given = data->names;
    bool by_name = !by_position && known && given && model->kind == data->kind;
    *alignment = (struct alignment){.by_name = by_name, .is_identity = model->width == data->width};
    if (!by_name && !by_position && check_positions(model, data, err) < 0)
        return -1;
    int32_t *known_as = by_name ? names_positions(known, given, err) : alloc_array(data->width, sizeof *known_as, err);
    if (!(alignment->known_as = known_as))
        return -1;
    for (size_t i = 0; i < data->width; i++) {
        if (!by_name)
            known_as[i] = i < model->width ? (int32_t)i : -1;
        alignment->matched += known_as[i] >= 0;
        alignment->is_identity = alignment->is_identity && known_as[i] == (int32_t)i;
    }
    if (alignment->matched || !by_name)
        return 0;
    return error_set(err, NULL, "none of the data's %zu %s, such as '%s', is among the model's %zu, such as '%s'",
                     data->width, unit_of(data), given->items[0], model->width, known->items[0]);
}

void alignment_report(const struct alignment *alignment, const struct feature_space *model,
                      const struct feature_space *data, const char *fate) {
    if (alignment->is_identity)
        return;
    notice_send(2 * alignment->matched < data->width ? NOTICE_WARNING : NOTICE_INFO,
                "matched %zu of the data's %zu %s by %s; %zu new ones %s; %zu of the model's are not in the data",
                alignment->matched, data->width, unit_of(data), alignment->by_name ? "name" : "position",
                data->width - alignment->matched, fate, model->width - alignment->matched);
}

void alignment_release(struct alignment *alignment) {
    free(alignment->known_as);
    *alignment = (struct alignment){0};
}
