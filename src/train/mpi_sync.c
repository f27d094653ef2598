#include "train/mpi_sync.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/notice.h"
#include "base/random.h"
#include "base/text.h"
#include "sys/ranks.h"

/* Whether a kernel has summed its result over the ranks. */
static bool divided;

/* What a rank was asked to do. Rank 0 broadcasts its own. */
struct job {
    struct run_record record;
    int64_t threads;
    uint64_t directory_hash;
    bool resumed;
};

static const char *job_difference(const struct job *ours, const struct job *root) {
    if (!text_equal(ours->record.model.hex, root->record.model.hex))
        return "another model";
    return ours->directory_hash != root->directory_hash ? "another --dir" : NULL;
}

/* `root` came as plain bytes, so on the other ranks its list of frozen weights has a count but no valid address. */
static int take_root_record(struct trainer *t, const struct run_record *root) {
    struct weight_list *frozen = &t->record.tuning.frozen;
    if (ranks_own() > 0) {
        run_record_release(&t->record);
        t->record = *root;
        if (!(frozen->numbers = alloc_array(frozen->count, sizeof *frozen->numbers, t->err)))
            return -1;
    }
    if (frozen->count)
        ranks_broadcast(frozen->numbers, frozen->count * sizeof *frozen->numbers);
    return 0;
}

int mpi_report_difference(const struct trainer *t, const char *difference) {
    error_set(t->err, "the ranks of one mpirun train one run: give all the same command and files",
              "rank %d has %s than rank 0", ranks_own(), difference);
    return error_hint(t->err, "if they are meant as separate runs, give each --no-mpi");
}

int mpi_agree_on_job(struct trainer *t, bool ready, int64_t *threads) {
    struct job ours = {
        .record = t->record,
        .threads = *threads,
        .directory_hash = hash_text(t->request->directory),
        .resumed = t->resumed,
    };
    struct job root = ours;
    if (!ready && ranks_own() == 0)
        return -1;
    /* Another rank that failed waits here first, so that a fault which all share is reported once, by rank 0. */
    ranks_broadcast(&root, sizeof root);
    if (!ready)
        return -1;
    if (ranks_count() == 1)
        return 0;
    const char *difference = job_difference(&ours, &root);
    if (difference)
        return mpi_report_difference(t, difference);
    int fair = ranks_fair_threads(t->err);
    if (fair < 0 || take_root_record(t, &root.record) < 0)
        return -1;
    t->resumed = root.resumed;
    *threads = root.threads ? root.threads : MIN(fair, CPU_MOST_THREADS);
    return 0;
}

static void sum_over_ranks(float *values, size_t count, double *total) {
    divided = true;
    ranks_sum_floats(values, count);
    ranks_sum_doubles(total, 1);
}

void mpi_divide_kernels(struct trainer *t) {
    struct cpu *cpu = &trainer_step_session(t)->cpu;
    if (ranks_count() == 1)
        return;
    if (!t->record.batching.parts) {
        cpu->rank = ranks_own();
        cpu->ranks = ranks_count();
        cpu->sum_over_ranks = sum_over_ranks;
    }
    char root_kernels[sizeof t->record.kernels] = "";
    snprintf(root_kernels, sizeof root_kernels, "%s", cpu->kernels->name);
    ranks_broadcast(root_kernels, sizeof root_kernels);
    if (!text_equal(root_kernels, cpu->kernels->name))
        notice_warning("rank %d has %s kernels and rank 0 has %s, so their weights will drift apart in the last "
                       "digits; set GAE_SIMD to one that all can run",
                       ranks_own(), cpu->kernels->name, root_kernels);
}

void mpi_broadcast_variables(struct trainer *t) {
    ranks_broadcast(&t->record.step, sizeof t->record.step);
    for (size_t i = 0; i < t->model.variable_count; i++) {
        struct tensor *value = &t->session.variables[t->model.variables[i].node];
        ranks_broadcast(value->data, tensor_bytes(value));
    }
    for (size_t w = 0; w < t->tuning.anchor_count; w++) {
        struct tensor *anchor = &t->tuning.anchors[w].values, *strength = &t->tuning.anchors[w].strengths;
        if (anchor->data) {
            ranks_broadcast(anchor->data, tensor_bytes(anchor));
            ranks_broadcast(strength->data, tensor_bytes(strength));
        }
    }
}

bool mpi_any_rank_stops(bool stop) {
    double stopping = stop;
    ranks_sum_doubles(&stopping, 1);
    return stopping > 0;
}

void mpi_warn_if_undivided(void) {
    if (ranks_count() > 1 && !divided)
        notice_warning("this model's loss is not divided among ranks: each repeats the same work, and one would do");
}
