/* Files that people mistake for TensorFlow's. */
#ifndef GAE_TFIO_FOREIGN_H
#define GAE_TFIO_FOREIGN_H

#include "base/error.h"

/* If `path` is empty or recognisably something else, set `err` to say what it is and return -1. Else return 0. */
int foreign_file_check(const char *path, struct error *err);

#endif
