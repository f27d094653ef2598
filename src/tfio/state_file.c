#include "tfio/state_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/staged.h"
#include "base/text.h"
#include "tfio/foreign.h"

#define LATEST_FIELD "model_checkpoint_path"
#define KEPT_FIELD "all_model_checkpoint_paths"
#define REPAIR_HINT "name the checkpoint itself instead of its directory, or repair or delete the state file"
enum { LARGEST_STATE_FILE = 64 << 20 };

static const char *skip_blanks(const char *at) {
    for (at += strspn(at, " \t\r\n,;"); *at == '#'; at += strspn(at, " \t\r\n,;"))
        at += strcspn(at, "\n");
    return at;
}

static const char *take_digits(const char *at, int most, int base, struct buffer *out) {
    char digits[4] = "";
    size_t length = strnlen(at, (size_t)most);
    memcpy(digits, at, length);
    length = strspn(digits, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    digits[length] = '\0';
    buffer_append_char(out, (char)strtol(digits, NULL, base));
    return at + length;
}

/* `at` is just past a backslash. An unknown escape stays as typed, as in a Windows path edited by hand. */
static const char *take_escape(const char *at, struct buffer *out) {
    static const char LETTERS[] = "abfnrtv\\'\"?", BYTES[] = "\a\b\f\n\r\t\v\\'\"?";
    const char *letter = *at ? strchr(LETTERS, *at) : NULL;
    if (*at >= '0' && *at <= '7')
        return take_digits(at, 3, 8, out);
    if (*at == 'x' && isxdigit((unsigned char)at[1]))
        return take_digits(at + 1, 2, 16, out);
    buffer_append(out, letter ? &BYTES[letter - LETTERS] : "\\", 1);
    return at + (letter != NULL);
}

/* One or more adjacent strings, or a bare number. Returns NULL if malformed. */
static const char *take_value(const char *at, struct buffer *value) {
    if (*at != '"' && *at != '\'') {
        size_t length = strspn(at, "0123456789.eE+-");
        return length ? at + length : NULL;
    }
    for (; *at == '"' || *at == '\''; at = skip_blanks(at + 1)) {
        for (char quote = *at++; *at != quote;) {
            if (!*at || *at == '\n')
                return NULL;
            if (*at == '\\')
                at = take_escape(at + 1, value);
            else
                buffer_append_char(value, *at++);
        }
    }
    return at;
}

static bool is_field(const char *at, size_t length, const char *field) {
    return length == strlen(field) && text_starts_with(at, field);
}

static int parse(const char *path, const char *text, struct state_file *state, struct error *err) {
    const char *at = skip_blanks(text + (text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0));
    while (*at) {
        size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        const char *colon = skip_blanks(at + length);
        struct buffer value = {0};
        const char *end = length && *colon == ':' ? take_value(skip_blanks(colon + 1), &value) : NULL;
        int rc = buffer_check(&value, err);
        if (!end) {
            size_t line = 1;
            for (const char *c = text; c < at; c++)
                line += *c == '\n';
            rc = error_set(err, REPAIR_HINT, "'%s' line %zu: expected field: \"value\"", path, line);
        } else if (is_field(at, length, LATEST_FIELD)) {
            buffer_truncate(&state->latest, 0);
            buffer_append_string(&state->latest, buffer_text(&value));
        } else if (is_field(at, length, KEPT_FIELD) && names_add(&state->kept, buffer_text(&value), err) < 0) {
            rc = -1;
        }
        buffer_release(&value);
        if (rc < 0)
            return -1;
        at = skip_blanks(end);
    }
    if (buffer_check(&state->latest, err) < 0)
        return -1;
    return state->latest.size ? 0 : error_set(err, REPAIR_HINT, "'%s' names no checkpoint", path);
}

int state_file_read(const char *path, struct state_file *state, struct error *err) {
    struct buffer text = {0};
    *state = (struct state_file){0};
    int rc = file_read(path, LARGEST_STATE_FILE, &text, err);
    if (rc == 0)
        rc = parse(path, buffer_text(&text), state, err);
    if (rc < 0 && text.size)
        foreign_file_check(path, err);
    buffer_release(&text);
    return rc;
}

static void put_field(struct buffer *out, const char *field, const char *value) {
    buffer_append_string(out, field);
    buffer_append_string(out, ": \"");
    for (const unsigned char *c = (const unsigned char *)value; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            buffer_printf(out, "\\%03o", *c);
        else
            buffer_append_char(out, (char)*c);
    }
    buffer_append_string(out, "\"\n");
}

int state_file_write(const char *directory, const char *const *kept, size_t count, struct error *err) {
    struct buffer text = {0};
    put_field(&text, LATEST_FIELD, kept[count - 1]);
    for (size_t i = 0; i < count; i++)
        put_field(&text, KEPT_FIELD, kept[i]);
    char *path = path_join(directory, STATE_FILE_NAME, err);
    int rc = path ? staged_update(path, &text, err) : -1;
    free(path);
    buffer_release(&text);
    return rc;
}

void state_file_release(struct state_file *state) {
    buffer_release(&state->latest);
    names_release(&state->kept);
}
