/* The fuzz targets, which libFuzzer (main.c) and the replay in test/unit/test_fuzz_cases.c share. Both run from the
 * repository's root. A target aborts when a parser breaks a promise. */
#ifndef GAE_TEST_FUZZ_FUZZ_H
#define GAE_TEST_FUZZ_FUZZ_H

#include "base/buffer.h"
#include "tensor/dtype.h"

/* An input is one or more parts, such as the files of a set, with this between them. */
#define FUZZ_SEPARATOR "\n~~~~\n"
#define FUZZ_FIXTURES "test/fixtures/"
enum { FUZZ_MOST_PARTS = 256, FUZZ_LONGEST_INPUT = 48 * 1024 };

struct fuzz_parts {
    struct bytes items[FUZZ_MOST_PARTS]; /* empty beyond `count` */
    size_t count;
};

struct fuzz_target {
    const char *name;
    /* Returns whether the parser took the input. */
    bool (*run)(struct bytes input);
    /* Seeds among the fixtures, beside those in seeds/NAME/: a pattern with braces, and how a match becomes an input
     * (NULL: as it is). */
    const char *fixtures;
    void (*convert)(const char *path, struct buffer *input);
    bool is_protobuf; /* its parts are messages */
};

/* Each list ends with a target that has no name. */
extern const struct fuzz_target FUZZ_CHECKPOINT_TARGETS[], FUZZ_GRAPH_TARGETS[], FUZZ_DATASET_TARGETS[];
/* All of them by number; NULL past the last. */
const struct fuzz_target *fuzz_target_at(size_t number);

typedef void fuzz_visitor(const struct fuzz_target *target, const char *path, struct bytes input, void *context);
void fuzz_visit_seeds(const struct fuzz_target *target, fuzz_visitor *visit, void *context);
/* The inputs in cases/NAME/, each of which once broke a parser. */
void fuzz_visit_cases(const struct fuzz_target *target, fuzz_visitor *visit, void *context);

/* For the targets. */

extern struct error fuzz_error;

_Noreturn void fuzz_fail(const char *promise, const char *file, int line);
#define REQUIRE(promise) ((promise) ? (void)0 : fuzz_fail(#promise, __FILE__, __LINE__))
/* Whether `rc` is a success. A refusal must name its file, give a remedy, and not be for lack of memory. */
bool fuzz_accepted(int rc);

void fuzz_split(struct bytes input, struct fuzz_parts *parts);
struct bytes fuzz_bytes(const struct buffer *buffer);
void fuzz_append_file(const char *path, struct buffer *out);
/* A scratch folder that lasts until the process ends. */
const char *fuzz_folder(void);
/* The path of a file in it, which stays valid. */
const char *fuzz_path(const char *name);
const char *fuzz_write(const char *name, struct bytes contents);

#endif
