/* TensorFlow's random numbers: Philox 4x32-10 (Salmon et al., 2011). Element i depends only on the stream and i, so
 * neither threads nor restarts change it. */
#ifndef GAE_KERNELS_PHILOX_H
#define GAE_KERNELS_PHILOX_H

#include "kernels/cpu.h"
#include "tensor/tensor.h"

/* TRUNCATED is a normal one that is drawn again beyond two standard deviations. */
enum distribution { DISTRIBUTION_UNIFORM, DISTRIBUTION_NORMAL, DISTRIBUTION_TRUNCATED, DISTRIBUTION_INTEGER };

struct philox_stream {
    uint64_t key, counter[2]; /* the counter's low half first */
};

struct philox_request {
    enum distribution distribution;
    struct philox_stream stream;
    int64_t least; /* integers are from here to below least + range */
    uint64_t range;
};

/* The stream of a stateless op's seed. */
struct philox_stream philox_scramble(const uint64_t seed[2]);
/* Fill `out`: int32 or int64 for integers, else float32 or float64. */
void philox_draw(const struct cpu *cpu, const struct philox_request *request, struct tensor *out);
/* Elements `first` on of a stream, on the calling thread: as its raw words, or as uniform float32 values. */
void philox_words(const struct kernel_set *kernels, struct philox_stream stream, uint64_t first, size_t count,
                  uint32_t *words);
void philox_units(const struct kernel_set *kernels, struct philox_stream stream, uint64_t first, size_t count,
                  float *units);

#endif
