/* NumPy's .npz: a zip archive with one .npy member for each array. */
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#include "base/memory.h"
#include "base/text.h"
#include "ckpt/exchange.h"
#include "tensor/npy.h"
#include "tfio/foreign.h"

#define SUFFIX ".npy"
#define DAMAGED_HINT "copy the file again, or save it again with numpy.savez"
enum { FIXED_TIME = 946771200, MOST_DEFLATE_RATIO = 1100 };

static bool npz_holds(enum dtype dtype) {
    return npy_descr(dtype) || dtype == DTYPE_STRING;
}

static bool npz_recognises(const char *head) {
    return memcmp(head, "PK\x03\x04", 4) == 0;
}

/* libzip asks for a member's bytes only while it closes the archive, so one tensor is in memory at a time. */
struct member {
    struct export *export;
    size_t index, sent;
    struct flat_array array;
    struct buffer header;
    struct error *err;
};

static int open_member(struct member *m) {
    char strings[32];
    if (export_load(m->export, m->index, &m->array, m->err) < 0)
        return -1;
    snprintf(strings, sizeof strings, "|S%zu", m->array.item_size);
    npy_append_header(&m->header, m->array.dtype == DTYPE_STRING ? strings : npy_descr(m->array.dtype),
                      &m->array.shape);
    m->sent = 0;
    return buffer_check(&m->header, m->err);
}

static zip_int64_t send_member(struct member *m, void *out, size_t room) {
    bool in_header = m->sent < m->header.size;
    size_t at = in_header ? m->sent : m->sent - m->header.size;
    size_t size = MIN(room, (in_header ? m->header.size : tensor_bytes(&m->array.bytes)) - at);
    memcpy(out, (in_header ? m->header.data : (char *)m->array.bytes.data) + at, size);
    m->sent += size;
    return (zip_int64_t)size;
}

static zip_int64_t serve_member(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command) {
    struct member *m = context;
    switch (command) {
    case ZIP_SOURCE_OPEN:
        return open_member(m);
    case ZIP_SOURCE_READ:
        return send_member(m, data, size);
    case ZIP_SOURCE_CLOSE:
    case ZIP_SOURCE_FREE:
        tensor_release(&m->array.bytes);
        buffer_release(&m->header);
        return 0;
    case ZIP_SOURCE_STAT:
        zip_stat_init(data);
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        memcpy(data, (int[]){ZIP_ER_READ, 0}, 2 * sizeof(int));
        return 2 * sizeof(int);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
    default:
        return -1;
    }
}

static bool add_member(zip_t *archive, struct member *m) {
    char *name = alloc_format(m->err, "%s" SUFFIX, m->export->selection.tensors[m->index]->name);
    zip_source_t *source = name ? zip_source_function(archive, serve_member, m) : NULL;
    zip_int64_t number = source ? zip_file_add(archive, name, source, ZIP_FL_ENC_UTF_8) : -1;
    free(name);
    if (number < 0)
        zip_source_free(source);
    return number >= 0 && zip_set_file_compression(archive, (zip_uint64_t)number, ZIP_CM_STORE, 0) == 0 &&
           zip_file_set_mtime(archive, (zip_uint64_t)number, FIXED_TIME, 0) == 0;
}

