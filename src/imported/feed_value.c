#include "imported/feed_value.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "io/file_kind.h"
#include "tensor/element.h"

/* The bits of a signed or an unsigned 64-bit integer; 0 for a value that neither can hold. */
static int64_t integer_bits(long double real) {
    if (real >= 0 && real < 0x1p64L)
        return (int64_t)(uint64_t)real;
    return real >= -0x1p63L && real < 0 ? (int64_t)real : 0;
}

/* Store the element, and read it back to see whether the type could hold it. */
static int convert_element(struct element from, struct tensor *target, size_t at, struct error *err) {
    if (tensor_is_real(target))
        tensor_set_real(target, at, (double)from.real);
    else
        tensor_set_integer(target, at, integer_bits(from.real));
    long double kept = element_read(target->dtype, target->u8 + at * dtype_size(target->dtype)).real;
    if (tensor_is_real(target) ? isfinite(kept) || !isfinite(from.real) : kept == from.real)
        return 0;
    return error_set(err, "check that this is the value meant for that feed", "element %zu is %s, which %s cannot hold",
                     at + 1, element_format(from.real, &from).text, dtype_name(target->dtype));
}

static int convert(struct tensor *value, enum dtype dtype, struct error *err) {
    struct tensor source = *value;
    size_t count = tensor_count(value);
    if (dtype == value->dtype)
        return 0;
    *value = (struct tensor){0};
    int rc = tensor_resize(value, dtype, source.shape, err);
    if (rc == 0 && count &&
        (source.dtype == DTYPE_STRING || !tensor_is_number(value) ||
         element_read(source.dtype, source.data).kind == ELEMENT_COMPLEX))
        rc = error_set(err, "give values of that type", "it takes %s, not %s", dtype_name(dtype),
                       source.dtype == DTYPE_STRING ? "text" : dtype_name(source.dtype));
    for (size_t i = 0; rc == 0 && i < count; i++)
        rc = convert_element(element_read(source.dtype, source.u8 + i * dtype_size(source.dtype)), value, i, err);
    tensor_release(&source);
    return rc;
}

/* An empty list says nothing of its inner axes. */
static void shape_empty_value(struct tensor *value, const struct shape *declared) {
    if (!shape_equal(&value->shape, &SHAPE_VECTOR(0)) || declared->rank < 2)
        return;
    struct shape shape = *declared;
    shape.dims[0] = 0;
    if (shape_is_valid(&shape))
        value->shape = shape;
}

static int read_file(const struct feed_source *source, struct tensor *value) {
    enum file_kind kind;
    char first;
    if (path_is_directory(source->path))
        return error_set(source->err, "name a .npy, .npz, .csv, .json or HDF5 file", "'%s' is a directory",
                         source->path);
    if (file_kind_of_head(source->path, &kind, source->err) < 0)
        return -1;
    if (kind == FILE_NPY)
        return feed_read_npy(source, value);
    if (kind == FILE_ZIP)
        return feed_read_npz(source, value);
    if (kind == FILE_HDF5)
        return feed_read_hdf5(source, value);
    if (file_read_head(source->path, &first, sizeof first, source->err) < 0)
        return -1;
    bool is_json = first == '[' || first == '{' || path_has_extension(source->path, ".json", NULL) ||
                   text_ends_with(source->path, ".json.gz");
    return is_json ? feed_read_json(source, value) : feed_read_table(source, value);
}

char *feed_value_path(const char *text, struct error *err) {
    char *path = alloc_string(text, err);
    while (path && !path_exists(path) && strchr(path, ':'))
        *strrchr(path, ':') = '\0';
    return path;
}

/* Where the graph does not say, reals become float32, as in TensorFlow. */
static int fit_to_type(struct tensor *value, const struct feed_type *type, struct error *err) {
    shape_empty_value(value, &type->shape);
    if (type->dtype)
        return convert(value, type->dtype, err);
    return value->dtype == DTYPE_FLOAT64 ? convert(value, DTYPE_FLOAT32, err) : 0;
}

int feed_value_read(const char *text, const struct feed_type *type, struct arena *strings, struct tensor *value,
                    struct error *err) {
    struct feed_source source = {.type = type, .strings = strings, .err = err};
    *value = (struct tensor){0};
    if (text[0] != '@') {
        if (feed_read_literal(&source, text, value) < 0)
            return -1;
        return fit_to_type(value, type, err);
    }
    char *path = feed_value_path(text + 1, err);
    if (!path)
        return -1;
    const char *rest = text + 1 + strlen(path);
    source.path = path;
    source.part = *rest ? rest + 1 : NULL;
    int rc = read_file(&source, value);
    if (rc == 0 && fit_to_type(value, type, err) < 0)
        rc = error_wrap(err, "'%s'", path);
    free(path);
    return rc;
}
