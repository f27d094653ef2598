/* The loss is a sum of softplus(score) over all pairs, as if none were an edge, plus a correction at the target's
 * entries. The first sum is symmetric, so only tiles on one side of the diagonal are visited. They give softplus(-x),
 * which shares its exponential with the sigmoid; softplus(x) exceeds that by x, and all the scores add up to the
 * squared length of the embeddings' sum.
 *
 * A tile adds to the gradients of both its rows and its columns. So that threads need neither locks nor gradients of
 * their own, nodes are cut into two bands per thread, and the bands meet as in a round-robin tournament: in each
 * round every band belongs to one thread. The threads of all ranks play in one tournament, and the ranks then sum
 * their gradients. */
#include "kernels/exact_loss.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "kernels/products.h"

/* A panel of column tiles is reused by every row tile of a band, so it should stay in the second-level cache. */
enum { PANEL_BYTES = 192 * 1024 };

struct job {
    const struct cpu *cpu;
    const struct kernel_set *kernels;
    const struct exact_loss *loss;
    size_t nodes, tiles, stride;
    float *z, *exponents, *row_gradient, *column_gradient; /* whole tiles, each as in struct pair_tile */
    float *slopes;                                         /* one for each entry of the target */
    int round;
    double sums[CPU_MOST_THREADS];
};

static size_t round_up(size_t count, size_t multiple) {
    return (count + multiple - 1) / multiple * multiple;
}

static size_t padded_floats(const struct exact_loss *loss) {
    return round_up((size_t)loss->target->rows, TILE) * round_up(loss->width, TILE_LANES);
}

size_t exact_loss_scratch(const struct exact_loss *loss) {
    return 4 * padded_floats(loss) + csr_entries(loss->target);
}

static size_t nodes_in_tile(const struct job *job, size_t tile) {
    return MIN(TILE, job->nodes - tile * TILE);
}

static void pack_tile(const struct job *job, size_t tile) {
    size_t width = job->loss->width, floats = TILE * job->stride, nodes = nodes_in_tile(job, tile);
    float *z = job->z + tile * floats, *exponents = job->exponents + tile * floats;
    memset(job->row_gradient + tile * floats, 0, floats * sizeof *z);
    memset(job->column_gradient + tile * floats, 0, floats * sizeof *z);
    memset(z, 0, floats * sizeof *z);
    for (size_t i = 0; i < nodes; i++)
        memcpy(z + i * job->stride, job->loss->z + (tile * TILE + i) * width, width * sizeof *z);
    for (size_t k = 0; k < width; k++)
        for (size_t i = 0; i < TILE; i++)
            exponents[k * TILE + i] = z[i * job->stride + k] * -(float)M_LOG2E;
}

static double visit_tile(const struct job *job, size_t row, size_t column) {
    size_t floats = TILE * job->stride;
    double sum = job->kernels->pair_tile(&(struct pair_tile){
        .width = job->loss->width,
        .stride = job->stride,
        .rows = nodes_in_tile(job, row),
        .columns = nodes_in_tile(job, column),
        .row_z = job->z + row * floats,
        .column_z = job->z + column * floats,
        .column_exponents = job->exponents + column * floats,
        .row_gradient = job->row_gradient + row * floats,
        .column_gradient = row == column ? NULL : job->column_gradient + column * floats,
    });
    return row == column ? sum : 2 * sum;
}

/* All tiles on or above the diagonal between bands `first` <= `second`. */
static double visit_bands(const struct job *job, int first, int second, int bands) {
    size_t panel = MAX(PANEL_BYTES / (3 * sizeof(float) * TILE * MAX(job->stride, 1)), 1);
    size_t row_end = cpu_part_start(job->tiles, first + 1, bands);
    size_t column_end = cpu_part_start(job->tiles, second + 1, bands);
    double sum = 0;
    for (size_t start = cpu_part_start(job->tiles, second, bands); start < column_end; start += panel)
        for (size_t row = cpu_part_start(job->tiles, first, bands); row < row_end; row++)
            for (size_t column = MAX(start, row); column < MIN(start + panel, column_end); column++)
                sum += visit_tile(job, row, column);
    return sum;
}

static void pack_tiles(void *context, int part, int parts) {
    const struct job *job = context;
    for (size_t tile = cpu_part_start(job->tiles, part, parts); tile < cpu_part_start(job->tiles, part + 1, parts);
         tile++)
        pack_tile(job, tile);
}

static void meet_own_bands(void *context, int part, int parts) {
    struct job *job = context;
    struct share own = cpu_share(job->cpu, part, parts);
    job->sums[part] = visit_bands(job, 2 * own.index, 2 * own.index, 2 * own.count);
    job->sums[part] += visit_bands(job, 2 * own.index + 1, 2 * own.index + 1, 2 * own.count);
}

