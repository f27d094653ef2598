#include "kernels/strips.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/spill.h"
#include "kernels/products.h"

/* While the strips take their turns, `out` is laid out in tiles. Each block of TILE_ROWS rows keeps its place, but
 * holds its part of the first strip, then that of the second, and so on. A strip is then a few long runs of the file.
 */
enum { TILE_ROWS = 1 << 14, STRIP_COPIES = 3 };
enum tile_move { INTO_TILES, TAKE_STRIP, PUT_STRIP, OUT_OF_TILES };

struct strip_job {
    const struct kernel_set *kernels;
    const struct propagation *p;
    size_t strip, tile_rows;
    enum tile_move move;
    size_t first;  /* column of the present strip */
    float *values; /* that strip; or for OUT_OF_TILES, a block for each part */
    struct hop hop;
};

static void copy_columns(size_t rows, size_t columns, const float *from, size_t from_stride, float *to,
                         size_t to_stride) {
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * to_stride, from + row * from_stride, columns * sizeof *to);
}

static void move_block(const struct strip_job *job, size_t row, size_t rows, int part) {
    size_t width = job->p->width, columns = MIN(job->strip, width - job->first);
    float *block = job->p->out + row * width;
    if (job->move == TAKE_STRIP) {
        memcpy(job->values + row * columns, block + rows * job->first, rows * columns * sizeof *block);
    } else if (job->move == PUT_STRIP) {
        memcpy(block + rows * job->first, job->values + row * columns, rows * columns * sizeof *block);
    } else if (job->move == INTO_TILES) {
        for (size_t first = 0; first < width; first += columns) {
            columns = MIN(job->strip, width - first);
            copy_columns(rows, columns, job->p->x + row * width + first, width, block + rows * first, columns);
        }
    } else {
        float *tiles = memcpy(job->values + (size_t)part * job->tile_rows * width, block, rows * width * sizeof *block);
        for (size_t first = 0; first < width; first += columns) {
            columns = MIN(job->strip, width - first);
            copy_columns(rows, columns, tiles + rows * first, columns, block + first, width);
        }
    }
}

static void move_part(void *context, int part, int parts) {
    const struct strip_job *job = context;
    size_t rows = (size_t)job->p->a->rows;
    for (size_t row = (size_t)part * job->tile_rows; row < rows; row += (size_t)parts * job->tile_rows)
        move_block(job, row, MIN(job->tile_rows, rows - row), part);
}

static void move_tiles(struct strip_job *job, int parts, enum tile_move move, float *values) {
    job->move = move;
    job->values = values;
    cpu_run(parts, move_part, job);
}

static void hop_strip_part(void *context, int part, int parts) {
    const struct strip_job *job = context;
    const struct csr *a = job->hop.a;
    job->kernels->hop_rows(&job->hop, sparse_part_start(a, part, parts), sparse_part_start(a, part + 1, parts));
}

static size_t room_floats(const struct propagation *p, size_t strip) {
    return STRIP_COPIES * (size_t)p->a->rows * strip + p->width;
}

/* The widest strip whose room is at most `bytes`, or else the narrowest. */
static size_t strip_within(const struct propagation *p, double bytes) {
    enum { WIDEST = 64, NARROWEST = 2 };
    size_t strip = WIDEST;
    while (strip > NARROWEST && (double)(room_floats(p, MIN(strip, p->width)) * sizeof(float)) > bytes)
        strip /= 2;
    return MIN(strip, p->width);
}

static void propagate(const struct cpu *cpu, const struct propagation *p, size_t strip, float *room) {
    size_t rows = (size_t)p->a->rows, room_rows = room_floats(p, strip) / p->width;
    int parts = (int)MIN((size_t)cpu_parts(cpu, (csr_entries(p->a) + rows) * strip), room_rows);
    struct strip_job job = {cpu->kernels, p, strip, MIN(TILE_ROWS, room_rows / (size_t)parts)};
    move_tiles(&job, parts, INTO_TILES, NULL);
    for (; job.first < p->width; job.first += strip) {
        size_t width = MIN(strip, p->width - job.first);
        struct strip x = {room, width};
        move_tiles(&job, parts, TAKE_STRIP, room);
        job.hop = (struct hop){
            .a = p->a, .x = x, .start = p->keep != 0 ? x : (struct strip){0}, .out_stride = width, .width = width};
        for (int left = p->hops - 1; left >= 0; left--) {
            job.hop.out = room + (size_t)(1 + left % 2) * rows * strip;
            job.hop.keep = left ? p->keep : p->keep * p->scale;
            job.hop.carry = left ? p->carry : p->carry * p->scale;
            cpu_run(parts, hop_strip_part, &job);
            job.hop.x.values = job.hop.out;
        }
        move_tiles(&job, parts, PUT_STRIP, job.hop.out);
    }
    move_tiles(&job, parts, OUT_OF_TILES, room);
}

int propagation_run_in_strips(const struct cpu *cpu, const struct propagation *p, struct error *err) {
    size_t strip = strip_within(p, spill_room());
    float *room = alloc_huge_array(room_floats(p, strip), sizeof *room, err);
    if (!room)
        return -1;
    propagate(cpu, p, strip, room);
    free(room);
    return 0;
}
