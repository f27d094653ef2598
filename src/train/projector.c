#include "train/projector.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/staged.h"

#define TENSORS_NAME "projector_tensors.tsv"
#define METADATA_NAME "projector_metadata.tsv"
enum { DIGITS = 6 };

static size_t point_count(const struct dataset *dataset) {
    return MIN(dataset->ids.count, PROJECTOR_MOST_POINTS);
}

static size_t row_of_point(const struct dataset *dataset, size_t point) {
    return point * dataset->ids.count / point_count(dataset);
}

/* In fixed point, since printf would take longer than a short training run can spare. */
static void append_number(struct buffer *text, long units, int decimals, char end) {
    char digits[64], *at = digits + sizeof digits;
    *--at = end;
    for (long rest = labs(units), place = 0; rest || place <= decimals; rest /= 10, place++) {
        if (place && place == decimals)
            *--at = '.';
        *--at = (char)('0' + rest % 10);
    }
    if (units < 0)
        *--at = '-';
    buffer_append(text, at, (size_t)(digits + sizeof digits - at));
}

static void format_tensors(const struct dataset *dataset, const struct tensor *embeddings, struct buffer *text) {
    size_t width = (size_t)embeddings->shape.dims[1], count = tensor_count(embeddings);
    float largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, fabsf(embeddings->f32[i]));
    int decimals = largest > 0 ? DIGITS - 1 - (int)floorf(log10f(largest)) : 0;
    double scale = pow(10, decimals);
    for (size_t point = 0; point < point_count(dataset); point++) {
        const float *row = embeddings->f32 + row_of_point(dataset, point) * width;
        for (size_t k = 0; k < width; k++) {
            char end = k + 1 < width ? '\t' : '\n';
            if (decimals < 0)
                buffer_printf(text, "%g%c", row[k], end);
            else
                append_number(text, lrint(row[k] * scale), decimals, end);
        }
    }
}

/* The format has no quoting, and skips a blank line. */
static void append_field(struct buffer *text, const char *field) {
    if (!field[strspn(field, " ")])
        buffer_printf(text, "'%s'", field);
    else
        for (const char *c = field; *c; c++) {
            if (*c == '\t' || *c == '\n' || *c == '\r')
                buffer_append_string(text, *c == '\t' ? "\\t" : *c == '\n' ? "\\n" : "\\r");
            else
                buffer_append_char(text, *c);
        }
}

static void append_labels(struct buffer *text, const struct dataset *dataset, size_t row) {
    const struct csr *labels = &dataset->labels;
    for (int64_t at = labels->row_start[row]; at < labels->row_start[row + 1]; at++) {
        buffer_append_string(text, at > labels->row_start[row] ? ", " : "");
        append_field(text, dataset->class_names.items[labels->column[at]]);
    }
}

/* A table of one column must not have a header. */
static void format_metadata(const struct dataset *dataset, struct buffer *text) {
    bool labelled = dataset->class_names.count > 0;
    buffer_append_string(text, labelled ? "id\tlabel\n" : "");
    for (size_t point = 0; point < point_count(dataset); point++) {
        append_field(text, dataset->ids.items[row_of_point(dataset, point)]);
        if (labelled) {
            buffer_append_char(text, '\t');
            append_labels(text, dataset, row_of_point(dataset, point));
        }
        buffer_append_char(text, '\n');
    }
}

static int publish(const char *directory, const char *name, struct buffer *text, struct error *err) {
    char *path = path_join(directory, name, err);
    int rc = path ? staged_update(path, text, err) : -1;
    free(path);
    buffer_release(text);
    return rc;
}

int projector_write(const char *directory, const struct dataset *dataset, const struct tensor *embeddings,
                    struct error *err) {
    struct buffer text = {0};
    format_tensors(dataset, embeddings, &text);
    if (publish(directory, TENSORS_NAME, &text, err) < 0)
        return -1;
    format_metadata(dataset, &text);
    if (publish(directory, METADATA_NAME, &text, err) < 0)
        return -1;
    buffer_printf(&text,
                  "embeddings {\n  tensor_name: \"embeddings\"\n  tensor_shape: %zu\n  tensor_shape: %zu\n"
                  "  tensor_path: \"" TENSORS_NAME "\"\n  metadata_path: \"" METADATA_NAME "\"\n}\n",
                  point_count(dataset), (size_t)embeddings->shape.dims[1]);
    return publish(directory, "projector_config.pbtxt", &text, err);
}
