# shellcheck shell=bash
# The first stage: load, build and restore. It works in a staging folder, and changes RUN only when all inputs have
# proved good and nothing would be mixed or lost.

declare -A SET RECORDED # filled by settings.sh

find_source() {
    local folder inside
    SOURCE_PREFIX=$("$BIN/gae-ckpt" latest "${SET[CKPT]}") || exit
    [[ $SOURCE_PREFIX == */* ]] || SOURCE_PREFIX=./$SOURCE_PREFIX
    folder=$(realpath -m -- "$RUN")
    for inside in "${SOURCE_PREFIX%/*}/" "$SOURCE_PREFIX.index" "${SET[CKPT]}"; do
        [[ $(realpath -m -- "$inside")/ != "${folder%/}"/* ]] ||
            fail "RUN '$RUN' contains CKPT '${SET[CKPT]}', which must never be written to" "choose another RUN"
    done
}

refuse_changed_input() {
    fail "$1 changed while it was being read" "run the command again once it is complete" \
        "a program that updates it should write a new file, and rename that over the old one"
}

prepare_dataset() {
    local data=${SET[DATA]}
    if [[ -n ${SET[demo]} ]]; then
        data=$STAGING/graph
        [[ $GOAL != demo-* ]] || data=${RUN%/*}/data/${SET[demo]}
        generate_demo_graph "${SET[demo]}" "$data"
    else
        resolve_data "$data"
        data=$REPLY
    fi
    COMMAND=("$BIN/gae-load" "$data")
    add_option FEATURES --features
    add_option LABELS --labels
    # A comparison keeps the checkpoint's split: another could test on edges that only the restored models have seen.
    [[ $STAGES == *" baselines "* ]] || add_option SEED --seed
    [[ -z ${SET[CKPT]} ]] || COMMAND+=(--like "$SOURCE_PREFIX")
    add_flags LOAD_FLAGS
    SET[inputs]=$("${COMMAND[@]}" --fingerprint 2>"$STAGING/messages") || {
        cat -- "$STAGING/messages" >&2
        exit 1
    }
    DATASET=$RUN/dataset.h5
    SET[dataset]=$(file_digest "$DATASET")
    [[ ${SET[inputs]} != "${RECORDED[inputs]}" || ${SET[dataset]} != "${RECORDED[dataset]}" ]] || return 0
    DATASET=$STAGING/dataset.h5
    logged "$STAGING/logs/load.log" "${COMMAND[@]}" --output "$DATASET" >"$STAGING/counts" || exit
    [[ $("${COMMAND[@]}" --fingerprint 2>/dev/null) == "${SET[inputs]}" ]] || refuse_changed_input "the data ('$data')"
    tee -a -- "$STAGING/logs/load.log" <"$STAGING/counts" >&2
    SET[dataset]=$(file_digest "$DATASET")
}

# Empty if the model is the checkpoint's.
config_file() {
    if [[ -n ${SET[CONFIG]} || ${SET[kind]} == pretrain ]]; then printf '%s' "${SET[CONFIG]:-$ROOT/configs/default.json}"; fi
}

prepare_model() {
    local config
    config=$(config_file)
    COMMAND=("$BIN/gae-build" --data "$DATASET" --output "$STAGING/model.meta" --fingerprint)
    if [[ -n $config ]]; then COMMAND+=(--config "$config"); else COMMAND+=(--like "$SOURCE_PREFIX"); fi
    add_flags BUILD_FLAGS
    logged "$STAGING/logs/build.log" "${COMMAND[@]}" >"$STAGING/fingerprint" || exit
    SET[model]=$(<"$STAGING/fingerprint")
}

prepare_restored() {
    local again pretrain
    again=$(spell_make finetune CKPT DATA FEATURES LABELS CONFIG SEED LOAD_FLAGS BUILD_FLAGS "${OTHER_KEYS[@]}")
    pretrain=$(spell_make pretrain DATA FEATURES LABELS CONFIG SEED LOAD_FLAGS "${OTHER_KEYS[@]}")
    [[ ${GAE_ARG_FORCE-} != 1 ]] || again+=' FORCE=1' pretrain+=' FORCE=1'
    COMMAND=("$BIN/gae-train" --meta "$STAGING/model.meta" --data "$DATASET" --dir "$STAGING/restored")
    COMMAND+=(--restore "$SOURCE_PREFIX" --steps 0)
    add_option SEED --seed
    add_device_options
    add_flags RESTORE_FLAGS
    GAE_HINT_AGAIN=$again GAE_HINT_RESTORE_FLAGS=${SET[RESTORE_FLAGS]} GAE_HINT_PRETRAIN=$pretrain \
        logged "$STAGING/logs/restore.log" "${COMMAND[@]}" >/dev/null || exit
    rm -f -- "$STAGING/restored/metrics.jsonl"
    SET[start]=$(file_digest "$STAGING/restored/model.ckpt-0.index")
}

# Of all that `build` and `restore` read: the files that their options name, and the source's index, which has a checksum
# of each tensor.
recipe_digest() {
    local word
    {
        printf '%s\n' "${SET[kind]}" "${SET[dataset]}" "${SET[SEED]}" "${SET[BUILD_FLAGS]}" "${SET[RESTORE_FLAGS]}"
        split_words FLAGS "${SET[BUILD_FLAGS]} ${SET[RESTORE_FLAGS]}"
        for word in "${WORDS[@]}"; do file_digest "${word#--*=}"; done
        file_digest "$(config_file)"
        if [[ -n ${SET[CKPT]} ]]; then
            for word in "$SOURCE_PREFIX".{index,meta,json}; do file_digest "$word"; done
            [[ -f $SOURCE_PREFIX.index ]] || "$BIN/gae-ckpt" list --sha256 "$SOURCE_PREFIX" || true
        fi
    } | digest
}

# prepared_digest RECIPE MODEL
prepared_digest() {
    digest <<<"$1 $(file_digest "$2")"
}

is_prepared() {
    [[ ${RECORDED[prepared]} == "$(prepared_digest "$1" "$RUN/model.meta")" ]] &&
        { [[ ${SET[kind]} == pretrain ]] || "$BIN/gae-ckpt" verify "$RUN/restored/model.ckpt-0" &>/dev/null; }
}

# Whether RUN differs only because the default config is no longer the one that it began with, as after an upgrade.
has_earlier_default() {
    [[ ${SET[kind]}${RECORDED[kind]} == pretrainpretrain && -z ${SET[CONFIG]}${RECORDED[CONFIG]} ]] &&
        [[ ${SET[model]} != "${RECORDED[model]}" && ${SET[dataset]} == "${RECORDED[dataset]}" ]] &&
        [[ ${SET[BUILD_FLAGS]} == "${RECORDED[BUILD_FLAGS]}" && ${GAE_ARG_FORCE-} != 1 && -f $RUN/model.meta ]] && has_results
}

# prepare_start [again]: build and restore, unless RUN has the results already.
prepare_start() {
    local recipe key
    recipe=$(recipe_digest)
    if [[ $# == 0 && (${GAE_ARG_FORCE-} != 1 || -f $RUN/$FORCED) ]] && is_prepared "$recipe"; then
        for key in model start prepared; do SET[$key]=${RECORDED[$key]}; done
        return
    fi
    prepare_model
    if has_earlier_default; then
        say "warning: the default config has changed, but '$RUN' keeps its own model; FORCE=1 starts again with the new one"
        cp -- "$RUN/model.meta" "$STAGING/model.meta"
        SET[model]=${RECORDED[model]}
    fi
    [[ ${SET[kind]} == pretrain ]] || prepare_restored
    [[ $(recipe_digest) == "$recipe" ]] || refuse_changed_input "the config or the checkpoint"
    SET[prepared]=$(prepared_digest "$recipe" "$STAGING/model.meta")
}

stage_prepare() {
    read_settings
    choose_settings
    check_evaluation_flags
    if ! needs_inputs; then
        write_settings
        [[ $GOAL != restore ]] || say "'$RUN/restored' is up to date"
        return
    fi
    [[ -z ${SET[CKPT]} ]] || find_source
    [[ -n ${SET[DATA]}${SET[demo]} ]] || choose_demo_graph

    STAGING=$RUN/.staging
    mkdir -- "$STAGING" || refuse_unwritable_run
    prepare_dataset
    if [[ ${SET[kind]} == embed ]]; then
        SET[start]=$("$BIN/gae-ckpt" list --sha256 "$SOURCE_PREFIX" | digest) || exit
    else
        prepare_start
    fi
    stop_if_asked
    make_room
    publish_staged
    rm -rf -- "$STAGING"
}
