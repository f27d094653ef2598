#!/usr/bin/env bash
# launch.sh GOAL RUN SEEDS: for LAUNCH=slurm, run a goal as one Slurm job (job.sh) and wait for it. With a number of SEEDS
# above 0 it is an array. Inside an allocation the goal becomes a job step instead.
set -euo pipefail
GOAL=$1 RUN=$2 SEEDS=$3
# shellcheck source=pipelines/lib/common.sh
source "${0%/*/*}/lib/common.sh"
# shellcheck source=pipelines/lib/job.sh
source "$ROOT/pipelines/lib/job.sh"
# shellcheck source=pipelines/lib/slurm.sh
source "$ROOT/pipelines/lib/slurm.sh"

# Slurm may send it up to a minute earlier.
SECONDS_OF_WARNING=90
MOST_SECONDS_BETWEEN_POLLS=10

# Sets RANKS and DEVICE, and RESOURCES to the options for the cores, from the command line or else from what RUN records.
find_resources() {
    local threads records=("$RUN")
    local -A recorded=()
    ((SEEDS == 0)) || records=("$RUN"/seed-*)
    is_whole_pipeline "$GOAL" || read_settings "${records[0]}" recorded
    threads=${GAE_ARG_THREADS:-${recorded[THREADS]-}} RANKS=${GAE_ARG_RANKS:-${recorded[RANKS]:-1}}
    DEVICE=${GAE_ARG_DEVICE:-${recorded[DEVICE]-}}
    [[ $GOAL == @(pretrain|finetune|demo-*|train|retrain) ]] || RANKS=1
    split_words SLURM_FLAGS "${GAE_ARG_SLURM_FLAGS-}"
    RESOURCES=(--job-name="gae-$GOAL" --ntasks="$RANKS" ${threads:+--cpus-per-task="$threads"} "${WORDS[@]}")
}

# A cluster that has GPUs but does not hand them out would refuse a job that asks for one.
hands_out_gpus() {
    local clusters=(${SBATCH_CLUSTERS:+--clusters="$SBATCH_CLUSTERS"}) # sinfo does not read that variable
    [[ ! " ${RESOURCES[*]} " =~ \ (-M\ ?|--clusters?[=\ ])([^ ]+) ]] || clusters=(--clusters="${BASH_REMATCH[2]}")
    [[ $(sinfo "${clusters[@]}" --all --noheader --format=%G 2>/dev/null) =~ (^|,|$'\n')gpu[:\(] ]]
}

# Adds a GPU for each rank to RESOURCES, unless the user has asked Slurm in some other way. cuda:N needs N + 1 of them.
ask_for_gpus() {
    [[ $DEVICE =~ ^cuda(:([0-9]{1,4}))?$ && $GOAL != @(load|build|resave) ]] || return 0
    local count=$((10#${BASH_REMATCH[2]:-0} + 1)) asked=" ${RESOURCES[*]}${SBATCH_GRES:+ --gres=$SBATCH_GRES}"
    local about_gpus=' (-G|--gpus|--ntasks-per-gpu|--(gres|tres-per-task)[= ][^ ]*(gpu|none))'
    [[ ! $asked =~ $about_gpus && -z ${!SBATCH_GPUS*} ]] && hands_out_gpus || return 0
    # Every Slurm knows --gres, but it would replace the user's. --gpus-per-task would leave a single GPU to the daemon
    # through which mpirun starts all the ranks of a node.
    if [[ $RANKS == 1 && $asked != *" --gres"* ]]; then
        RESOURCES+=(--gres="gpu:$count")
    elif [[ $asked =~ \ --ntasks-per-node[=\ ]([1-9][0-9]*) ]]; then
        RESOURCES+=(--gpus-per-node=$((BASH_REMATCH[1] + count - 1)))
    else
        RESOURCES+=(--gpus=$((RANKS + count - 1)))
    fi
}

# Sets JOB, and what split_job sets.
submit() {
    local name=slurm-%j run messages options=(--parsable --requeue --signal="B:USR1@$SECONDS_OF_WARNING" --export=ALL)
    run=$(realpath -- "$RUN")
    if ((SEEDS)); then
        name=slurm-%A_%a
        options+=(--array="0-$((SEEDS - 1))")
    fi
    # The job redirects its own output. This is for Slurm's remarks, and its patterns cannot spell a backslash.
    messages=${run//%/%%}/logs/$name.err
    [[ $run != *\\* ]] || messages=/dev/null
    options+=(--open-mode=append --output="$messages" "${RESOURCES[@]}")
    JOB=$(sbatch "${options[@]}" "$ROOT/pipelines/slurm/job.sh" "$ROOT" "$PWD" "$run" "$GOAL") ||
        fail "sbatch refused the job" "SLURM_FLAGS takes its options, such as --partition, --account, --time and --mem"
    split_job "$JOB"
}

# Sets REPLY to the final states. A controller that does not answer for a while is no reason to give up.
wait_for_job() {
    local polls=0 cancelled='' pause
    until job_states "$JOB" && ! is_unfinished "$REPLY"; do
        if [[ -n $STOPPING && -z $cancelled ]]; then
            cancelled=1 polls=0
            scancel "${ON_CLUSTER[@]}" "$JOB_NUMBER" || true
        fi
        pause=$((++polls / 10 < MOST_SECONDS_BETWEEN_POLLS ? polls / 10 : MOST_SECONDS_BETWEEN_POLLS))
        sleep "$pause.3" &
        wait $! || kill $! 2>/dev/null || true
    done
}

# show_job_output STATES
show_job_output() {
    local out
    for out in "$RUN/logs/slurm-$JOB_NUMBER"{,_?,_??,_???}.out; do
        [[ -f $out ]] || continue
        [[ ${GAE_ARG_QUIET-} == 1 && $1 == COMPLETED ]] || cat -- "${out%.out}.err" >&2
        cat -- "$out"
    done
}

run_as_batch_job() {
    local states title
    "$ROOT/pipelines/slurm/refuse_queued.sh" "$RUN"
    "$BIN/gae-folder" hold "$RUN" -- mkdir -p -- "$RUN/logs"
    ask_for_gpus
    submit
    title="Slurm job ${JOB/;/ on }"
    echo "$JOB" >"$RUN/.job"
    tell "submitted $title; its logs go to '$RUN/logs'. Ctrl-C cancels it"
    wait_for_job
    states=$(sort -u <<<"$REPLY" | xargs)
    rm -f -- "$RUN/.job"
    show_job_output "$states"
    [[ $states != COMPLETED ]] || return 0
    [[ ! $states =~ FAILED|OUT_OF_MEMORY ]] ||
        fail "$title ended as $states" "its logs are in '$RUN/logs'; the same command goes on from its last checkpoint"
    say "$GOAL: $title ended as ${states:-unknown}; run the same command to go on. Its logs are in '$RUN/logs'"
    exit "$STATUS_STOPPED"
}

# Several ranks are placed by mpirun, which must not itself be confined to a step.
run_as_job_step() {
    local srun=(srun --nodes=1 "${RESOURCES[@]}")
    [[ $RANKS == 1 ]] || srun=()
    supervise USR1 setsid "${srun[@]}" "$ROOT/pipelines/goal.sh" "$GOAL"
}

command -v sbatch >/dev/null || fail "LAUNCH=slurm needs sbatch, which is not on PATH" "run this on the cluster's login node"
export GAE_ARG_LAUNCH=''
find_resources
if [[ -n ${SLURM_JOB_ID-} ]]; then run_as_job_step; else run_as_batch_job; fi
