/* The encoders' threaded kernels: propagation over the graph, scaling rows to a given norm, and encoding degrees. */
#ifndef GAE_KERNELS_PROPAGATION_H
#define GAE_KERNELS_PROPAGATION_H

#include "kernels/cpu.h"

/* Start from T = x, repeat T = keep * x + carry * (a T) `hops` times, and set out = scale * T. */
struct propagation {
    const struct csr *a; /* square */
    const float *x;
    size_t width;
    int hops; /* 1 or more */
    float keep, carry, scale;
    float *out, *spare; /* both shaped like x; one hop needs no `spare` */
};

/* Bytes of scratch that propagation_run needs. */
size_t propagation_scratch(const struct cpu *cpu, const struct csr *a);
void propagation_run(const struct cpu *cpu, const struct propagation *propagation, void *scratch);

/* Write the scaled part of `count` rows, and set the rest of each to its row of `tail`, or to zeros if that is NULL. */
void unit_rows_run(const struct cpu *cpu, const struct unit_rows *rows, size_t count, const float *tail);

/* A thermometer code for a node's degree. The node is in each class whose floor and ceiling enclose its degree: the
 * first class is for a degree of 0, and the others have rising floors and no ceiling. */
enum { DEGREE_CLASSES = 12 };
extern const float DEGREE_CLASS_FLOORS[DEGREE_CLASSES], DEGREE_CLASS_CEILINGS[DEGREE_CLASSES];

static inline void degree_classes_of(float degree, float *classes) {
    for (size_t c = 0; c < DEGREE_CLASSES; c++)
        classes[c] = (float)((degree >= DEGREE_CLASS_FLOORS[c]) & (degree <= DEGREE_CLASS_CEILINGS[c]));
}

/* Fill a row of ones and zeros for each row of `a`, whose degree is the number of non-zeros off the diagonal. */
void degree_classes(const struct cpu *cpu, const struct csr *a, float *classes);

#endif
