/* Structural roles against values worked out by hand, and what the embeddings without weights depend on. */
#include "support.h"

#include <math.h>

#include "base/spill.h"
#include "eval/roles.h"
#include "eval/weightless.h"

/* Each edge is two letters, which are the ids. `ids` gives the order of the rows. */
static void make_graph(const char *ids, const char *edges, struct dataset *dataset, struct adjacency *adjacency) {
    *dataset = (struct dataset){0};
    for (; *ids; ids++)
        expect_ok(names_add(&dataset->ids, (char[]){*ids, 0}, &err));
    for (; *edges; edges += edges[2] ? 3 : 2) {
        struct edge edge = {names_find(&dataset->ids, (char[]){edges[0], 0}),
                            names_find(&dataset->ids, (char[]){edges[1], 0})};
        expect_ok(edge_list_add(&dataset->edges[EDGES_TRAIN], edge, &err));
    }
    expect_ok(adjacency_build(dataset, ALL_EDGES, adjacency, &err));
}

static void roles_count_degrees_and_triangles(UNUSED void **state) {
    struct dataset dataset;
    struct adjacency adjacency;
    float roles[6][ROLE_COLUMNS];
    make_graph("abcdef", "ab ac ad bc cd de", &dataset, &adjacency);
    expect_ok(roles_compute(&adjacency.target, roles[0], ROLE_COLUMNS, &err));
    /* a is in two triangles, and its neighbours b, c and d have the degrees 2, 3 and 3. */
    float gap = logf(4) - logf(3), above_two = log2f(3) - 1;
    float a[ROLE_COLUMNS / 2] = {logf(4) / 2,        logf(3) / 4,     2 / 3.0F, logf(9) / 3,   logf(4) / 2, logf(3) / 2,
                                 gap * sqrtf(2) / 3, logf(13 / 6.0F), 0,        1 - above_two, above_two};
    expect_close(roles[0], a, ROLE_COLUMNS / 2, 1e-6);
    expect_close(&roles[0][ROLE_COLUMNS / 2 + 2], &(float){(1 + 2 / 3.0F + 1 / 3.0F) / 3}, 1, 1e-6);
    expect_close(&roles[4][ROLE_COLUMNS / 2], roles[3], ROLE_COLUMNS / 2, 1e-6);
    expect_close(roles[5], (float[ROLE_COLUMNS]){[8] = 1}, ROLE_COLUMNS, 0);
    float in_strips[6][ROLE_COLUMNS] = {0};
    spill_start(1); /* with no room at all, the strips are at their narrowest */
    expect_ok(roles_compute(&adjacency.target, in_strips[0], ROLE_COLUMNS, &err));
    spill_start(0);
    assert_memory_equal(in_strips, roles, sizeof roles);
    adjacency_release(&adjacency);
    dataset_release(&dataset);
}

static void a_node_keeps_its_vector_when_the_graph_grows_elsewhere(UNUSED void **state) {
    struct cpu cpu;
    struct dataset datasets[2];
    struct adjacency adjacencies[2];
    struct tensor embeddings[2] = {0};
    expect_ok(cpu_open(&cpu, 1, &err));
    make_graph("abcd", "ab bc cd", &datasets[0], &adjacencies[0]);
    make_graph("wxyzdcba", "ab bc cd wx xy yz", &datasets[1], &adjacencies[1]);
    for (int i = 0; i < 2; i++)
        expect_ok(weightless_embed(&cpu, &datasets[i], &adjacencies[i], &embeddings[i], &err));
    size_t width = (size_t)embeddings[0].shape.dims[1], first_role = width - ROLE_COLUMNS;
    const float *a = embeddings[0].f32, *w = embeddings[1].f32;
    expect_close(embeddings[1].f32 + 7 * width, a, width, 1e-5);
    /* w has the role of a, among other nodes. */
    expect_close(w + first_role, a + first_role, ROLE_COLUMNS, 1e-6);
    double product = 0, squares = 0;
    for (size_t k = 0; k < first_role; k++) {
        product += a[k] * w[k];
        squares += a[k] * a[k];
    }
    assert_true(fabs(product) < 0.2 * squares);
    for (int i = 0; i < 2; i++) {
        tensor_release(&embeddings[i]);
        adjacency_release(&adjacencies[i]);
        dataset_release(&datasets[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roles_count_degrees_and_triangles),
        cmocka_unit_test(a_node_keeps_its_vector_when_the_graph_grows_elsewhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
