/* Small string predicates and strict number parsing. */
#ifndef GAE_BASE_TEXT_H
#define GAE_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *start);
bool text_ends_with(const char *text, const char *end);
/* Whether `text` is one of the NULL-terminated `words`, in any case. */
bool text_is_one_of(const char *text, const char *const *words);
bool text_is_utf8(const char *bytes, size_t size);
/* Byte order, except that runs of digits compare by value: "n2" comes before "n10". */
int text_compare_naturally(const char *a, const char *b);
/* "" for one, else "s". */
const char *text_plural(size_t count);
/* Print to stdout so that control characters cannot drive the terminal or break a line. Returns the bytes printed. */
int text_print_safely(const char *text);

/* Each takes the whole string, in decimal, or fails. */
bool text_to_integer(const char *text, int64_t *value);
/* Also reads "nan" and "inf", so that the caller can refuse them by name. */
bool text_to_real(const char *text, double *value);

#endif
