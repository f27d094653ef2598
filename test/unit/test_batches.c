/* What training on batches and within a limit rests on, against plain loops. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/spill.h"
#include "dataset/adjacency.h"
#include "dataset/partition.h"
#include "dataset/parts_file.h"
#include "kernels/near.h"
#include "kernels/strips.h"
#include "support.h"

static void the_partition_finds_hidden_cliques_and_keeps_its_capacity(void **state UNUSED) {
    enum { CLIQUES = 60, SIZE = 10, NODES = CLIQUES * SIZE, PARTS = 6 };
    struct random random = random_start(1, "cliques");
    struct edge_list edges = {0};
    struct csr graph;
    int32_t name[NODES], sizes[PARTS] = {0};
    for (int32_t i = 0; i < NODES; i++)
        name[i] = i;
    random_shuffle(&random, name, NODES);
    for (int32_t i = 0; i < NODES; i++)
        for (int32_t j = i + 1; j <= i - i % SIZE + SIZE - (i % SIZE != 0); j++) /* the first also links to the next */
            expect_ok(edge_list_add(&edges, (struct edge){name[i], name[j % NODES]}, &err));
    expect_ok(edge_list_merge(&edges, NODES, &err));
    expect_ok(matrix_of_edges(&edges, NODES, &graph, &err));
    int32_t *part_of = partition_nodes(&graph, PARTS, &err);
    expect_made(part_of);
    size_t cut = 0;
    for (size_t i = 0; i < edges.count; i++)
        cut += part_of[edges.items[i].a] != part_of[edges.items[i].b];
    for (int32_t node = 0; node < NODES; node++)
        assert_true(++sizes[part_of[node]] <= partition_capacity(NODES, PARTS));
    assert_true(cut < edges.count / 10); /* five sixths at random */
    free(part_of);
    csr_release(&graph);
    edge_list_release(&edges);
}

enum { NODES = 70, PARTS = 7, COLUMNS = 5 };

/* A node's first feature is its number plus 1, by which it is known in a batch. */
static void make_dataset(struct random *random, bool is_directed, struct dataset *dataset) {
    struct edge_list *edges = &dataset->edges[EDGES_TRAIN];
    struct cell_list cells = {0};
    *dataset = (struct dataset){.ids.count = NODES, .kind.is_directed = is_directed};
    edges->is_directed = is_directed;
    for (int32_t a = 0; a < NODES; a++) {
        expect_ok(cell_list_add(&cells, a, 0, (float)a + 1, &err));
        expect_ok(cell_list_add(&cells, a, 1 + a % (COLUMNS - 1), (float)(a % 3), &err));
        for (int32_t b = 0; b < NODES; b++)
            if (a != b && random_unit(random) < 0.08)
                expect_ok(edge_list_add_weighted(edges, (struct edge){a, b}, (float)(1 + a + b), &err));
    }
    expect_ok(edge_list_merge(edges, NODES, &err));
    expect_ok(csr_from_cells(&dataset->features, NODES, COLUMNS, &cells, &err));
    cell_list_release(&cells);
}

static void expect_subgraph(const struct dataset *dataset, const struct batch *batch, size_t nodes) {
    const struct edge_list *all = &dataset->edges[EDGES_TRAIN], *inside = &batch->graph.edges[EDGES_TRAIN];
    int32_t place[NODES], outside[NODES] = {0};
    size_t found = 0;
    assert_int_equal(batch->graph.ids.count, nodes);
    memset(place, -1, sizeof place);
    for (int32_t i = 0; (size_t)i < nodes; i++) {
        const int64_t *own = batch->features.row_start + i;
        int32_t node = (int32_t)batch->features.value[own[0]] - 1;
        const int64_t *whole = dataset->features.row_start + node;
        place[node] = i;
        assert_int_equal(own[1] - own[0], whole[1] - whole[0]);
        assert_int_equal(batch->features.column[own[1] - 1], dataset->features.column[whole[1] - 1]);
    }
    for (size_t i = 0; i < all->count; i++) {
        struct edge edge = all->items[i];
        if (place[edge.a] < 0 || place[edge.b] < 0) {
            outside[edge.a]++;
            outside[edge.b] += NODES;
            continue;
        }
        ptrdiff_t at = edge_list_find(inside, edge_list_key(inside, place[edge.a], place[edge.b]));
        assert_true(at >= 0 && edge_list_weight(inside, (size_t)at) == all->weights[i]);
        found++;
    }
    assert_int_equal(found, inside->count);
    for (int32_t node = 0; node < NODES; node++)
        if (place[node] >= 0)
            assert_int_equal(batch->outside[place[node]].a + NODES * batch->outside[place[node]].b, outside[node]);
}

static void a_batch_is_the_subgraph_of_its_parts(void **state UNUSED) {
    struct random random = random_start(2, "batches");
    char folder[] = "/tmp/gae-parts-XXXXXX";
    expect_made(mkdtemp(folder));
    char *path = alloc_format(&err, "%s/parts", folder);
    for (int trial = 0; trial < 6; trial++) {
        struct dataset dataset;
        struct staged_file stored;
        struct parts_file file;
        struct batch batch = {0};
        int32_t part_of[NODES], parts[PARTS];
        make_dataset(&random, trial % 2, &dataset);
        for (int32_t node = 0; node < NODES; node++)
            part_of[node] = parts[node % PARTS] = node % PARTS;
        random_shuffle(&random, part_of, NODES);
        expect_ok(staged_open(&stored, path, &err));
        expect_ok(parts_file_write(&stored, &dataset, &dataset.features, part_of, PARTS, &err));
        expect_ok(parts_file_open(&file, stored.temp_path, &err));
        for (size_t count = 1; count <= PARTS; count++) {
            random_shuffle(&random, parts, PARTS);
            expect_ok(parts_file_read(&file, parts, count, &batch, &err));
            expect_subgraph(&dataset, &batch, count * NODES / PARTS);
        }
        batch_release(&batch);
        parts_file_close(&file);
        staged_release(&stored);
        dataset_release(&dataset);
    }
    free(path);
    assert_int_equal(rmdir(folder), 0);
}

