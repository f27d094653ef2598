/* Training on the emulated GPU while every step is fed another graph, as batches are. */
#include "support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../cuda/shim/tally.h"
#include "base/memory.h"
#include "base/path.h"
#include "model/build/assemble.h"
#include "model/feeds.h"
#include "model/model.h"

enum { COLUMNS = 6, WHOLE_GPU = 1 << 30 };

static const struct shim_tally *tally;

#define CONFIG(...) "{\"latent\": 8, \"epsilon\": 0.001, " #__VA_ARGS__ "}"

/* clang-format off */
static const char *const CONFIGS[] = {
    CONFIG("encoder": "linear", "hops": 2, "mean_of_last": 3, "length": 3, "degree_column": true, "feature_dropout": 0.5,
           "edge_mask": 0.4, "offset": -2, "loss": "sampled"),
    CONFIG("hidden": [5], "variational": true, "loss": "exact"),
    CONFIG("hidden": [5], "loss": "subgraph", "subgraph_nodes": 20),
    CONFIG("hidden": [5], "hidden_dropout": 0.5, "weight_decay": 0.01, "decoder": "mlp", "decoder_hidden": 4,
           "loss": "sampled"),
    CONFIG("encoder": "sage", "hops": 2, "feature_dropout": 0.3, "loss": "features", "feature_weight": 5),
};
/* clang-format on */

struct batch_size {
    int32_t nodes, draws; /* each draw gives an edge, unless it repeats one or does not suit the kind of graph */
    double density;       /* of the features */
};

static void make_batch(struct dataset *batch, struct graph_kind kind, struct batch_size size, struct random *random) {
    struct edge_list *edges = &batch->edges[EDGES_TRAIN];
    struct cell_list cells = {0};
    dataset_release(batch);
    *batch = (struct dataset){.kind = kind};
    for (int32_t node = 0; node < size.nodes; node++) {
        char id[32];
        snprintf(id, sizeof id, "%s%d", kind.has_sides && node % 2 ? SECOND_SIDE_MARK : "", node);
        expect_ok(names_add(&batch->ids, id, &err));
        for (int32_t column = 0; column < COLUMNS; column++)
            if (random_unit(random) < size.density)
                expect_ok(cell_list_add(&cells, node, column, (float)(0.1 + random_unit(random)), &err));
    }
    expect_ok(csr_from_cells(&batch->features, size.nodes, COLUMNS, &cells, &err));
    cell_list_release(&cells);
    expect_ok(dataset_apply_kind(batch, &err));
    for (int32_t draw = 0; draw < size.draws; draw++) {
        int32_t a = (int32_t)random_below(random, (size_t)size.nodes);
        int32_t b = (int32_t)random_below(random, (size_t)size.nodes);
        if (kind.has_sides ? a % 2 != b % 2 : a != b)
            expect_ok(edge_list_add(edges, (struct edge){a, b}, &err));
    }
    expect_ok(edge_list_merge(edges, (size_t)size.nodes, &err));
}

static void build_model(struct model *model, const char *config, struct graph_kind kind) {
    struct description description = {.features = {FEATURES_UNNAMED, COLUMNS, NULL}, .kind = kind};
    json_t *object = json_loads(config, 0, NULL);
    expect_ok(config_from_json(object, config, &description.config, &err));
    json_decref(object);
    *model = (struct model){0};
    expect_ok(model_assemble(&description, &(struct names){0}, &model->meta, &err));
    expect_ok(model_open(model, &err));
    config_release(&description.config);
}

/* One device's training. Its plans are made once there are feeds. */
struct run {
    const struct model *model;
    struct session session;
    struct feeds feeds;
    struct plan *step, *embed;
};

/* On the CPU if `gpu_memory` is 0. */
static void start_run(struct run *run, const struct model *model, size_t gpu_memory) {
    struct cpu cpu;
    *run = (struct run){.model = model};
    expect_ok(cpu_open(&cpu, 1, &err));
    expect_ok(session_open(&run->session, &model->graph, cpu, &err));
    if (gpu_memory)
        expect_ok(gpu_attach(&run->session, (struct gpu_choice){0, (double)gpu_memory / WHOLE_GPU}, &err));
    expect_ok(model_initialise(model, &run->session, &err));
}

static void feed(struct run *run, const struct dataset *batch) {
    const struct model *model = run->model;
    struct session *session = &run->session;
    struct plan_request step = {
        .fetches = &model->loss, .fetch_count = 1, .targets = &model->train_op.node, .target_count = 1};
    struct plan_request embed = {.fetches = &model->embeddings, .fetch_count = 1};
    struct alignment alignment = {.is_identity = true};
    expect_ok(feeds_bind_features(&run->feeds, batch, &alignment, COLUMNS, session, &err));
    expect_ok(feeds_bind_edges(&run->feeds, batch, TRAINING_EDGES, ADJACENCY_SYMMETRIC, session, &err));
    if (run->step)
        return;
    expect_made(run->step = plan_create(session, step, &err));
    expect_made(run->embed = plan_create(session, embed, &err));
}

static void end_run(struct run *run) {
    plan_free(run->step);
    plan_free(run->embed);
    session_release(&run->session);
    feeds_release(&run->feeds);
}

static void expect_same_result(struct plan *on_gpu, struct plan *on_cpu) {
    expect_ok(plan_run_resident(on_gpu, &err));
    expect_ok(plan_run_resident(on_cpu, &err));
    const struct tensor *actual = plan_result(on_gpu, 0), *expected = plan_result(on_cpu, 0);
    assert_true(shape_equal(&actual->shape, &expected->shape));
    expect_close(actual->f32, expected->f32, tensor_count(expected), 1e-4);
}

