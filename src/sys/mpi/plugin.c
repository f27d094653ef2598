/* The only source that sees mpi.h. MPI's default error handler ends the job, so the exchanges have no status. */
#include <mpi.h>

#include "sys/mpi/api.h"

/* MPI counts in an int. */
enum { MOST_PER_CALL = 1 << 28 };

static int next_count(size_t left) {
    return left < MOST_PER_CALL ? (int)left : MOST_PER_CALL;
}

static bool start(struct rank_place *place) {
    int provided;
    MPI_Comm host;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS)
        return false;
    MPI_Comm_rank(MPI_COMM_WORLD, &place->own);
    MPI_Comm_size(MPI_COMM_WORLD, &place->count);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place->own, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &place->own_on_host);
    MPI_Comm_free(&host);
    return true;
}

static void sum(char *values, size_t length, size_t size, MPI_Datatype type) {
    for (size_t done = 0; done < length; done += MOST_PER_CALL)
        MPI_Allreduce(MPI_IN_PLACE, values + done * size, next_count(length - done), type, MPI_SUM, MPI_COMM_WORLD);
}

static void sum_floats(float *values, size_t length) {
    sum((char *)values, length, sizeof *values, MPI_FLOAT);
}

static void sum_doubles(double *values, size_t length) {
    sum((char *)values, length, sizeof *values, MPI_DOUBLE);
}

static void broadcast(int rank, void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += MOST_PER_CALL)
        MPI_Bcast((char *)bytes + done, next_count(size - done), MPI_BYTE, rank, MPI_COMM_WORLD);
}

static void finish(void) {
    MPI_Finalize();
}

static void abort_job(void) {
    MPI_Abort(MPI_COMM_WORLD, 1);
}

const struct mpi_api gae_mpi_api = {
    .version = PLUGIN_API_VERSION,
    .start = start,
    .sum_floats = sum_floats,
    .sum_doubles = sum_doubles,
    .broadcast = broadcast,
    .finish = finish,
    .abort_job = abort_job,
};
