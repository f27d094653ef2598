#!/usr/bin/env bash
# goal.sh GOAL: run a goal of Make's under RUN's lock: here or as a Slurm job, once or for each of SEEDS.
# Make's variables arrive as GAE_ARG_NAME. In the job of one seed, GAE_SEED_INDEX is its place in SEEDS.
set -euo pipefail
GOAL=$1
# shellcheck source=pipelines/lib/common.sh
source "${0%/*}/lib/common.sh"
# shellcheck source=pipelines/lib/job.sh
source "$ROOT/pipelines/lib/job.sh"
# shellcheck source=pipelines/lib/variables.sh
source "$ROOT/pipelines/lib/variables.sh"

# Turn the variables into those of this seed's own run.
take_seed() {
    RUN+=/seed-$1
    export GAE_ARG_RUN=$RUN GAE_ARG_SEEDS='' GAE_SEED_TAG=seed-$1
    user_path "${GAE_ARG_CKPT-}"
    [[ -z $REPLY || ! -d $REPLY/seed-$1 ]] || export GAE_ARG_CKPT=$REPLY/seed-$1
    # A stage that is called alone has the seed on record, and would take one that is given for a new input.
    if is_whole_pipeline "$GOAL" || [[ ! -f $RUN/settings ]]; then export GAE_ARG_SEED=$1; fi
}

run_here() {
    local quiet=()
    [[ ${GAE_ARG_QUIET-} != 1 ]] || quiet=(--quiet)
    [[ ! -f $RUN/.job ]] || "$ROOT/pipelines/slurm/refuse_queued.sh" "$RUN"
    supervise TERM "$BIN/gae-folder" hold "$RUN" "${quiet[@]}" -- "$ROOT/pipelines/chain.sh" "$GOAL" "$RUN"
}

run_each_seed() {
    local index
    for index in "${!SEED_LIST[@]}"; do
        tell "== Seed ${SEED_LIST[index]}"
        GAE_SEED_INDEX=$index supervise TERM "$0" "$GOAL"
    done
}

# Until the last of its goals and seeds is done, a forced command that is repeated must not start the earlier ones again.
finish_forced_goals() {
    local goal goals=() asked=${GAE_GOALS-} folder folders
    for goal in ${asked/demo/demo-pretrain demo-finetune}; do ! is_whole_pipeline "$goal" || goals+=("$goal"); done
    [[ -z ${GAE_COMPARING-} && " ${goals[*]} " == *" $GOAL "* ]] || goals=("$GOAL")
    [[ $GOAL == "${goals[-1]}" ]] || return 0
    for goal in "${goals[@]}"; do
        find_run "$goal"
        folders=("$REPLY")
        ! is_given SEEDS || folders=("${SEED_LIST[@]/#/"$REPLY"/seed-}")
        for folder in "${folders[@]}"; do [[ ! -f $folder/.forced ]] || "$BIN/gae-folder" finish "$folder"; done
    done
}

# Standard output stays JSON if EVAL_FLAGS asks for that.
summarise_seeds() {
    local seeds=${SEED_LIST[*]} output=1
    [[ -z ${GAE_COMPARING-} && ${GAE_ARG_QUIET-} != 1 ]] || return 0
    [[ ${GAE_ARG_EVAL_FLAGS-} != *--json* ]] || output=2
    say "== All seeds"
    "$BIN/gae-compare" --seeds "${seeds// /,}" -- "$RUN" >&"$output"
}

export GAE_GOAL=$GOAL GAE_COMMAND="${GAE_GOALS-} ${GAE_ARG_SEEDS-}" GAE_SEED_TAG=''
check_variables
! is_given MEMORY || export GAE_MEMORY=$GAE_ARG_MEMORY
list_seeds
find_run "$GOAL"
RUN=$REPLY

if is_given SEEDS && [[ -n ${GAE_SEED_INDEX-} ]]; then
    take_seed "${SEED_LIST[GAE_SEED_INDEX]}"
    run_here
    exit
elif [[ ${GAE_ARG_LAUNCH-} == slurm ]]; then
    supervise TERM "$ROOT/pipelines/slurm/launch.sh" "$GOAL" "$RUN" "${#SEED_LIST[@]}"
    [[ -z ${SLURM_JOB_ID-} ]] || exit 0 # a job step runs all of this script itself
elif is_given SEEDS; then
    run_each_seed
else
    run_here
fi

! is_whole_pipeline "$GOAL" || finish_forced_goals
if is_given SEEDS && [[ $GOAL == @(pretrain|finetune|embed|classify|predict|evaluate) ]]; then summarise_seeds; fi
