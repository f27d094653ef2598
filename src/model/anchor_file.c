#include "model/anchor_file.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"
#include "io/h5.h"
#include "model/build/network.h"

#define RUN_PATH "/run"

static struct digest_text digest_run(const struct run_record *record) {
    struct digest digest = digest_start();
    char strength[32];
    snprintf(strength, sizeof strength, "%.15g", record->tuning.anchor); /* the digits that a stored record keeps */
    digest_add_string(&digest, strength);
    digest_add_string(&digest, record->source.hex);
    digest_add_string(&digest, record->data.hex);
    digest_add_integer(&digest, record->seed);
    return digest_finish(&digest);
}

static int write_file(const struct tuning_feeds *feeds, struct anchor_store store, bool with_values,
                      struct error *err) {
    const struct model *model = store.model;
    struct digest_text run = digest_run(store.record);
    struct h5_file file;
    char *path = path_join(store.directory, ANCHOR_FILE, err);
    if (!path)
        return -1;
    h5_create(&file, path, err);
    h5_write_names(&file, RUN_PATH, &(struct names){.items = (const char *[]){run.hex}, .count = 1});
    for (size_t w = 0; w < feeds->anchor_count; w++) {
        struct anchor_names names = anchor_names_of(model->weights[w], "/", "");
        if (feeds->anchors[w].values.data && with_values)
            h5_write(&file, names.values, feeds->anchors[w].values);
        if (feeds->anchors[w].values.data)
            h5_write(&file, names.strengths, feeds->anchors[w].strengths);
    }
    int rc = h5_commit(&file);
    free(path);
    return rc;
}

int anchors_store(const struct tuning_feeds *feeds, struct anchor_store store, struct meta_graph *meta,
                  size_t most_in_meta, bool with_values, struct error *err) {
    size_t count = 0;
    for (size_t w = 0; w < feeds->anchor_count; w++)
        count += feeds->anchors[w].values.data ? tensor_count(&feeds->anchors[w].values) : 0;
    if (count > most_in_meta)
        return write_file(feeds, store, with_values, err);
    return tuning_store_anchors(feeds, store.model, meta, err);
}

static const struct tensor *find_default(const struct model *saved, const char *name, struct shape shape) {
    int32_t node = names_find(&saved->graph.names, name);
    const struct attr *stored = node < 0 ? NULL : node_attr(&saved->graph.nodes[node], "value", ATTR_TENSOR);
    bool fits = stored && stored->tensor->dtype == DTYPE_FLOAT32 && shape_equal(&stored->tensor->shape, &shape);
    return fits ? stored->tensor : NULL;
}

/* Returns 1, 0 if the graph lacks any, or -1. */
static int take_from_graph(struct tuning_feeds *feeds, const struct model *saved, struct error *err) {
    for (size_t w = 0; w < feeds->anchor_count; w++) {
        const struct model_variable *weight = saved->weights[w];
        struct anchor_names names = anchor_names_of(weight, "", DEFAULT_SUFFIX);
        const struct tensor *values = find_default(saved, names.values, weight->shape);
        const struct tensor *strengths = find_default(saved, names.strengths, SHAPE_MATRIX(weight->shape.dims[0], 1));
        if (!tuning_anchors_weight(&feeds->tuning, saved, w))
            continue;
        if (!values || !strengths)
            return 0;
        if (tensor_copy(&feeds->anchors[w].values, values, err) < 0 ||
            tensor_copy(&feeds->anchors[w].strengths, strengths, err) < 0)
            return -1;
    }
    return 1;
}

static void read_array(struct h5_file *file, const char *name, struct shape shape, struct tensor *value) {
    tensor_release(value);
    *value = tensor_view(DTYPE_FLOAT32, shape, h5_read(file, name, DTYPE_FLOAT32, &shape));
    value->capacity = value->data ? MAX(tensor_bytes(value), 1) : 0;
}

static void check_run(struct h5_file *file, const struct run_record *record) {
    struct names run = {0};
    h5_read_names(file, RUN_PATH, &run);
    if (names_find(&run, digest_run(record).hex) < 0)
        h5_reject(file, RUN_PATH, "is that of another run");
    names_release(&run);
}

static int take_from_file(struct tuning_feeds *feeds, struct anchor_store store, const char *path,
                          struct checkpoint *checkpoint, struct error *err) {
    const struct model *saved = store.model;
    bool at_step_0 = store.record->step == 0;
    struct h5_file file;
    h5_open(&file, path, err);
    check_run(&file, store.record);
    for (size_t w = 0; !file.failed && w < feeds->anchor_count; w++) {
        const struct model_variable *weight = saved->weights[w];
        struct anchor_names names = anchor_names_of(weight, "/", "");
        if (!tuning_anchors_weight(&feeds->tuning, saved, w))
            continue;
        if (at_step_0)
            file.failed = model_read_variable(saved, weight, checkpoint, &feeds->anchors[w].values, err) < 0;
        else
            read_array(&file, names.values, weight->shape, &feeds->anchors[w].values);
        read_array(&file, names.strengths, SHAPE_MATRIX(weight->shape.dims[0], 1), &feeds->anchors[w].strengths);
    }
    if (h5_close(&file) == 0)
        return !at_step_0;
    error_wrap(err, "this run is anchored to the weights that it started from");
    return error_replace_hint(err, "bring back the run's " ANCHOR_FILE ", or start a new run from this one with "
                                   "--restore (with make: finetune)");
}

int anchors_recall(struct tuning_feeds *feeds, struct anchor_store store, struct checkpoint *checkpoint,
                   struct error *err) {
    int is_in_graph = tuning_open_anchors(feeds, store.model, err) < 0 ? -1 : take_from_graph(feeds, store.model, err);
    if (is_in_graph)
        return MIN(is_in_graph, 0);
    char *path = path_join(store.directory, ANCHOR_FILE, err);
    int rc = path ? take_from_file(feeds, store, path, checkpoint, err) : -1;
    free(path);
    return rc;
}
