/* One step of propagation. It spends its time waiting for rows from memory, so it prefetches them well ahead. */
#include "base/memory.h"
#include "kernels/simd/loops.h"

enum { MOST_VECTORS = 8, FLOATS_AHEAD = 640, ROWS_AHEAD = 4 };
/* More floats than the last-level cache holds. */
enum { UNCACHED_FLOATS = 1 << 23, LINE_BYTES = 64 };

/* Local copies of what the loops need, which the compiler knows that no store to `out` can change. */
struct walk {
    struct hop hop;
    const int32_t *column;
    const float *value;
    int64_t begin, end; /* the row's entries */
    int64_t last;       /* of all the rows that this call has */
    bool streams;
};

/* `vectors` registers from column `k` on, held across all of the row's entries. */
INLINE void sum_strip(const struct walk *w, size_t row, size_t k, size_t vectors) {
    const int64_t ahead = MIN(FLOATS_AHEAD / (int64_t)(vectors * LANES), 32);
    const float *x = w->hop.x.values + k, *start = w->hop.start.values;
    vec sums[MOST_VECTORS] = {0};
    for (int64_t at = w->begin; at < w->end; at++) {
        const float *source = x + (size_t)w->column[at] * w->hop.x.stride;
        vec scale = vec_splat(w->value[at]);
        vec_prefetch(x + (size_t)w->column[MIN(at + ahead, w->last)] * w->hop.x.stride, vectors * LANES);
        UNROLL for (size_t v = 0; v < vectors; v++) {
            sums[v] = vec_fma(scale, vec_load(source + v * LANES), sums[v]);
        }
    }
    float *out = w->hop.out + row * w->hop.out_stride + k;
    if (start) {
        start += row * w->hop.start.stride + k;
        vec_prefetch(start + ROWS_AHEAD * w->hop.start.stride, vectors * LANES);
    }
    if (!w->streams)
        vec_prefetch(out + ROWS_AHEAD * w->hop.out_stride, vectors * LANES);
    UNROLL for (size_t v = 0; v < vectors; v++) {
        vec kept = start ? w->hop.keep * vec_load(start + v * LANES) : vec_splat(0);
        vec result = vec_fma(vec_splat(w->hop.carry), sums[v], kept);
        if (w->streams)
            vec_stream(out + v * LANES, result);
        else
            vec_store(out + v * LANES, result);
    }
}

/* The same for the last columns, fewer than a register has. */
INLINE void sum_remainder(const struct walk *w, size_t row, size_t k) {
    const struct hop *hop = &w->hop;
    size_t count = hop->width - k;
    vec sum = vec_splat(0), kept = sum;
    for (int64_t at = w->begin; at < w->end; at++)
        sum = vec_fma(vec_splat(w->value[at]),
                      vec_load_first(hop->x.values + (size_t)w->column[at] * hop->x.stride + k, count), sum);
    if (hop->start.values)
        kept = hop->keep * vec_load_first(hop->start.values + row * hop->start.stride + k, count);
    vec_store_first(hop->out + row * hop->out_stride + k, vec_fma(vec_splat(hop->carry), sum, kept), count);
}

INLINE void hop_at_width(const struct hop *hop, int32_t begin, int32_t end, size_t width) {
    const int64_t *row_start = hop->a->row_start;
    struct walk w = {.hop = *hop, .column = hop->a->column, .value = hop->a->value, .last = row_start[end] - 1};
    w.streams = (size_t)hop->a->rows * width > UNCACHED_FLOATS &&
                ((uintptr_t)hop->out | hop->out_stride * sizeof(float) | width * sizeof(float)) % LINE_BYTES == 0;
    for (size_t row = (size_t)begin; row < (size_t)end; row++) {
        size_t k = 0;
        w.begin = row_start[row];
        w.end = row_start[row + 1];
        UNROLL for (size_t vectors = MOST_VECTORS; vectors > 0; vectors /= 2) {
            for (; k + vectors * LANES <= width; k += vectors * LANES)
                sum_strip(&w, row, k, vectors);
        }
        if (k < width)
            sum_remainder(&w, row, k);
    }
    vec_end_streams();
}

/* The common widths get a copy each, in which the compiler resolves the branches on the width. They would be much of
 * the cost of a short row. */
void ISA(hop_rows)(const struct hop *hop, int32_t begin, int32_t end) {
    if (hop->width == 32)
        hop_at_width(hop, begin, end, 32);
    else if (hop->width == 64)
        hop_at_width(hop, begin, end, 64);
    else
        hop_at_width(hop, begin, end, hop->width);
}