static void near_pairs_have_the_paths_that_a_loop_counts(void **state UNUSED) {
    struct random random = random_start(3, "near");
    struct dataset dataset;
    struct csr graph;
    struct walks walks;
    struct near_table table;
    make_dataset(&random, false, &dataset);
    expect_ok(matrix_of_edges(&dataset.edges[EDGES_TRAIN], NODES, &graph, &err));
    expect_ok(walks_open_near(&walks, &graph, &err));
    expect_ok(near_open(&table, &walks, &err));
    for (int32_t pair = 0; pair < NODES * NODES; pair += 7) {
        int32_t a = pair / NODES, b = pair % NODES;
        float expected[3] = {0}; /* common neighbours, resource allocation, and walks of three steps */
        struct overlap overlap;
        if (csr_has(&graph, a, b))
            continue;
        for (int32_t x = 0; x < NODES; x++) {
            float degree = (float)walks_degree(&walks, x);
            if (x == a || !csr_has(&graph, a, x))
                continue;
            expected[0] += (float)csr_has(&graph, x, b);
            expected[1] += (float)csr_has(&graph, x, b) / degree;
            for (int32_t y = 0; y < NODES; y++)
                if (y != x && y != b && csr_has(&graph, x, y) && csr_has(&graph, y, b))
                    expected[2] += 1 / (degree + 1) / (float)(walks_degree(&walks, y) + 1);
        }
        near_measure(&table, a, b, &overlap);
        float walks_3 = overlap.sum[WALK_1][WALK_2] / (walks.scale[a] * walks.scale[b]);
        assert_true(overlap.common == expected[0] && fabsf(overlap.allocation - expected[1]) < 1e-5F);
        assert_true(fabsf(walks_3 - expected[2]) < 1e-5F);
    }
    near_release(&table);
    walks_release(&walks);
    csr_release(&graph);
    dataset_release(&dataset);
}

static void strips_give_what_whole_rows_do(void **state UNUSED) {
    static const size_t WIDTHS[] = {1, 7, 64, 100, 200};
    struct random random = random_start(4, "strips");
    struct csr a = random_csr(&random, 301, 301, 0.03, true);
    for (size_t i = 0; i < 2 * COUNT_OF(WIDTHS); i++) {
        size_t width = WIDTHS[i / 2], count = width * (size_t)a.rows;
        struct cpu cpu;
        expect_ok(cpu_open(&cpu, 1 + 2 * (int)(i % 2), &err));
        float *x = random_floats(&random, count, 1), *whole = random_floats(&random, count, 1);
        float *spare = random_floats(&random, count, 1), *in_strips = random_floats(&random, count, 1);
        void *scratch = alloc_array(propagation_scratch(&cpu, &a), 1, &err);
        struct propagation p = {&a, x, width, 1 + (int)i % 4, i % 3 ? 0.5F : 0, 0.25F, 2, whole, spare};
        propagation_run(&cpu, &p, scratch);
        p.out = in_strips;
        spill_start(i % 2 ? 1 : 0); /* with no room at all, the strips are at their narrowest */
        expect_ok(propagation_run_in_strips(&cpu, &p, &err));
        spill_start(0);
        expect_close(in_strips, whole, count, 1e-6);
        free(x), free(whole), free(spare), free(in_strips), free(scratch);
    }
    csr_release(&a);
}

static void an_array_keeps_its_values_as_it_grows_out_of_memory(void **state UNUSED) {
    enum { COUNT = 3000000 };
    int32_t *items = NULL;
    size_t capacity = 0;
    spill_start(100e6);
    for (int32_t i = 0; i < COUNT; i++) {
        expect_ok(ARRAY_RESERVE(items, capacity, (size_t)i + 1, &err));
        items[i] = i;
        assert_true(i != 1000 || !spill_holds(items));
    }
    assert_true(spill_holds(items + COUNT / 2));
    for (int32_t i = 0; i < COUNT; i++)
        assert_true(items[i] == i);
    free(items);
    spill_start(0);
}

static void an_array_on_huge_pages_can_grow(void **state UNUSED) {
    enum { BYTES = 7000000 };
    char *items = NULL;
    size_t capacity = 0;
    spill_start(1e9);
    expect_ok(ARRAY_RESERVE(items, capacity, BYTES, &err));
    prefer_huge_pages(items, capacity);
    items[BYTES - 1] = 7;
    expect_ok(ARRAY_RESERVE(items, capacity, BYTES + 1, &err));
    assert_int_equal(items[BYTES - 1], 7);
    free(items);
    spill_start(0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_partition_finds_hidden_cliques_and_keeps_its_capacity),
                                       cmocka_unit_test(a_batch_is_the_subgraph_of_its_parts),
                                       cmocka_unit_test(near_pairs_have_the_paths_that_a_loop_counts),
                                       cmocka_unit_test(strips_give_what_whole_rows_do),
                                       cmocka_unit_test(an_array_keeps_its_values_as_it_grows_out_of_memory),
                                       cmocka_unit_test(an_array_on_huge_pages_can_grow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
