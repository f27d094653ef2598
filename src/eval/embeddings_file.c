#include "eval/embeddings_file.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "dataset/h5.h"
#include "tensor/npy.h"

enum { FORMAT_VERSION = 1, FLUSH_BYTES = 1 << 20 };

static bool has_suffix(const char *path, const char *one, const char *other) {
    const char *dot = strrchr(path, '.');
    return dot && text_is_one_of(dot, (const char *[]){one, other, NULL});
}

int embeddings_check_path(const char *path, struct error *err) {
    if (has_suffix(path, ".h5", ".hdf5") || has_suffix(path, ".npy", NULL) || has_suffix(path, ".csv", ".tsv"))
        return 0;
    return error_set(err, "end its name in .h5, .npy, .csv or .tsv", "cannot tell the format for '%s'", path);
}

static int write_h5(const char *path, const struct names *ids, const struct tensor *embeddings, struct error *err) {
    struct h5_file file;
    h5_create(&file, path, err);
    h5_write_attribute(&file, "/", "format_version",
                       tensor_view(DTYPE_INT64, SHAPE_SCALAR, &(int64_t){FORMAT_VERSION}));
    h5_write(&file, "/embeddings", tensor_borrow(embeddings));
    h5_write_names(&file, "/nodes/id", ids);
    return h5_commit(&file);
}

/* A spreadsheet would run an id such as =1+1 even in quotes; the apostrophe keeps it text. */
static void append_id(struct buffer *text, const char *id, char delimiter) {
    double number;
    bool is_formula = strchr("=+-@\t\r", *id) && !(isdigit((unsigned char)id[1]) && text_to_real(id, &number));
    bool quoted = strchr(id, delimiter) || strpbrk(id, "\"\n\r") || *id == ' ' || *id == '#' || text_ends_with(id, " ");
    buffer_printf(text, "%s%s", quoted ? "\"" : "", is_formula ? "'" : "");
    for (const char *c = id; *c; c++)
        buffer_append(text, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
    buffer_append_string(text, quoted ? "\"" : "");
}

static int write_table(struct staged_file *file, const struct names *ids, const struct tensor *embeddings,
                       char delimiter, struct buffer *text, struct error *err) {
    size_t width = (size_t)embeddings->shape.dims[1];
    buffer_append_string(text, "id");
    for (size_t k = 0; k < width; k++)
        buffer_printf(text, "%cz%zu", delimiter, k);
    buffer_append_char(text, '\n');
    for (size_t row = 0; row < ids->count; row++) {
        append_id(text, ids->items[row], delimiter);
        for (size_t k = 0; k < width; k++)
            buffer_printf(text, "%c%.9g", delimiter, embeddings->f32[row * width + k]);
        buffer_append_char(text, '\n');
        if (staged_drain(file, text, FLUSH_BYTES, err) < 0)
            return -1;
    }
    return staged_drain(file, text, 0, err);
}

int embeddings_write(const char *path, const struct names *ids, const struct tensor *embeddings, struct error *err) {
    if (has_suffix(path, ".h5", ".hdf5"))
        return write_h5(path, ids, embeddings, err);
    struct staged_file file;
    struct buffer text = {0};
    int rc = staged_open(&file, path, err);
    if (rc == 0 && has_suffix(path, ".npy", NULL)) {
        npy_append_header(&text, npy_descr(DTYPE_FLOAT32), &embeddings->shape);
        rc = staged_drain(&file, &text, 0, err) < 0
                 ? -1
                 : staged_write(&file, embeddings->data, tensor_bytes(embeddings), err);
    } else if (rc == 0) {
        rc = write_table(&file, ids, embeddings, has_suffix(path, ".tsv", NULL) ? '\t' : ',', &text, err);
    }
    if (rc == 0)
        rc = staged_commit(&file, err);
    staged_release(&file);
    buffer_release(&text);
    return rc;
}
