/* Element types, numbered as in TensorFlow's DataType. */
#ifndef GAE_TENSOR_DTYPE_H
#define GAE_TENSOR_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum dtype {
    DTYPE_INVALID = 0,
    DTYPE_FLOAT32 = 1,
    DTYPE_FLOAT64 = 2,
    DTYPE_INT32 = 3,
    DTYPE_UINT8 = 4,
    DTYPE_INT16 = 5,
    DTYPE_INT8 = 6,
    DTYPE_STRING = 7,
    DTYPE_COMPLEX64 = 8,
    DTYPE_INT64 = 9,
    DTYPE_BOOL = 10,
    DTYPE_QINT8 = 11,
    DTYPE_QUINT8 = 12,
    DTYPE_QINT32 = 13,
    DTYPE_BFLOAT16 = 14,
    DTYPE_QINT16 = 15,
    DTYPE_QUINT16 = 16,
    DTYPE_UINT16 = 17,
    DTYPE_COMPLEX128 = 18,
    DTYPE_FLOAT16 = 19,
    DTYPE_RESOURCE = 20,
    DTYPE_VARIANT = 21,
    DTYPE_UINT32 = 22,
    DTYPE_UINT64 = 23,
    DTYPE_FLOAT8_E5M2 = 24,
    DTYPE_FLOAT8_E4M3FN = 25,
    DTYPE_FLOAT8_E4M3FNUZ = 26,
    DTYPE_FLOAT8_E4M3B11FNUZ = 27,
    DTYPE_FLOAT8_E5M2FNUZ = 28,
    DTYPE_INT4 = 29,
    DTYPE_UINT4 = 30,
};

/* The element of a string tensor; any bytes. */
struct bytes {
    const char *data;
    size_t size;
};

/* The type for a number from a file, where 100 more marks a reference; DTYPE_INVALID if there is none. */
enum dtype dtype_from_number(int64_t number);
/* TensorFlow's Python name, such as "float32". */
const char *dtype_name(enum dtype dtype);
/* Bytes per element in memory; 0 for a type whose values we cannot hold. */
size_t dtype_size(enum dtype dtype);

#endif