/* A batch that is kept for more than a step gets CUDA graphs, which must not outlive it. */
static void train_on_both(const char *config, struct graph_kind kind) {
    static const struct {
        struct batch_size size;
        int steps;
    } BATCHES[] = {
        {{40, 90, 0.6}, 1},  {{40, 90, 0.6}, 3}, /* other contents, as many nodes */
        {{70, 60, 1}, 3},                        /* features that go to cuBLAS */
        {{3, 4, 0.6}, 2},                        /* so small that much of it stays on the host */
        {{30, 0, 0.6}, 1},                       /* no edges, and so no pairs */
        {{25, 50, 0}, 1},                        /* no features */
        {{55, 300, 0.3}, 2},
    };
    struct random random = random_start(1, config);
    struct dataset batch = {0};
    struct model model;
    struct run gpu, cpu;
    build_model(&model, config, kind);
    start_run(&gpu, &model, WHOLE_GPU);
    start_run(&cpu, &model, 0);
    for (size_t i = 0; i < COUNT_OF(BATCHES); i++) {
        size_t captures = tally->captures;
        if (!BATCHES[i].size.draws && strstr(config, "exact")) /* that loss divides by the number of edges */
            continue;
        make_batch(&batch, kind, BATCHES[i].size, &random);
        feed(&gpu, &batch);
        feed(&cpu, &batch);
        for (int step = 0; step < BATCHES[i].steps; step++) {
            expect_same_result(gpu.step, cpu.step);
            assert_int_equal(tally->captures > captures, step > 0);
        }
        expect_same_result(gpu.embed, cpu.embed);
    }
    end_run(&gpu);
    end_run(&cpu);
    dataset_release(&batch);
    model_release(&model);
}

static void losses_and_embeddings_are_the_cpus_whatever_was_fed_before(void **state UNUSED) {
    for (size_t i = 0; i < COUNT_OF(CONFIGS); i++)
        train_on_both(CONFIGS[i], (struct graph_kind){0});
    train_on_both(CONFIGS[0], (struct graph_kind){.is_directed = true});
    train_on_both(CONFIGS[0], (struct graph_kind){.has_sides = true});
}

static size_t peak_use(const struct run *run) {
    struct gpu_properties properties;
    run->session.gpu->api->describe(&properties);
    return properties.peak_use;
}

enum { FEWEST_NODES = 100, MOST_NODES_IN_BATCH = 400, STEPS = 30 };

static void take_step(struct run *run, struct dataset *batch, int32_t nodes, struct random *random) {
    make_batch(batch, (struct graph_kind){0}, (struct batch_size){nodes, 2 * nodes, 0.6}, random);
    feed(run, batch);
    expect_ok(plan_run_resident(run->step, &err));
}

/* These leave the most blocks that are too small. */
static void take_growing_steps(struct run *run, struct dataset *batch, struct random *random) {
    for (int step = 0; step <= STEPS; step++)
        take_step(run, batch, FEWEST_NODES + (MOST_NODES_IN_BATCH - FEWEST_NODES) * step / STEPS, random);
}

static void memory_follows_the_largest_batch_and_is_reused(void **state UNUSED) {
    struct random random = random_start(1, "sizes");
    struct dataset batch = {0};
    struct model model;
    struct run run;
    build_model(&model, CONFIGS[0], (struct graph_kind){0});
    start_run(&run, &model, WHOLE_GPU);
    take_step(&run, &batch, MOST_NODES_IN_BATCH, &random);
    size_t for_largest = peak_use(&run);
    end_run(&run);

    start_run(&run, &model, for_largest); /* a card that has no more is enough */
    take_growing_steps(&run, &batch, &random);
    end_run(&run);

    start_run(&run, &model, WHOLE_GPU);
    take_growing_steps(&run, &batch, &random);
    struct shim_tally before = *tally;
    for (int step = 0; step < STEPS; step++) {
        int32_t nodes = FEWEST_NODES + (int32_t)random_below(&random, MOST_NODES_IN_BATCH - FEWEST_NODES);
        take_step(&run, &batch, nodes, &random);
    }
    assert_in_range(peak_use(&run), 1, 2 * for_largest);
    assert_in_range(tally->allocations - before.allocations, 0, STEPS / 4);
    assert_in_range(tally->downloaded - before.downloaded, 1, STEPS * 16); /* the loss, and the counts of pairs */
    assert_int_equal(tally->captures, before.captures);
    assert_int_equal(run.session.gpu->fallbacks, 0);
    end_run(&run);
    dataset_release(&batch);
    model_release(&model);
}

/* The emulation is loaded here first, and a session then finds it loaded. */
static int find_tally(void **state UNUSED) {
    unsetenv("CUDA_VISIBLE_DEVICES");
    char *path = path_beside_program(GPU_LIBRARY, &err);
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    const struct shim_tally *const *symbol = library ? dlsym(library, TALLY_SYMBOL) : NULL;
    free(path);
    if (!symbol)
        return -1;
    tally = *symbol;
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(losses_and_embeddings_are_the_cpus_whatever_was_fed_before),
                                       cmocka_unit_test(memory_follows_the_largest_batch_and_is_reused)};
    return cmocka_run_group_tests(tests, find_tally, NULL);
}