static int npz_write(struct export *export, const char *path, struct error *err) {
    struct staged_file file = {0};
    struct member *members = alloc_array(export->selection.count, sizeof *members, err);
    int rc = members ? staged_open(&file, path, err) : -1;
    zip_t *archive = rc == 0 ? zip_open(file.temp_path, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
    bool sound = archive != NULL;
    for (size_t i = 0; sound && i < export->selection.count; i++) {
        members[i] = (struct member){export, i, .err = err};
        sound = add_member(archive, &members[i]);
    }
    if (sound && zip_close(archive) == 0) {
        rc = staged_reopen(&file, err) < 0 ? -1 : staged_commit(&file, err);
    } else if (rc == 0) {
        rc = *err->message ? -1
                           : error_set(err, "check the free space and the permissions", "cannot write '%s': %s", path,
                                       archive ? zip_strerror(archive) : "libzip cannot open it");
        if (archive)
            zip_discard(archive);
    }
    staged_release(&file);
    free(members);
    return rc;
}

static int read_exactly(zip_file_t *member, void *bytes, size_t size, struct error *err) {
    if (zip_fread(member, bytes, size) == (zip_int64_t)size)
        return 0;
    return error_set(err, DAMAGED_HINT, "it is truncated or corrupt");
}

static int read_header(zip_file_t *member, struct npy_header *header, size_t *size, struct error *err) {
    char text[NPY_LONGEST_HEADER + 1] = "";
    if (read_exactly(member, text, NPY_PREAMBLE_SIZE, err) < 0)
        return -1;
    if (!(*size = npy_header_size(text)))
        return error_set(err, DAMAGED_HINT, "it is not a NumPy array");
    if (read_exactly(member, text + NPY_PREAMBLE_SIZE, *size - NPY_PREAMBLE_SIZE, err) < 0)
        return -1;
    const char *dictionary = memchr(text + NPY_PREAMBLE_SIZE - 2, '{', *size - NPY_PREAMBLE_SIZE + 2);
    return npy_parse_header(dictionary ? dictionary : "", header, err);
}

static void swap_bytes(const struct npy_header *header, struct flat_array *array) {
    bool is_complex = header->dtype == DTYPE_COMPLEX64 || header->dtype == DTYPE_COMPLEX128;
    size_t unit = header->is_unicode ? 4 : header->dtype == DTYPE_STRING ? 1 : header->item_size / (is_complex ? 2 : 1);
    char *bytes = array->bytes.data;
    for (size_t start = 0, total = tensor_bytes(&array->bytes); start < total; start += unit) {
        for (size_t low = start, high = start + unit - 1; low < high; low++, high--) {
            char kept = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = kept;
        }
    }
}

/* Rewrite element by element: into row-major order, and from UTF-32 to UTF-8, which is never longer. */
static int rearrange(const struct npy_header *header, struct flat_array *array, struct error *err) {
    struct tensor out = {0};
    size_t size = array->item_size, count = shape_count(&array->shape);
    if (tensor_resize(&out, DTYPE_UINT8, array->bytes.shape, err) < 0)
        return -1;
    iconv_t converter = iconv_open("UTF-8", "UTF-32LE");
    bool opened = (intptr_t)converter != -1, sound = opened;
    memset(out.data, 0, count * size);
    for (size_t to = 0; sound && to < count; to++) {
        size_t from = header->column_major ? 0 : to, in_left = size, out_left = size;
        for (size_t rest = to, axis = header->column_major ? (size_t)array->shape.rank : 0; axis-- > 0;) {
            from = from * (size_t)array->shape.dims[axis] + rest % (size_t)array->shape.dims[axis];
            rest /= (size_t)array->shape.dims[axis];
        }
        char *source = (char *)array->bytes.data + from * size, *target = (char *)out.data + to * size;
        if (header->is_unicode)
            sound = iconv(converter, &source, &in_left, &target, &out_left) != (size_t)-1;
        else
            memcpy(target, source, size);
    }
    if (opened)
        iconv_close(converter);
    tensor_release(&array->bytes);
    array->bytes = out;
    return sound ? 0 : error_set(err, DAMAGED_HINT, "its strings are not valid Unicode");
}

static int read_array(zip_file_t *member, const zip_stat_t *facts, struct flat_array *array, struct error *err) {
    struct npy_header header;
    size_t header_size;
    if (read_header(member, &header, &header_size, err) < 0)
        return -1;
    size_t count = shape_count(&header.shape), left = facts->size - MIN(header_size, facts->size);
    *array = (struct flat_array){header.dtype, header.shape, header.item_size};
    if (left % header.item_size || left / header.item_size != count)
        return error_set(err, DAMAGED_HINT, "its size does not match its shape %s", shape_format(&header.shape).text);
    if (tensor_resize(&array->bytes, DTYPE_UINT8, SHAPE_VECTOR(left), err) < 0 ||
        read_exactly(member, array->bytes.data, left, err) < 0)
        return -1;
    if (zip_fread(member, &(char){0}, 1) != 0) /* libzip checks the CRC at the end */
        return error_set(err, DAMAGED_HINT, "it fails its checksum");
    if (header.big_endian)
        swap_bytes(&header, array);
    return header.column_major || header.is_unicode ? rearrange(&header, array, err) : 0;
}

static int read_member(zip_t *archive, zip_uint64_t number, const struct input_file *file,
                       struct checkpoint_writer *writer, struct error *err) {
    zip_stat_t facts;
    struct flat_array array = {0};
    if (zip_stat_index(archive, number, 0, &facts) < 0 || facts.size / MOST_DEFLATE_RATIO > file->size)
        return error_set(err, DAMAGED_HINT, "'%s' is corrupt: a member claims an impossible size", file->path);
    if (!text_ends_with(facts.name, SUFFIX)) {
        error_set(err, DAMAGED_HINT, "'%s' has the member '%s', which is not a NumPy array", file->path, facts.name);
        if (number == 0)
            foreign_file_check(file->path, err);
        return -1;
    }
    zip_file_t *member = zip_fopen_index(archive, number, 0);
    char *name = alloc_format(err, "%.*s", (int)(strlen(facts.name) - strlen(SUFFIX)), facts.name);
    int rc = !name    ? -1
             : member ? read_array(member, &facts, &array, err)
                      : error_set(err, DAMAGED_HINT, "%s", zip_strerror(archive));
    if (rc < 0)
        error_wrap(err, "'%s', member '%s'", file->path, facts.name);
    else
        rc = import_flat(writer, name, &array, err);
    if (member)
        zip_fclose(member);
    tensor_release(&array.bytes);
    free(name);
    return rc;
}

static int npz_read(const char *path, struct checkpoint_writer *writer, struct error *err) {
    struct input_file file;
    if (input_open(&file, path, err) < 0)
        return -1;
    zip_t *archive = zip_open(path, ZIP_RDONLY, NULL);
    int rc = archive ? 0 : error_set(err, DAMAGED_HINT, "'%s' is a truncated or corrupt zip archive", path);
    for (zip_int64_t number = 0; rc == 0 && number < zip_get_num_entries(archive, 0); number++)
        rc = read_member(archive, (zip_uint64_t)number, &file, writer, err);
    if (archive)
        zip_discard(archive);
    input_close(&file);
    return rc;
}

const struct exchange_format npz_format = {"npz", {".npz"}, npz_holds, npz_recognises, npz_write, npz_read};
