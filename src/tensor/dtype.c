#include "tensor/dtype.h"

#include "base/error.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read and written in the machine's byte order");

enum { REFERENCE_OFFSET = 100 };

static const struct {
    const char *name;
    size_t size;
} DTYPES[] = {
    [DTYPE_INVALID] = {"invalid", 0},
    [DTYPE_FLOAT32] = {"float32", 4},
    [DTYPE_FLOAT64] = {"float64", 8},
    [DTYPE_INT32] = {"int32", 4},
    [DTYPE_UINT8] = {"uint8", 1},
    [DTYPE_INT16] = {"int16", 2},
    [DTYPE_INT8] = {"int8", 1},
    [DTYPE_STRING] = {"string", sizeof(struct bytes)},
    [DTYPE_COMPLEX64] = {"complex64", 8},
    [DTYPE_INT64] = {"int64", 8},
    [DTYPE_BOOL] = {"bool", 1},
    [DTYPE_QINT8] = {"qint8", 1},
    [DTYPE_QUINT8] = {"quint8", 1},
    [DTYPE_QINT32] = {"qint32", 4},
    [DTYPE_BFLOAT16] = {"bfloat16", 2},
    [DTYPE_QINT16] = {"qint16", 2},
    [DTYPE_QUINT16] = {"quint16", 2},
    [DTYPE_UINT16] = {"uint16", 2},
    [DTYPE_COMPLEX128] = {"complex128", 16},
    [DTYPE_FLOAT16] = {"float16", 2},
    [DTYPE_RESOURCE] = {"resource", 0},
    [DTYPE_VARIANT] = {"variant", 0},
    [DTYPE_UINT32] = {"uint32", 4},
    [DTYPE_UINT64] = {"uint64", 8},
    [DTYPE_FLOAT8_E5M2] = {"float8_e5m2", 1},
    [DTYPE_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1},
    [DTYPE_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 1},
    [DTYPE_FLOAT8_E4M3B11FNUZ] = {"float8_e4m3b11fnuz", 1},
    [DTYPE_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 1},
    [DTYPE_INT4] = {"int4", 1},
    [DTYPE_UINT4] = {"uint4", 1},
};

enum dtype dtype_from_number(int64_t number) {
    if (number > REFERENCE_OFFSET)
        number -= REFERENCE_OFFSET;
    return number > 0 && number < (int64_t)COUNT_OF(DTYPES) ? (enum dtype)number : DTYPE_INVALID;
}

const char *dtype_name(enum dtype dtype) {
    return DTYPES[dtype].name;
}

size_t dtype_size(enum dtype dtype) {
    return DTYPES[dtype].size;
}
