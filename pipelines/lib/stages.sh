# shellcheck shell=bash
# The stages after `prepare`. They take their settings from RUN alone.

# Begins COMMAND with mpirun. Its settings are defaults, which the environment and MPI_FLAGS override: unbound ranks can
# run threads, and RANKS is the user's word on how many fit.
start_on_ranks() {
    command -v mpirun >/dev/null ||
        fail "RANKS=${SET[RANKS]} needs Open MPI's mpirun" "install it (Debian: openmpi-bin), or give RANKS=1"
    export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
    export OMPI_MCA_rmaps_base_oversubscribe=${OMPI_MCA_rmaps_base_oversubscribe:-1}
    COMMAND=(mpirun --quiet -n "${SET[RANKS]}")
    ((EUID)) || COMMAND+=(--allow-run-as-root)
    add_flags MPI_FLAGS
}

# A stop or a kill is no failure of the new run, which the same command continues.
give_up() {
    [[ -z $PROGRAM_FAILED ]] || (($1 > 128)) || bring_results_back
    exit "$1"
}

stage_train() {
    local status=0
    open_run
    COMMAND=()
    ((${SET[RANKS]:-1} == 1)) || start_on_ranks
    COMMAND+=("$BIN/gae-train" --meta "$RUN/model.meta" --data "$RUN/dataset.h5" --dir "$RUN/checkpoints")
    # restored/ already has the optimizer that RESTORE_FLAGS asked for, fresh or kept.
    [[ ${SET[kind]} == pretrain ]] || COMMAND+=(--restore "$RUN/restored/model.ckpt-0" --keep-optimizer)
    add_option STEPS --steps
    add_option SEED --seed
    add_device_options
    sort_flags RESTORE_FLAGS
    COMMAND+=("${TUNING[@]}")
    add_flags TRAIN_FLAGS
    logged "$RUN/logs/train.log" "${COMMAND[@]}" >/dev/null || status=$?
    ((status == 0)) || give_up "$status"
}

stage_resave() {
    open_run
    logged "$RUN/logs/resave.log" "$BIN/gae-resave" "$RUN/checkpoints" "$RUN/final" || exit
}

# Of everything that the evaluation read and wrote.
evaluation_digest() {
    local file
    {
        printf '%s\n' "${SET[EVAL_FLAGS]}" "${SET[start]}"
        [[ ${SET[kind]} != embed ]] || printf '%s\n' "${SET[STEPS]}"
        for file in dataset.h5 final/model.ckpt.{index,meta,data-00000-of-00001} metrics.json embeddings.h5 report.html; do
            file_digest "$RUN/$file"
        done
    } | digest
}

# evaluation_command CHECKPOINT
evaluation_command() {
    COMMAND=("$BIN/gae-eval" --checkpoint "$1" --data "$RUN/dataset.h5" --output "$RUN/metrics.json")
    COMMAND+=(--embeddings "$RUN/embeddings.h5" --report "$RUN/report.html")
    [[ ${SET[kind]} != embed ]] || add_option STEPS --steps
    [[ ${SET[kind]} != finetune ]] || ! has_checkpoint "$RUN/restored" || COMMAND+=(--source "$RUN/restored")
    add_device_options
    add_flags EVAL_FLAGS
}

# A misspelt option should not wait for the end of training.
check_evaluation_flags() {
    local messages
    [[ -n ${SET[EVAL_FLAGS]} && $STAGES == *" train "*" evaluate "* ]] || return 0
    evaluation_command "$RUN/final"
    messages=$("${COMMAND[@]}" --check-options 2>&1) ||
        fail "EVAL_FLAGS would fail after training"$'\n'"$messages"
}

# RUN/.evaluated holds the evaluation_digest, then what gae-eval printed.
stage_evaluate() {
    local checkpoint status=0 stamp
    local outside='--(embeddings|graph-embeddings|output|report|predictions|clusters|top-links|node-links|pair-scores|source)'
    open_run
    stamp=$RUN/.evaluated checkpoint=$RUN/final
    [[ ${SET[kind]} != embed ]] || checkpoint=${SET[CKPT]}
    [[ -e $checkpoint || ${SET[kind]} == embed ]] ||
        fail "'$RUN' has no final checkpoint yet" "run: $(spell_make 'retrain resave evaluate')"
    # Files that EVAL_FLAGS asks for lie outside RUN, where we cannot tell whether they are still whole.
    if [[ ! -f $stamp || $(head -n 1 -- "$stamp") != "$(evaluation_digest)" || ${SET[EVAL_FLAGS]} =~ $outside ]]; then
        evaluation_command "$checkpoint"
        logged "$RUN/logs/evaluate.log" "${COMMAND[@]}" >"$RUN/.scores" || status=$?
        ((status == 0)) || give_up "$status"
        cat -- "$RUN/.scores" >>"$RUN/logs/evaluate.log"
        publish_text "$stamp" "$(evaluation_digest && cat -- "$RUN/.scores")"
    fi
    drop_previous_results
    tail -n +2 -- "$stamp"
    [[ ${SET[EVAL_FLAGS]} != *--json* ]] || return 0
    [[ ${SET[kind]} == embed ]] || printf 'model       %s\n' "$RUN/final/model.ckpt"
    printf 'embeddings  %s\nscores      %s\nreport      %s\n' "$RUN/embeddings.h5" "$RUN/metrics.json" "$RUN/report.html"
}
