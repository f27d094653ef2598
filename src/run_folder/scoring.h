/* Whether the evaluation, or the two that a comparison adds, are out of date. */
#ifndef GAE_RUN_FOLDER_SCORING_H
#define GAE_RUN_FOLDER_SCORING_H

#include "run_folder/folder.h"
#include "run_folder/stage.h"

/* Returns an enum stage_state, or -1. `read` becomes a digest of the report's `files`, and of the checkpoint of embed,
 * as they are before the stage. It has to come back in the report at its end, since they may change meanwhile. */
int scoring_begin(const struct run_folder *folder, const struct stage_report *report, struct digest_text *read);
/* `printed` is what gae-eval printed, which is kept for the next time. */
int scoring_end(const struct run_folder *folder, const struct stage_report *report, const char *printed);

int baselines_begin(const struct run_folder *folder, const struct stage_report *report);
int baselines_end(struct run_folder *folder, const struct stage_report *report);

#endif
