#!/usr/bin/env bash
# stage.sh GOAL STAGE...: the stages of a Make goal. Make's variables arrive as GAE_ARG_NAME.
set -Eeuo pipefail
export PATH=${PATH:-/usr/bin:/bin}
unset CDPATH

ROOT=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
BIN=${GAE_BIN:-$ROOT/bin}
GOAL=$1
shift
STAGES=" $* "

# shellcheck source=pipelines/lib/common.sh
source "$ROOT/pipelines/lib/common.sh"
# shellcheck source=pipelines/lib/job.sh
source "$ROOT/pipelines/lib/job.sh"
# shellcheck source=pipelines/lib/settings.sh
source "$ROOT/pipelines/lib/settings.sh"
# shellcheck source=pipelines/lib/shipped.sh
source "$ROOT/pipelines/lib/shipped.sh"
# shellcheck source=pipelines/lib/goal.sh
source "$ROOT/pipelines/lib/goal.sh"
# shellcheck source=pipelines/lib/run_folder.sh
source "$ROOT/pipelines/lib/run_folder.sh"
# shellcheck source=pipelines/lib/lock.sh
source "$ROOT/pipelines/lib/lock.sh"
# shellcheck source=pipelines/lib/catalog.sh
source "$ROOT/pipelines/lib/catalog.sh"
# shellcheck source=pipelines/lib/demo.sh
source "$ROOT/pipelines/lib/demo.sh"
# shellcheck source=pipelines/lib/prepare.sh
source "$ROOT/pipelines/lib/prepare.sh"
# shellcheck source=pipelines/lib/staged.sh
source "$ROOT/pipelines/lib/staged.sh"
# shellcheck source=pipelines/lib/stages.sh
source "$ROOT/pipelines/lib/stages.sh"
# shellcheck source=pipelines/lib/copies.sh
source "$ROOT/pipelines/lib/copies.sh"
# shellcheck source=pipelines/lib/seeds.sh
source "$ROOT/pipelines/lib/seeds.sh"
# shellcheck source=pipelines/lib/slurm.sh
source "$ROOT/pipelines/lib/slurm.sh"
# shellcheck source=pipelines/lib/compare.sh
source "$ROOT/pipelines/lib/compare.sh"

begin_job
check_arguments
if [[ $GOAL == @(rename|export) ]]; then
    "stage_$GOAL"
    exit
elif [[ $GOAL == compare ]]; then
    run_comparison
    exit
fi

take_own_seed
find_run
if [[ ${GAE_ARG_LAUNCH-} == slurm ]]; then
    launch_on_slurm "$@"
elif is_given SEEDS; then
    run_each_seed "$@"
else
    claim_run
    [[ ${GAE_ARG_QUIET-} != 1 ]] || go_quiet "$RUN/logs/pipeline.log"
    for stage; do
        stop_if_asked
        "stage_$stage"
    done
    ! is_whole_pipeline || rm -f -- "$RUN/$FORCED"
fi
