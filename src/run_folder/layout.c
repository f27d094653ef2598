#include "run_folder/layout.h"

#include <fnmatch.h>

#include "base/path.h"
#include "model/run_record.h"
#include "tfio/shared_graph.h"
#include "tfio/state_file.h"

const struct layout_file LAYOUT_FILES[] = {
    {"embeddings.h5", STAGE_EVALUATE, EVIDENCE_EVALUATION},
    {"metrics.json", STAGE_EVALUATE, EVIDENCE_SCORES},
    {"report.html", STAGE_EVALUATE, EVIDENCE_REPORT},
    {"predictions.csv", STAGE_PREDICT, EVIDENCE_NONE},
    {"restored/metrics.json", STAGE_BASELINES, EVIDENCE_SCORES},
    {"scratch/metrics.json", STAGE_BASELINES, EVIDENCE_SCORES},
    {"model.meta", STAGE_BUILD, EVIDENCE_MODEL},
    {"dataset.h5", STAGE_LOAD, EVIDENCE_DIGEST},
    {0},
};

#define ANY_STEP "model.ckpt-+([0-9])"

static const char *const OF_RESTORING[] = {STATE_FILE_NAME, SHARED_GRAPH_NAME, "restore.json", ANCHOR_FILE, NULL};
static const char *const OF_TRAINING[] = {STATE_FILE_NAME,
                                          SHARED_GRAPH_NAME,
                                          "restore.json",
                                          LAYOUT_TRAINING_LOG,
                                          "projector_config.pbtxt",
                                          "projector_tensors.tsv",
                                          "projector_metadata.tsv",
                                          ANCHOR_FILE,
                                          NULL};
static const char *const OF_RESAVING[] = {STATE_FILE_NAME, ANCHOR_FILE, NULL};
static const char *const NONE[] = {NULL};

const struct layout_checkpoints LAYOUT_CHECKPOINTS[] = {
    {"final", STAGE_RESAVE, "model.ckpt", OF_RESAVING},
    {"checkpoints/resume", STAGE_TRAIN, ANY_STEP, NONE},
    {"checkpoints", STAGE_TRAIN, ANY_STEP, OF_TRAINING},
    {"restored", STAGE_RESTORE, "model.ckpt-0", OF_RESTORING},
    {"scratch/final", STAGE_SCRATCH_RESAVE, "model.ckpt", OF_RESAVING},
    {"scratch/checkpoints/resume", STAGE_SCRATCH_TRAIN, ANY_STEP, NONE},
    {"scratch/checkpoints", STAGE_SCRATCH_TRAIN, ANY_STEP, OF_TRAINING},
    {0},
};

bool layout_is_event_file(const char *path) {
    return fnmatch("events.out.tfevents.+([0-9]).gae", path_base(path), FNM_EXTMATCH) == 0;
}
