# shellcheck shell=bash
# LAUNCH=slurm: a goal's stages as one Slurm job, pipelines/slurm/job.sh, which this process waits for.

# Slurm may send it up to a minute earlier.
SECONDS_OF_WARNING=90
MOST_SECONDS_BETWEEN_POLLS=10
# Holds the id of the job, which has no lock while it is queued.
QUEUED=.job

# job_states ID: sets REPLY to the states of a job or an array's tasks; empty if Slurm no longer knows it.
job_states() {
    REPLY=$(squeue --noheader --array --states=all --jobs="$1" --format=%T 2>&1) && return
    [[ $REPLY == *"Invalid job id"* ]] && REPLY=''
}

is_unfinished() {
    [[ $1 =~ PENDING|RUNNING|COMPLETING|CONFIGURING|SUSPENDED|REQUEUE|RESIZING|SIGNALING|STAGE_OUT|STOPPED ]]
}

refuse_queued_job() {
    local id
    [[ -f $RUN/$QUEUED ]] || return 0
    id=$(<"$RUN/$QUEUED")
    [[ $id != "${SLURM_ARRAY_JOB_ID:-${SLURM_JOB_ID-}}" ]] && command -v squeue >/dev/null && job_states "$id" || return 0
    ! is_unfinished "$REPLY" || refuse_second_job "Slurm job $id, which 'scancel $id' stops"
    rm -f -- "$RUN/$QUEUED"
}

# Sets RANKS_WANTED and COMMAND's options for the cores, from the command line or else from what RUN records.
add_resources() {
    local threads
    if is_whole_pipeline; then RECORDED=(); else read_settings; fi
    threads=${GAE_ARG_THREADS:-${RECORDED[THREADS]-}} RANKS_WANTED=${GAE_ARG_RANKS:-${RECORDED[RANKS]:-1}}
    [[ " $* " == *" train "* ]] || RANKS_WANTED=1
    COMMAND+=(--ntasks="$RANKS_WANTED" ${threads:+--cpus-per-task="$threads"})
    split_words SLURM_FLAGS "${GAE_ARG_SLURM_FLAGS-}"
}

# Sets JOB.
submit() {
    local name=slurm-%j run messages
    run=$(realpath -- "$RUN")
    COMMAND=(sbatch --parsable --job-name="gae-$GOAL" --requeue --signal="B:USR1@$SECONDS_OF_WARNING" --export=ALL)
    if is_given SEEDS; then
        name=slurm-%A_%a
        COMMAND+=(--array="0-$((${#SEED_LIST[@]} - 1))")
    fi
    # The job redirects its own output. This is for Slurm's remarks, and its patterns cannot spell a backslash.
    messages=${run//%/%%}/logs/$name.err
    [[ $run != *\\* ]] || messages=/dev/null
    add_resources "$@"
    COMMAND+=(--open-mode=append --output="$messages" "${WORDS[@]}")
    JOB=$(GAE_ARG_LAUNCH='' "${COMMAND[@]}" "$ROOT/pipelines/slurm/job.sh" "$ROOT" "$PWD" "$run" "$GOAL" "$@") ||
        fail "sbatch refused the job" "SLURM_FLAGS takes its options, such as --partition, --account, --time and --mem"
    JOB=${JOB%%;*}
}

# Sets REPLY to the final states. A controller that does not answer for a while is no reason to give up.
wait_for_job() {
    local polls=0 cancelled='' pause
    until job_states "$JOB" && ! is_unfinished "$REPLY"; do
        if [[ -n $STOPPING && -z $cancelled ]]; then
            cancelled=1 polls=0
            scancel "$JOB" || true
        fi
        pause=$((++polls / 10 < MOST_SECONDS_BETWEEN_POLLS ? polls / 10 : MOST_SECONDS_BETWEEN_POLLS))
        sleep "$pause.3" &
        wait $! || kill $! 2>/dev/null || true
    done
}

show_job_output() {
    local out
    for out in "$RUN/logs/slurm-$JOB"{,_?,_??,_???}.out; do
        [[ -f $out ]] || continue
        [[ ${GAE_ARG_QUIET-} == 1 && $1 == 0 ]] || cat -- "${out%.out}.err" >&2
        cat -- "$out"
    done
}

run_as_batch_job() {
    local states
    claim_run
    mkdir -p -- "$RUN/logs"
    release_run
    submit "$@"
    echo "$JOB" >"$RUN/$QUEUED"
    tell "submitted Slurm job $JOB; its logs go to '$RUN/logs'. Ctrl-C cancels it"
    wait_for_job
    states=$(sort -u <<<"$REPLY" | xargs)
    rm -f -- "$RUN/$QUEUED"
    if [[ $states == COMPLETED ]]; then
        show_job_output 0
        return
    fi
    show_job_output 1
    if [[ $states =~ FAILED|OUT_OF_MEMORY ]]; then
        fail "Slurm job $JOB ended as $states" "its logs are in '$RUN/logs'; the same command goes on from its last checkpoint"
    fi
    say "$GOAL: Slurm job $JOB ended as ${states:-unknown}; run the same command to go on. Its logs are in '$RUN/logs'"
    exit "$STATUS_STOPPED"
}

# Inside an allocation. Several ranks are placed by mpirun, which must not itself be confined to a step.
run_as_job_step() {
    COMMAND=(srun --nodes=1 --job-name="gae-$GOAL")
    add_resources "$@"
    if ((10#$RANKS_WANTED > 1)); then COMMAND=(); else COMMAND+=("${WORDS[@]}"); fi
    GAE_ARG_LAUNCH='' "${TIED[@]}" setsid "${COMMAND[@]}" "$ROOT/pipelines/stage.sh" "$GOAL" "$@" &
    CHILD=$!
    await_child USR1 || judge_status srun $? || exit
}

# launch_on_slurm STAGE...
launch_on_slurm() {
    command -v sbatch >/dev/null || fail "LAUNCH=slurm needs sbatch, which is not on PATH" "run this on the cluster's login node"
    if [[ -n ${SLURM_JOB_ID-} ]]; then run_as_job_step "$@"; else run_as_batch_job "$@"; fi
}
