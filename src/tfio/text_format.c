#include "tfio/text_format.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tfio/wire.h"

enum { DEEPEST_NESTING = 100, LONGEST_WORD = 400 };

/* The text ends with a NUL, so looking at `at` is always safe. */
struct parser {
    const char *at, *end;
    char word[LONGEST_WORD + 1];
    struct error *err;
};

static struct parser parser_start(const struct buffer *contents, struct error *err) {
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    const char *text = buffer_text(contents);
    size_t skipped = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return (struct parser){.at = text + skipped, .end = text + contents->size, .err = err};
}

/* The next character that is neither space nor a comment. */
static char peek(struct parser *p) {
    while (isspace((unsigned char)*p->at) || *p->at == '#')
        p->at += *p->at == '#' ? strcspn(p->at, "\n") : 1;
    return *p->at;
}

static bool take(struct parser *p, char wanted) {
    if (peek(p) != wanted)
        return false;
    p->at++;
    return true;
}

static int expected(struct parser *p, const char *what) {
    if (p->at == p->end)
        return error_set(p->err, NULL, "the file ends where %s should follow", what);
    return error_set(p->err, NULL, "%s should stand here", what);
}

/* Put a name or a number into `word`. A name in brackets, which stands for a type, keeps them. */
static int take_word(struct parser *p, const char *what) {
    size_t length = 0;
    if (peek(p) == '[') {
        length = strcspn(p->at, "]\n");
        length = p->at[length] == ']' ? length + 1 : 0;
    } else {
        while (isalnum((unsigned char)p->at[length]) || (p->at[length] && strchr("_.+-", p->at[length])))
            length++;
    }
    if (!length || length > LONGEST_WORD)
        return expected(p, what);
    memcpy(p->word, p->at, length);
    p->word[length] = '\0';
    p->at += length;
    return 0;
}

/* Up to `most` digits in base 8 or 16. Returns -1 if there is none. */
static int take_digits(struct parser *p, int base, int most) {
    int value = 0, count = 0;
    for (; count < most && isxdigit((unsigned char)*p->at); count++, p->at++) {
        int digit = isdigit((unsigned char)*p->at) ? *p->at - '0' : tolower((unsigned char)*p->at) - 'a' + 10;
        if (digit >= base)
            break;
        value = value * base + digit;
    }
    return count ? value : -1;
}

