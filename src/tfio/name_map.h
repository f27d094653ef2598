/* Pairs of old and new tensor names, as users write them. */
#ifndef GAE_TFIO_NAME_MAP_H
#define GAE_TFIO_NAME_MAP_H

#include "base/names.h"

/* A zeroed map is empty. */
struct name_map {
    struct names old;
    const char **new; /* numbered like `old` */
    size_t capacity;
};

/* `source` is a file with a pair on each line (OLD NEW, separated by a tab, "=", "->", "," or spaces; # starts a
 * comment) or a JSON object; or, if there is no such file, one pair OLD=NEW. */
int name_map_add(struct name_map *map, const char *source, struct error *err);
/* NULL if `name` is not mapped. */
const char *name_map_find(const struct name_map *map, const char *name);
void name_map_release(struct name_map *map);

#endif
