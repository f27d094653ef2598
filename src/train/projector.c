#include "train/projector.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/staged.h"

#define TENSORS_NAME "projector_tensors.tsv"
#define METADATA_NAME "projector_metadata.tsv"
enum { DIGITS = 5, LONGEST_SUFFIX = 8, LONGEST_NUMBER = 1 + DIGITS + LONGEST_SUFFIX };

static size_t row_of_point(const struct dataset *dataset, size_t point, size_t points) {
    return point * dataset->ids.count / points;
}

/* Numbers are a sign, DIGITS digits and one exponent for all, as in -01234e-4: printf would take longer than a short
 * training run can spare. The arithmetic has no branches, which random signs and lengths would defeat. */
static char *put_digits(char *at, double scaled) {
    unsigned rest = (unsigned)(fabs(scaled) + 0.5);
    *at = '-';
    at += scaled < 0;
#pragma GCC unroll 8
    for (int place = DIGITS; place-- > 0; rest /= 10)
        at[place] = (char)('0' + rest % 10);
    return at + DIGITS;
}

static void format_tensors(const struct dataset *dataset, const struct tensor *embeddings, size_t points,
                           struct buffer *text) {
    size_t width = (size_t)embeddings->shape.dims[1], count = tensor_count(embeddings);
    float largest = FLT_MIN;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, fabsf(embeddings->f32[i]));
    int exponent = (int)floor(log10(largest * 1.001)) + 1 - DIGITS; /* with room for rounding up */
    char suffix[LONGEST_SUFFIX] = "";
    int suffix_length = snprintf(suffix, sizeof suffix, "e%d\t", exponent);
    double scale = pow(10, -exponent);
    char *at = buffer_extend(text, points * width * LONGEST_NUMBER);
    if (!at)
        return;
    for (size_t point = 0; point < points; point++) {
        const float *row = embeddings->f32 + row_of_point(dataset, point, points) * width;
        for (size_t k = 0; k < width; k++) {
            at = put_digits(at, row[k] * scale);
            memcpy(at, suffix, sizeof suffix);
            at += suffix_length;
        }
        at[-1] = '\n';
    }
    buffer_truncate(text, (size_t)(at - text->data));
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
static void format_metadata(const struct dataset *dataset, size_t points, struct buffer *text) {
    bool labelled = dataset->class_names.count > 0;
    buffer_append_string(text, labelled ? "id\tlabel\n" : "");
    for (size_t point = 0; point < points; point++) {
        append_field(text, dataset->ids.items[row_of_point(dataset, point, points)]);
        if (labelled) {
            buffer_append_char(text, '\t');
            append_labels(text, dataset, row_of_point(dataset, point, points));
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
    size_t width = (size_t)embeddings->shape.dims[1];
    size_t points = MIN(dataset->ids.count, MIN(PROJECTOR_MOST_POINTS, PROJECTOR_MOST_VALUES / width));
    format_tensors(dataset, embeddings, points, &text);
    if (publish(directory, TENSORS_NAME, &text, err) < 0)
        return -1;
    format_metadata(dataset, points, &text);
    if (publish(directory, METADATA_NAME, &text, err) < 0)
        return -1;
    buffer_printf(&text,
                  "embeddings {\n  tensor_name: \"embeddings\"\n  tensor_shape: %zu\n  tensor_shape: %zu\n"
                  "  tensor_path: \"" TENSORS_NAME "\"\n  metadata_path: \"" METADATA_NAME "\"\n}\n",
                  points, width);
    return publish(directory, "projector_config.pbtxt", &text, err);
}
