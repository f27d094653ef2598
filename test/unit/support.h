/* What the unit tests share. */
#ifndef GAE_TEST_UNIT_SUPPORT_H
#define GAE_TEST_UNIT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"
#include "base/random.h"
#include "tensor/csr.h"

#define UNUSED __attribute__((unused))

extern struct error err;

/* Fail the test with the error's message. */
_Noreturn void fail_at(const char *file, int line);
#define expect_ok(rc) ((rc) >= 0 ? (void)0 : fail_at(__FILE__, __LINE__))
#define expect_made(pointer) ((pointer) ? (void)0 : fail_at(__FILE__, __LINE__))
void expect_message(const char *part);

/* Within `tolerance`, relative to the largest expected magnitude. */
void expect_close(const float *actual, const float *expected, size_t count, double tolerance);

/* From -scale to scale, in an allocation of exactly that size, so that the sanitizers see an overrun. */
float *random_floats(struct random *random, size_t count, double scale);
/* Some rows are empty. A symmetric one has only ones. */
struct csr random_csr(struct random *random, int32_t rows, int32_t columns, double density, bool symmetric);

#endif
