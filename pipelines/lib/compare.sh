# shellcheck shell=bash
# make compare: for each seed a fine-tuning run in RUN/seed-N, with two baselines beside it, and then their table.

declare -A SET # filled by settings.sh
MOST_COMPARED_SEEDS=256

# score_baseline FOLDER CKPT
score_baseline() {
    COMMAND=("$BIN/gae-eval" --checkpoint "$2" --data "$RUN/dataset.h5" --output "$1/metrics.json")
    add_device_options
    add_flags EVAL_FLAGS
    logged "$RUN/logs/baselines.log" "${COMMAND[@]}" >/dev/null || exit
}

# The run's own model on its own dataset: as it was restored, and trained from scratch.
stage_baselines() {
    local scratch=$RUN/scratch
    open_run
    COMMAND=("$BIN/gae-train" --meta "$RUN/model.meta" --data "$RUN/dataset.h5" --dir "$scratch/checkpoints")
    add_option STEPS --steps
    add_option SEED --seed
    add_device_options
    sort_flags TRAIN_FLAGS
    logged "$RUN/logs/baselines.log" "${COMMAND[@]}" "${OTHER_WORDS[@]}" >/dev/null || exit
    logged "$RUN/logs/baselines.log" "$BIN/gae-resave" "$scratch/checkpoints" "$scratch/final" || exit
    score_baseline "$scratch" "$scratch/final"
    score_baseline "$RUN/restored" "$RUN/restored"
}

run_comparison() {
    local seeds=${GAE_ARG_SEEDS:-5} seed folders=()
    is_given CKPT || fail "CKPT is missing" "for example: $LAUNCHER compare CKPT=runs/pretrain DATA=new_edges.csv SEEDS=5"
    [[ ! $seeds =~ ^0+$ ]] || fail "SEEDS is '$seeds'" "give the number of seeds, or a list such as 0-4,10"
    [[ ! $seeds =~ ^[0-9]{1,9}$ ]] || seeds=0-$((10#$seeds - 1))
    GAE_ARG_SEEDS=$seeds GAE_ARG_RUN=${GAE_ARG_RUN:-runs/compare}
    export GAE_ARG_SEEDS GAE_ARG_RUN
    list_seeds
    ((${#SEED_LIST[@]} <= MOST_COMPARED_SEEDS)) || fail "SEEDS is '$seeds'" "compare at most $MOST_COMPARED_SEEDS seeds"
    find_run
    for seed in "${SEED_LIST[@]}"; do folders+=("$RUN/seed-$seed"); done
    "${TIED[@]}" "$ROOT/pipelines/stage.sh" finetune prepare train resave baselines evaluate >&2 &
    # shellcheck disable=SC2034 # await_child reads it
    CHILD=$!
    await_child TERM || judge_status finetune $? || exit
    [[ ${GAE_ARG_QUIET-} != 1 ]] || exec >/dev/null
    "$BIN/gae-compare" --output "$RUN/compare.json" -- "${folders[@]}" || exit
}