/* The byte that follows a backslash, or -1. */
static int take_escape(struct parser *p) {
    static const char LETTERS[] = "abfnrtv\\?'\"", MEANINGS[] = "\a\b\f\n\r\t\v\\?'\"";
    const char *letter = *p->at ? strchr(LETTERS, *p->at) : NULL;
    if (letter) {
        p->at++;
        return MEANINGS[letter - LETTERS];
    }
    if (*p->at != 'x')
        return take_digits(p, 8, 3);
    p->at++;
    return take_digits(p, 16, 2);
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

/* Strings that follow each other are one. */
static int take_string(struct parser *p, struct buffer *out) {
    if (!is_quote(peek(p)))
        return expected(p, "a string in quotes");
    while (is_quote(peek(p))) {
        for (char quote = *p->at++; *p->at != quote;) {
            if (!*p->at || *p->at == '\n')
                return expected(p, "a closing quote");
            int byte = (unsigned char)*p->at++;
            if (byte == '\\')
                byte = take_escape(p);
            if (byte < 0 || byte > UINT8_MAX)
                return expected(p, "an escape such as \\n or \\377");
            buffer_append_char(out, (char)byte);
        }
        p->at++;
    }
    return 0;
}

static void put_tag(struct buffer *out, const struct text_field *field, enum wire_type type) {
    wire_put_varint(out, (uint64_t)field->number << 3 | type);
}

static bool put_real(const struct text_field *field, const char *word, struct buffer *out) {
    char *end;
    double wide = strtod(word, &end);
    float narrow = (float)wide;
    put_tag(out, field, field->kind == TEXT_FLOAT ? WIRE_32_BITS : WIRE_64_BITS);
    if (field->kind == TEXT_FLOAT)
        buffer_append(out, &narrow, sizeof narrow);
    else
        buffer_append(out, &wide, sizeof wide);
    return end > word && (!*end || text_is_one_of(end, (const char *[]){"f", NULL}));
}

static bool put_integer(const struct text_field *field, const char *word, struct buffer *out) {
    int64_t named;
    put_tag(out, field, WIRE_VARINT);
    if (field->kind == TEXT_BOOL) {
        bool is_true = text_is_one_of(word, (const char *[]){"true", "t", "1", NULL});
        wire_put_varint(out, is_true);
        return is_true || text_is_one_of(word, (const char *[]){"false", "f", "0", NULL});
    }
    if (text_enum_value(field->kind, word, &named)) {
        wire_put_varint(out, (uint64_t)named);
        return true;
    }
    char *end;
    errno = 0;
    wire_put_varint(out, *word == '-' ? (uint64_t)strtoll(word, &end, 0) : strtoull(word, &end, 0));
    return !errno && !*end;
}

static int take_fields(struct parser *p, const struct text_field *message, int depth, struct buffer *out);

/* `message` is NULL for one that is only skipped. */
static int take_message(struct parser *p, const struct text_field *message, int depth, struct buffer *out) {
    bool in_braces = take(p, '{');
    if (!in_braces && !take(p, '<'))
        return expected(p, "'{'");
    if (depth == DEEPEST_NESTING)
        return error_set(p->err, NULL, "messages nest more than %d deep", DEEPEST_NESTING);
    if (take_fields(p, message, depth + 1, out) < 0)
        return -1;
    return take(p, in_braces ? '}' : '>') ? 0 : expected(p, in_braces ? "'}'" : "'>'");
}

static int take_value(struct parser *p, const struct text_field *field, int depth, struct buffer *out) {
    bool ignored = field->kind == TEXT_IGNORED;
    bool is_message = ignored ? peek(p) == '{' || peek(p) == '<' : field->kind == TEXT_MESSAGE;
    if (is_message || (ignored ? is_quote(peek(p)) : field->kind == TEXT_BYTES)) {
        struct buffer inner = {0};
        int rc = is_message ? take_message(p, field->message, depth, &inner) : take_string(p, &inner);
        if (rc == 0 && !ignored) {
            put_tag(out, field, WIRE_LENGTH);
            wire_put_varint(out, inner.size);
            buffer_append(out, buffer_text(&inner), inner.size);
            rc = buffer_check(&inner, p->err);
        }
        buffer_release(&inner);
        return rc;
    }
    if (take_word(p, "a value") < 0)
        return -1;
    bool is_real = field->kind == TEXT_FLOAT || field->kind == TEXT_DOUBLE;
    if (ignored || (is_real ? put_real(field, p->word, out) : put_integer(field, p->word, out)))
        return 0;
    return error_set(p->err, NULL, "'%s' is not a value for the field '%s'", p->word, field->name);
}

/* One value, or a list of them in brackets. */
static int take_values(struct parser *p, const struct text_field *field, int depth, struct buffer *out) {
    if (!take(p, '['))
        return take_value(p, field, depth, out);
    for (bool first = true; !take(p, ']'); first = false) {
        if (!first && !take(p, ','))
            return expected(p, "',' or ']'");
        if (take_value(p, field, depth, out) < 0)
            return -1;
    }
    return 0;
}

static int take_fields(struct parser *p, const struct text_field *message, int depth, struct buffer *out) {
    static const struct text_field SKIPPED = {"", 0, TEXT_IGNORED};
    while (peek(p) && peek(p) != '}' && peek(p) != '>') {
        if (take_word(p, "the name of a field") < 0)
            return -1;
        const struct text_field *field = message ? text_field_find(message, p->word) : NULL;
        bool names_type = p->word[0] == '[';
        if (!field && message && !names_type)
            return error_set(p->err, NULL, "TensorFlow's graphs have no field '%s' in this place", p->word);
        if (field && names_type) { /* an Any that is written out; its first field names the type */
            put_tag(out, message, WIRE_LENGTH);
            wire_put_varint(out, strlen(p->word) - 2);
            buffer_append(out, p->word + 1, strlen(p->word) - 2);
        }
        take(p, ':');
        if (take_values(p, field ? field : &SKIPPED, depth, out) < 0)
            return -1;
        if (!take(p, ','))
            take(p, ';');
    }
    return 0;
}

bool text_format_is(const struct buffer *contents, const struct text_field *message) {
    struct error no_word;
    struct parser p = parser_start(contents, &no_word);
    /* A binary graph can start like text, with a line break and a '#', but soon has a control character. */
    for (const char *at = p.at; at < p.end && at < p.at + LONGEST_WORD; at++)
        if (iscntrl((unsigned char)*at) && !isspace((unsigned char)*at))
            return false;
    return take_word(&p, "") == 0 && text_field_find(message, p.word) && peek(&p) && strchr(":{<", peek(&p));
}

int text_format_convert(struct buffer *contents, const struct text_field *message, const char *path,
                        struct error *err) {
    struct parser p = parser_start(contents, err);
    struct buffer binary = {0};
    int rc = take_fields(&p, message, 0, &binary);
    if (rc == 0 && p.at != p.end)
        rc = expected(&p, "the name of a field");
    if (rc == 0)
        rc = buffer_check(&binary, err);
    if (rc == 0) {
        buffer_release(contents);
        *contents = binary;
        return 0;
    }
    buffer_release(&binary);
    size_t line = 1;
    for (const char *at = buffer_text(contents); at < p.at; at++)
        line += *at == '\n';
    if (!*err->hint)
        error_hint(err, "correct that line, copy the file again, or have TensorFlow save it with as_text=False");
    return error_wrap(err, "'%s' line %zu", path, line);
}
