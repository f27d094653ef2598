/* show: values, or their statistics. Text and JSON are both streamed, since a tensor can be larger than memory. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "ckpt/commands.h"
#include "tensor/element.h"

struct printer {
    const struct stored_tensor *stored;
    bool json;
    size_t printed;
    bool in_string; /* its length has come, and its bytes are next */
};

/* JSON has no NaN or infinity, so there they are strings. */
static void print_number(long double value, const struct element *like, bool json) {
    printf(json && !isfinite(value) ? "\"%s\"" : "%s", element_format(value, like).text);
}

static void print_element(struct element value, bool json) {
    if (value.kind != ELEMENT_COMPLEX) {
        print_number(value.real, &value, json);
        return;
    }
    fputs(json ? "[" : "(", stdout);
    print_number(value.real, &value, json);
    fputs(json ? ", " : signbit(value.imaginary) && !isnan(value.imaginary) ? "" : "+", stdout);
    print_number(value.imaginary, &value, json);
    fputs(json ? "]" : "j)", stdout);
}

static void print_string(const char *bytes, size_t size, bool json) {
    bool is_utf8 = text_is_utf8(bytes, size), as_hex = json && !is_utf8;
    fputs(as_hex ? "{\"hex\": \"" : "\"", stdout);
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)bytes[i];
        bool hidden = c < ' ' || c == 0x7F || (c > 0x7F && !is_utf8);
        printf(as_hex ? "%02x" : hidden ? (json ? "\\u%04x" : "\\x%02x") : c == '"' || c == '\\' ? "\\%c" : "%c", c);
    }
    fputs(as_hex ? "\"}" : "\"", stdout);
}

/* How many innermost axes start anew at element `index`. */
static int axes_starting(const struct shape *shape, size_t index) {
    int count = 0;
    for (; count < shape->rank && index % (size_t)shape->dims[shape->rank - 1 - count] == 0; count++)
        index /= (size_t)shape->dims[shape->rank - 1 - count];
    return count;
}

static void repeat(char c, int count) {
    while (count-- > 0)
        putchar(c);
}

static void print_separator(struct printer *printer) {
    const struct shape *shape = &printer->stored->shape;
    int axes = axes_starting(shape, printer->printed);
    if (printer->printed++) {
        repeat(']', axes);
        fputs(axes ? ",\n" : ", ", stdout);
        repeat(' ', axes ? shape->rank - axes : 0);
    }
    repeat('[', axes);
}

static int print_run(void *context, const void *bytes, size_t size, struct error *err) {
    struct printer *printer = context;
    enum dtype dtype = printer->stored->dtype;
    if (dtype == DTYPE_STRING && !(printer->in_string = !printer->in_string)) {
        print_separator(printer);
        print_string(bytes, size, printer->json);
    }
    for (size_t at = 0; dtype != DTYPE_STRING && at < size; at += dtype_size(dtype)) {
        print_separator(printer);
        print_element(element_read(dtype, (const char *)bytes + at), printer->json);
    }
    return ferror(stdout) ? error_system(err, "cannot write to standard output") : 0;
}

static int print_values(struct checkpoint *checkpoint, const struct stored_tensor *stored, bool json,
                        struct error *err) {
    struct printer printer = {stored, json};
    fputs(json ? ", \"values\": " : "\n", stdout);
    if (!dtype_size(stored->dtype) || !shape_count(&stored->shape)) {
        fputs(dtype_size(stored->dtype) ? "[]" : json ? "null" : "(only TensorFlow can read these)", stdout);
        return 0;
    }
    int rc = checkpoint_scan(checkpoint, stored, print_run, &printer, err);
    repeat(']', stored->shape.rank);
    return rc;
}

struct statistics {
    enum dtype dtype;
    struct element like;
    long double least, most, sum; /* of the finite values; of the magnitudes, if complex */
    uint64_t finite, nans, infinities;
};

static int gather_run(void *context, const void *bytes, size_t size, struct error *err) {
    struct statistics *s = context;
    (void)err;
    for (size_t at = 0; at < size; at += dtype_size(s->dtype)) {
        s->like = element_read(s->dtype, (const char *)bytes + at);
        long double value = s->like.kind == ELEMENT_COMPLEX ? hypotl(s->like.real, s->like.imaginary) : s->like.real;
        s->nans += isnan(value) != 0;
        s->infinities += isinf(value) != 0;
        if (!isfinite(value))
            continue;
        s->least = s->finite ? MIN(s->least, value) : value;
        s->most = s->finite ? MAX(s->most, value) : value;
        s->sum += value;
        s->finite++;
    }
    return 0;
}

static int print_statistics(struct checkpoint *checkpoint, const struct stored_tensor *stored, bool json,
                            struct error *err) {
    static const struct element DOUBLE = {ELEMENT_REAL, .is_double = true};
    static const char *const NAMES[] = {"min", "max", "mean"};
    struct statistics s = {.dtype = stored->dtype};
    if (stored->dtype == DTYPE_STRING || !dtype_size(stored->dtype))
        return 0;
    if (checkpoint_scan(checkpoint, stored, gather_run, &s, err) < 0)
        return -1;
    long double values[] = {s.least, s.most, s.sum / (long double)MAX(s.finite, 1)};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        printf(json ? ", \"%s\": " : "  %s ", NAMES[i]);
        if (s.finite)
            print_number(values[i], i == 2 || s.like.kind == ELEMENT_COMPLEX ? &DOUBLE : &s.like, json);
        else
            fputs(json ? "null" : "-", stdout);
    }
    printf(json ? ", \"nan\": %" PRIu64 ", \"inf\": %" PRIu64 : "  nan %" PRIu64 "  inf %" PRIu64, s.nans,
           s.infinities);
    return 0;
}

static int print_json_string(const char *text, struct error *err) {
    json_t *value = json_from_bytes(text);
    if (!value)
        return error_out_of_memory(err);
    json_dumpf(value, stdout, JSON_ENCODE_ANY);
    json_decref(value);
    return 0;
}

static int print_tensor(const struct ckpt_request *request, struct checkpoint *checkpoint,
                        const struct stored_tensor *stored, struct error *err) {
    if ((request->json ? print_json_string(stored->name, err) : print_name(stored->name)) < 0)
        return -1;
    printf(request->json ? ": {\"dtype\": \"%s\", \"shape\": %s" : "  %s  %s", dtype_name(stored->dtype),
           shape_format(&stored->shape).text);
    int rc = (request->stats ? print_statistics : print_values)(checkpoint, stored, request->json, err);
    fputs(request->json ? "}" : "\n", stdout);
    return rc;
}

int ckpt_show(const struct ckpt_request *request, struct error *err) {
    struct selection selection;
    int rc = selection_open(&selection, request->checkpoint, &request->patterns, err);
    /* Damage shows only at a tensor's end, and no wrong value may be printed before that. */
    for (size_t i = 0; rc == 0 && i < selection.count; i++)
        rc = checkpoint_verify(&selection.checkpoint, selection.tensors[i], err);
    if (rc == 0 && request->json) {
        fputs("{\"prefix\": ", stdout);
        rc = print_json_string(selection.checkpoint.prefix, err);
        fputs(", \"tensors\": {", stdout);
    }
    for (size_t i = 0; rc == 0 && i < selection.count; i++) {
        fputs(request->json ? (i ? ",\n" : "\n") : i && !request->stats ? "\n" : "", stdout);
        rc = print_tensor(request, &selection.checkpoint, selection.tensors[i], err);
    }
    if (rc == 0 && request->json)
        puts("\n}}");
    selection_close(&selection);
    return rc;
}