/* The circle method: the last band stays put while the others rotate. */
static void meet_other_band(void *context, int part, int parts) {
    struct job *job = context;
    struct share own = cpu_share(job->cpu, part, parts);
    int rotating = 2 * own.count - 1, one = (job->round + own.index) % rotating;
    int other = own.index ? (job->round + rotating - own.index) % rotating : rotating;
    job->sums[part] += visit_bands(job, MIN(one, other), MAX(one, other), 2 * own.count);
}

/* Each pair counts in both orders. */
static void unpack_gradient(void *context, int part, int parts) {
    const struct job *job = context;
    const struct exact_loss *loss = job->loss;
    size_t end = cpu_part_start(job->nodes, part + 1, parts), width = loss->width, stride = job->stride;
    for (size_t node = cpu_part_start(job->nodes, part, parts); node < end; node++) {
        const float *as_row = job->row_gradient + node * stride;
        const float *as_column = job->column_gradient + node / TILE * TILE * stride + node % TILE;
        float *out = loss->gradient + node * width;
        for (size_t k = 0; k < width; k++)
            out[k] = 2 * (as_row[k] + as_column[k * TILE]);
    }
}

static int32_t first_corrected_row(const struct job *job, int part, int parts) {
    struct share own = cpu_share(job->cpu, part, parts);
    return sparse_part_start(job->loss->target, own.index, own.count);
}

static void correct_rows(void *context, int part, int parts) {
    struct job *job = context;
    const struct exact_loss *loss = job->loss;
    struct csr slopes = *loss->target;
    int32_t begin = first_corrected_row(job, part, parts), end = first_corrected_row(job, part + 1, parts);
    size_t first = (size_t)slopes.row_start[begin], count = (size_t)slopes.row_start[end] - first;
    slopes.value = job->slopes;
    job->kernels->entry_scores(&slopes, begin, end, loss->z, loss->width, slopes.value);
    job->sums[part] +=
        job->kernels->edge_terms(count, loss->target->value + first, loss->positive_weight, slopes.value + first);
    if (slopes.symmetric) /* its entries count in both orders too */
        job->kernels->binary(BINARY_MULTIPLY, count, (struct operand){slopes.value + first, false},
                             (struct operand){&(float){2}, true}, slopes.value + first);
    job->kernels->sparse_rows(&slopes, begin, end, loss->z, loss->width, loss->gradient, true);
}

static void correct_columns(const struct job *job, int parts) {
    const struct csr *target = job->loss->target;
    size_t width = job->loss->width, end = (size_t)first_corrected_row(job, parts, parts);
    for (size_t row = (size_t)first_corrected_row(job, 0, parts); row < end; row++)
        for (int64_t at = target->row_start[row]; at < target->row_start[row + 1]; at++)
            for (size_t k = 0; k < width; k++)
                job->loss->gradient[(size_t)target->column[at] * width + k] +=
                    job->slopes[at] * job->loss->z[row * width + k];
}

static double sum_of_scores(const struct job *job) {
    double total = 0;
    for (size_t first = 0; first < job->stride; first += TILE_LANES) {
        double sums[TILE_LANES] = {0};
        for (size_t row = 0; row < job->nodes; row++)
            for (size_t k = 0; k < TILE_LANES; k++)
                sums[k] += job->z[row * job->stride + first + k];
        for (size_t k = 0; k < TILE_LANES; k++)
            total += sums[k] * sums[k];
    }
    return total;
}

double exact_loss_run(const struct cpu *cpu, const struct exact_loss *loss, float *scratch) {
    size_t floats = padded_floats(loss);
    struct job job = {
        .cpu = cpu,
        .kernels = cpu->kernels,
        .loss = loss,
        .nodes = (size_t)loss->target->rows,
        .tiles = round_up((size_t)loss->target->rows, TILE) / TILE,
        .stride = round_up(loss->width, TILE_LANES),
        .z = scratch,
        .exponents = scratch + floats,
        .row_gradient = scratch + 2 * floats,
        .column_gradient = scratch + 3 * floats,
        .slopes = scratch + 4 * floats,
    };
    int parts = (int)MIN((size_t)cpu->threads, MAX(job.tiles / 2 / (size_t)cpu_ranks(cpu), 1));
    cpu_run(parts, pack_tiles, &job);
    cpu_run(parts, meet_own_bands, &job);
    for (job.round = 0; job.round < 2 * parts * cpu_ranks(cpu) - 1; job.round++)
        cpu_run(parts, meet_other_band, &job);
    cpu_run(parts, unpack_gradient, &job);
    cpu_run(parts, correct_rows, &job);
    if (!loss->target->symmetric)
        correct_columns(&job, parts);
    double sum = cpu->rank == 0 ? sum_of_scores(&job) : 0;
    for (int part = 0; part < parts; part++)
        sum += job.sums[part];
    return cpu_sum_shares(cpu, loss->gradient, job.nodes * loss->width, sum);
}
