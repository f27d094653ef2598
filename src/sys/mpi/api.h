/* All that an MPI plug-in offers its host. Each family of MPI has a binary interface of its own, so plugin.c is
 * compiled once for each, into the library libgae-FAMILY.so. sys/ranks.h says what the exchanges do. */
#ifndef GAE_SYS_MPI_API_H
#define GAE_SYS_MPI_API_H

#include <stdbool.h>
#include <stddef.h>

#define PLUGIN_API_SYMBOL "gae_mpi_api"

enum { PLUGIN_API_VERSION = 2 }; /* rises with every change to these types */

struct rank_place {
    int own, count, own_on_host;
};

struct mpi_api {
    int version;
    bool (*start)(struct rank_place *place);
    void (*sum_floats)(float *values, size_t length);
    void (*sum_doubles)(double *values, size_t length);
    void (*broadcast)(int rank, void *bytes, size_t size);
    void (*finish)(void);
    void (*abort_job)(void);
};

#endif
