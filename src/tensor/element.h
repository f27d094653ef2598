/* Single elements of any numeric type, for inspecting values rather than computing with them. */
#ifndef GAE_TENSOR_ELEMENT_H
#define GAE_TENSOR_ELEMENT_H

#include "tensor/dtype.h"

enum element_kind { ELEMENT_BOOL, ELEMENT_INTEGER, ELEMENT_REAL, ELEMENT_COMPLEX };

struct element {
    enum element_kind kind;
    long double real; /* wide enough for every 64-bit integer */
    double imaginary;
    bool is_double; /* a float64 or complex128 */
};

struct element_text {
    char text[32];
};

/* `bytes` need not be aligned. Not for strings. */
struct element element_read(enum dtype dtype, const void *bytes);
/* The shortest text that reads back as exactly `value`, a part of an element like `like`: "0.1", "-3", "nan", "inf". */
struct element_text element_format(long double value, const struct element *like);
/* The common type that holds every value of a rare one, such as float32 for bfloat16; else `dtype` itself. */
enum dtype element_common_dtype(enum dtype dtype);

#endif
