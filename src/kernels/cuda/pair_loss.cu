/* The sampled losses. The pairs' ends are sorted into a sparse matrix of slopes, whose product with z is the gradient.
 */
#include "kernels/cuda/loops.cuh"

namespace gpu {

/* Pairs that go through the MLP at once, which bounds its memory. */
constexpr int64_t MLP_BATCH = 1 << 18;

/* Replace the logits of pairs `first` on by the loss's slopes, and add their terms to the loss, or start it. */
static void take_slopes(gpu_pair_loss p, int64_t first, int64_t count, float *logits) {
    float of_edge = 1 / (float)greater<int64_t>(p.pairs.edge_count, 1);
    float of_other = 1 / (float)greater<int64_t>(p.pairs.count - p.pairs.edge_count, 1);
    reduce(
        count,
        [=] __device__(int64_t i) {
            bool is_edge = first + i < p.pairs.edge_count;
            float sign = is_edge ? -1.0F : 1.0F, weight = is_edge ? of_edge : of_other;
            float wrong = sign * (logits[i] + p.offset);
            logits[i] = sign * weight * sigmoid(wrong);
            return weight * softplus(wrong);
        },
        [=] __device__(double total) { *p.loss = (float)(first ? *p.loss + total : total); });
}

/* Likewise for the gradient by z. A pair has one slope, or one for each column if it came through the MLP. */
static void pull_ends(gpu_pair_loss p, int64_t first, int64_t count, const float *slopes) {
    Scratch scratch;
    const int32_t *ends = p.pairs.ends + 2 * first;
    gpu_sparse a = {p.nodes,
                    p.nodes,
                    2 * count,
                    scratch.take<int64_t>((int64_t)p.nodes + 1),
                    scratch.take<int32_t>(2 * count),
                    scratch.take<int32_t>(2 * count),
                    scratch.take<int32_t>(2 * count),
                    slopes};
    sort_into_rows(ends, a);
    for_each(a.entries, [=] __device__(int64_t at) {
        a.column[at] = ends[a.source[at] ^ 1];
        a.source[at] /= 2;
    });
    (p.units ? hop_by_columns : hop)({a, p.z, first ? p.gradient : nullptr, p.width, 1, 1, p.gradient});
}

__device__ inline const float *row_of_end(const gpu_pair_loss &p, int64_t end) {
    return p.z + (int64_t)p.pairs.ends[end] * p.width;
}

static void inner_product_loss(gpu_pair_loss p) {
    Scratch scratch;
    float *slopes = scratch.take<float>(p.pairs.count);
    for_each_team(
        p.pairs.count,
        [=] __device__(int64_t i, int lane) {
            return dot_share(row_of_end(p, 2 * i), row_of_end(p, 2 * i + 1), p.width, lane);
        },
        [=] __device__(int64_t i, int lane, float logit) {
            if (lane == 0)
                slopes[i] = logit;
        });
    take_slopes(p, 0, p.pairs.count, slopes);
    pull_ends(p, 0, p.pairs.count, slopes);
}

static void mlp_batch(gpu_pair_loss p, int64_t first, int count) {
    Scratch scratch;
    int inputs = p.width + 1;
    int64_t product_cells = (int64_t)count * inputs, unit_cells = (int64_t)count * p.units;
    float *products = scratch.take<float>(product_cells), *units = scratch.take<float>(unit_cells);
    float *slopes = scratch.take<float>(count), keep = first ? 1 : 0;
    for_each(product_cells, [=] __device__(int64_t cell) {
        int64_t end = 2 * (first + cell / inputs), k = cell % inputs;
        products[cell] = k < p.width ? row_of_end(p, end)[k] * row_of_end(p, end + 1)[k] : 1;
    });
    multiply({count, p.units, inputs, products, p.hidden, false, false, 0, units});
    for_each(unit_cells, [=] __device__(int64_t cell) { units[cell] = units[cell] < 0 ? 0 : units[cell]; });
    multiply({count, 1, p.units, units, p.output, false, false, 0, slopes});
    take_slopes(p, first, count, slopes);

    multiply({p.units, 1, count, units, slopes, true, false, keep, p.output_gradient});
    for_each(unit_cells, [=] __device__(int64_t cell) {
        units[cell] = units[cell] > 0 ? p.output[cell % p.units] * slopes[cell / p.units] : 0;
    });
    multiply({inputs, p.units, count, products, units, true, false, keep, p.hidden_gradient});
    multiply({count, p.width, p.units, units, p.hidden, false, true, 0, products});
    pull_ends(p, first, count, products);
}

void pair_loss(gpu_pair_loss p) {
    if (!p.units)
        return inner_product_loss(p);
    for (int64_t first = 0; first < p.pairs.count; first += MLP_BATCH)
        mlp_batch(p, first, (int)lesser(p.pairs.count - first, MLP_BATCH));
}

} // namespace gpu
