/* An embedding as points in the plane, coloured by class. The same embedding always gives the same picture. */
#ifndef GAE_MODEL_PICTURE_H
#define GAE_MODEL_PICTURE_H

#include "base/buffer.h"
#include "tensor/csr.h"
#include "tensor/tensor.h"

enum { PICTURE_MOST_POINTS = 4000, PICTURE_COLOURS = 20 };

enum picture_method {
    PICTURE_PCA,  /* the first two principal components: milliseconds, for use during training */
    PICTURE_TSNE, /* keeps neighbours together, and so shows clusters: a few tenths of a second */
};

/* A zeroed picture is safe to release. */
struct picture {
    size_t count;
    int32_t *rows; /* of the embedding, in a shuffled order that depends on their number alone */
    float *x, *y;  /* from 0 to 1 */
};

/* Lay out a sample of at most PICTURE_MOST_POINTS rows of a finite float32 matrix. Release after a failure too. */
int picture_lay_out(struct picture *picture, const struct tensor *embeddings, enum picture_method method,
                    struct error *err);
void picture_release(struct picture *picture);

/* The first class of `row` in `labels` (rows x classes; may be NULL or empty), or -1. */
int32_t picture_class(const struct csr *labels, int32_t row);
/* 0xRRGGBB; grey for -1. They repeat after PICTURE_COLOURS classes. */
uint32_t picture_colour(int32_t class_number);
/* Append a PNG file, `side` pixels square. */
int picture_png(const struct picture *picture, const struct csr *labels, int side, struct buffer *png,
                struct error *err);

#endif
