#include "dataset/readers/text_file.h"

#include <iconv.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/notice.h"
#include "base/text.h"

#define FORMATS_HINT "readable formats: delimited text, MatrixMarket, Planetoid ind.* files and MATLAB .mat"
enum { INFLATE_STEP = 1 << 20, GZIP_WINDOW = 15 + 16 };

static bool starts_with(const struct buffer *contents, const char *start, size_t size) {
    return contents->size >= size && memcmp(contents->data, start, size) == 0;
}

static void replace_contents(struct text_file *text, struct buffer *contents) {
    buffer_release(&text->contents);
    text->contents = *contents;
}

static int gunzip(struct text_file *text, struct error *err) {
    struct buffer plain = {0};
    z_stream stream = {.next_in = (Bytef *)text->contents.data};
    const Bytef *end = stream.next_in + text->contents.size;
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK && plain.size <= LARGEST_INPUT &&
           (stream.next_out = (Bytef *)buffer_extend(&plain, INFLATE_STEP))) {
        stream.avail_in = (uInt)MIN(end - stream.next_in, INFLATE_STEP);
        stream.avail_out = INFLATE_STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        buffer_truncate(&plain, plain.size - stream.avail_out);
        if (status == Z_STREAM_END && stream.next_in < end && *stream.next_in) /* another member follows */
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    replace_contents(text, &plain);
    if (buffer_check(&plain, err) < 0)
        return -1;
    if (plain.size > LARGEST_INPUT)
        return error_set(err, "use a part of the data", "'%s' inflates to more than the limit of 16 GiB", text->path);
    if (status != Z_STREAM_END)
        return error_set(err, "copy or download the file again", "'%s' is %s: gzip data fails after %zu bytes of text",
                         text->path, status == Z_BUF_ERROR ? "truncated" : "corrupt", plain.size);
    return 0;
}

static int convert(struct text_file *text, const char *encoding, struct error *err) {
    struct buffer converted = {0};
    char *in = text->contents.data;
    size_t in_left = text->contents.size, out_left = 3 * in_left;
    char *out = buffer_extend(&converted, out_left);
    iconv_t converter = iconv_open("UTF-8", encoding);
    bool opened = (intptr_t)converter != -1;
    bool whole = opened && out && iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    size_t stopped_at = text->contents.size - in_left;
    if (opened)
        iconv_close(converter);
    buffer_truncate(&converted, converted.size - out_left);
    replace_contents(text, &converted);
    if (buffer_check(&converted, err) < 0)
        return -1;
    return whole ? 0
                 : error_set(err, "save the file as UTF-8", "'%s' is neither UTF-8 nor %s: see byte %zu", text->path,
                             encoding, stopped_at);
}

static const char *wide_encoding(const struct buffer *contents) {
    const char *b = contents->data;
    if (starts_with(contents, "\xFF\xFE", 2) || (contents->size >= 4 && b[0] && !b[1] && b[2] && !b[3]))
        return "UTF-16LE";
    if (starts_with(contents, "\xFE\xFF", 2) || (contents->size >= 4 && !b[0] && b[1] && !b[2] && b[3]))
        return "UTF-16BE";
    return NULL;
}

static int refuse_other_formats(const struct text_file *text, struct error *err) {
    static const struct {
        const char *start, *what;
    } KINDS[] = {
        {"PK\x03\x04", "a zip archive, such as .npz or .xlsx"},
        {"\x93NUMPY", "a NumPy array"},
        {"\x89HDF", "an HDF5 file"},
        {"<?xml", "XML"},
        {"<!DOCTYPE", "a web page"},
        {"<graphml", "GraphML"},
        {"{\"", "JSON"},
        {"{\n", "JSON"},
        {"[[", "JSON"},
        {"graph [", "GML"},
        {"graph\n[", "GML"},
        {"Creator \"", "GML"},
    };
    if (text_starts_with(buffer_text(&text->contents), "version https://git-lfs"))
        return error_set(err, "run 'git lfs pull' in its repository", "'%s' is a Git LFS pointer, not the data",
                         text->path);
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (text_starts_with(buffer_text(&text->contents), KINDS[i].start))
            return error_set(err, FORMATS_HINT, "'%s' is %s, which cannot be read here", text->path, KINDS[i].what);
    size_t length = strlen(buffer_text(&text->contents));
    if (length < text->contents.size)
        return error_set(err, FORMATS_HINT, "'%s' is corrupt or not text: byte %zu is NUL", text->path, length);
    return 0;
}

/* Drop a byte order mark and DOS's end-of-file mark, and turn \r\n and \r into \n. */
static void normalise(struct buffer *contents) {
    char *out = contents->data;
    const char *in = out + (starts_with(contents, "\xEF\xBB\xBF", 3) ? 3 : 0), *end = out + contents->size;
    if (in < end && end[-1] == '\x1A')
        end--;
    for (; in < end; in++)
        if (*in != '\r' || in[1] != '\n')
            *out++ = (char)(*in == '\r' ? '\n' : *in);
    buffer_truncate(contents, (size_t)(out - contents->data));
}

int text_file_read(struct text_file *text, const char *path, struct error *err) {
    *text = (struct text_file){.path = path};
    if (file_read(path, LARGEST_INPUT, &text->contents, err) < 0 ||
        (starts_with(&text->contents, "\x1F\x8B", 2) && gunzip(text, err) < 0))
        return -1;
    const char *wide = wide_encoding(&text->contents);
    if ((wide && convert(text, wide, err) < 0) || refuse_other_formats(text, err) < 0)
        return -1;
    if (!text_is_utf8(text->contents.data, text->contents.size)) {
        if (convert(text, "WINDOWS-1252", err) < 0)
            return -1;
        notice_warning("'%s' is not UTF-8; reading it as Windows-1252", path);
    }
    normalise(&text->contents);
    if (strspn(buffer_text(&text->contents), " \t\n") == text->contents.size)
        return error_set(err, "check that the file was saved or copied whole", "'%s' is empty", path);
    return 0;
}

void text_file_release(struct text_file *text) {
    buffer_release(&text->contents);
}
