/* Choosing among names: by a user's pattern, or by likeness to a name that was not found. */
#ifndef GAE_BASE_MATCH_H
#define GAE_BASE_MATCH_H

#include "base/names.h"

#define PATTERN_HELP "a pattern is a whole name, else a part of one, or a shell wildcard such as '*/weights'"

/* Set `chosen[i]` for each name that `pattern` matches, leave the others, and return how many matched. */
size_t match_pattern(const char *pattern, const struct names *names, bool *chosen);

/* How unlike two names are: the edit distance, but a scope put before one of them counts as a single edit. */
size_t match_distance(const char *a, const char *b);
/* Append up to `most` of `names`, nearest to `wanted` first, as "'a', 'b'". */
void match_describe_nearest(const char *wanted, const struct names *names, size_t most, struct buffer *out);

#endif
