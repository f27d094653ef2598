#include "sys/ranks.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "sys/mpi/load.h"
#include "sys/workers.h"

/* NULL in a process that runs alone. */
static const struct mpi_api *mpi;
static struct rank_place place = {.count = 1};

int ranks_join(struct error *err) {
    return mpi_start_if_launched(&mpi, &place, err);
}

int ranks_own(void) {
    return place.own;
}

int ranks_count(void) {
    return place.count;
}

int ranks_own_on_host(void) {
    return place.own_on_host;
}

void ranks_sum_floats(float *values, size_t length) {
    if (mpi)
        mpi->sum_floats(values, length);
}

void ranks_sum_doubles(double *values, size_t length) {
    if (mpi)
        mpi->sum_doubles(values, length);
}

void ranks_broadcast_from(int rank, void *bytes, size_t size) {
    if (mpi)
        mpi->broadcast(rank, bytes, size);
}

void ranks_broadcast(void *bytes, size_t size) {
    ranks_broadcast_from(0, bytes, size);
}

/* A number that is equal for ranks that may use the same cores of the same host. */
static double placement_hash(void) {
    char host[256] = "";
    cpu_set_t allowed;
    gethostname(host, sizeof host - 1);
    uint64_t hash = hash_text(host);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (size_t core = 0; core < CPU_SETSIZE; core++)
            hash = hash_combine(hash, CPU_ISSET(core, &allowed) != 0);
    return hash_to_unit(hash);
}

int ranks_fair_threads(struct error *err) {
    int own = place.own, count = place.count;
    double *places = alloc_array(2 * (size_t)count, sizeof *places, err);
    if (!places)
        return -1;
    /* Each rank fills in only its own element, so a sum gathers them all. */
    places[own] = placement_hash();
    ranks_sum_doubles(places, (size_t)count);
    int sharers = 1;
    for (int rank = 0; rank < count; rank++)
        sharers += rank != own && places[rank] == places[own];
    int fewest = workers_core_share(sharers);
    double *shares = places + count;
    shares[own] = fewest;
    ranks_sum_doubles(shares, (size_t)count);
    for (int rank = 0; rank < count; rank++)
        fewest = MIN(fewest, (int)shares[rank]);
    free(places);
    return fewest;
}

void ranks_leave(bool failed) {
    if (mpi && failed)
        mpi->abort_job();
    else if (mpi)
        mpi->finish();
    mpi = NULL;
}
