/* The one error type. A function that can fail returns -1 (or NULL) and fills the caller's `struct error`. */
#ifndef GAE_BASE_ERROR_H
#define GAE_BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { ERROR_TEXT_SIZE = 4096 };

/* Fixed buffers, so that running out of memory can be reported too. */
struct error {
    char message[ERROR_TEXT_SIZE]; /* file, place and cause */
    char hint[ERROR_TEXT_SIZE];    /* the remedy; may be empty or span lines */
};

void error_record(struct error *err, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);
void error_record_system(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_record_context(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_record_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Lets compilers and analysers see the -1 that the macros below yield. */
static inline int error_failure(void) {
    return -1;
}

/* error_set(err, hint or NULL, format, ...) starts an error. */
#define error_set(...) (error_record(__VA_ARGS__), error_failure())
/* error_system(err, format, ...) starts one from errno, with a hint that suits it. */
#define error_system(...) (error_record_system(__VA_ARGS__), error_failure())
/* error_wrap(err, format, ...) puts "context: " before the message. */
#define error_wrap(...) (error_record_context(__VA_ARGS__), error_failure())
/* error_hint(err, format, ...) adds a line to the hint. */
#define error_hint(...) (error_record_hint(__VA_ARGS__), error_failure())

/* Replace the remedy, for a caller that knows a better one. */
int error_replace_hint(struct error *err, const char *hint);

#endif
