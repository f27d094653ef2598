# shellcheck shell=bash
# The first stage: load, build and restore. It works in a staging folder, and changes RUN only when all inputs have
# proved good and nothing would be mixed or lost.

declare -A SET RECORDED # filled by settings.sh

is_whole_pipeline() {
    [[ $GOAL == pretrain || $GOAL == finetune || $GOAL == embed || $GOAL == demo-* ]]
}

refuse_unused() {
    local key
    for key; do
        ! is_given "$key" || fail "${SET[kind]} takes no $key" "leave it out; 'make help' shows what each target takes"
    done
}

choose_settings() {
    is_whole_pipeline || use_recorded_settings
    use_arguments
    ! is_given DATA || SET[demo]=''
    if [[ $GOAL == demo-* ]]; then
        use_demo_settings
        return
    elif is_whole_pipeline; then
        SET[kind]=$GOAL
    elif [[ -z ${SET[kind]} ]]; then
        [[ $GOAL == re@(store|train) && -n ${SET[CKPT]} ]] ||
            fail "'$RUN' holds no run" "name one with RUN, or start one with 'make pretrain' or 'make finetune CKPT=...'"
        SET[kind]=finetune
    fi
    # In `make pretrain finetune CKPT=...`, each goal leaves the other's variables alone.
    if [[ ${SET[kind]} == pretrain ]]; then
        [[ ${GAE_GOALS-} =~ finetune|embed|rename|export ]] || refuse_unused CKPT RESTORE_FLAGS
        SET[CKPT]='' SET[RESTORE_FLAGS]=''
    elif [[ -z ${SET[CKPT]} ]]; then
        fail "CKPT is missing" "name the checkpoint to start from: CKPT=runs/pretrain, for example"
    elif [[ ${SET[kind]} == embed && ! ${GAE_GOALS-} =~ pretrain|finetune ]]; then
        refuse_unused CONFIG STEPS BUILD_FLAGS RESTORE_FLAGS TRAIN_FLAGS
    fi
    [[ ${SET[kind]}/$GOAL != @(pretrain/restore|embed/@(restore|retrain|resave)) ]] ||
        fail "'$RUN' was made by '${SET[kind]}', which has no such stage" "use 'make finetune CKPT=...' with another RUN"
}

# A stage called alone trusts what the run has, unless it is given new inputs.
needs_inputs() {
    local key
    ! is_whole_pipeline || return 0
    for key in "${INPUT_KEYS[@]}"; do ! is_given "$key" || return 0; done
    [[ -f $RUN/dataset.h5 ]] || return 0
    [[ $GOAL != retrain || -f $RUN/model.meta ]] || return 0
    [[ $GOAL == re@(store|train) && ${SET[kind]} == finetune ]] && ! has_checkpoint "$RUN/restored"
}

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
    add_option SEED --seed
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
    tee -a -- "$STAGING/logs/load.log" <"$STAGING/counts" >&2
    SET[dataset]=$(file_digest "$DATASET")
}

prepare_model() {
    COMMAND=("$BIN/gae-build" --data "$DATASET" --output "$STAGING/model.meta" --fingerprint)
    if [[ -n ${SET[CONFIG]} || ${SET[kind]} == pretrain ]]; then
        COMMAND+=(--config "${SET[CONFIG]:-$ROOT/configs/default.json}")
    else
        COMMAND+=(--like "$SOURCE_PREFIX")
    fi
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
    add_option THREADS --threads
    add_option DEVICE --device
    add_flags RESTORE_FLAGS
    GAE_HINT_AGAIN=$again GAE_HINT_RESTORE_FLAGS=${SET[RESTORE_FLAGS]} GAE_HINT_PRETRAIN=$pretrain \
        logged "$STAGING/logs/restore.log" "${COMMAND[@]}" >/dev/null || exit
    rm -f -- "$STAGING/restored/metrics.jsonl"
    SET[start]=$(file_digest "$STAGING/restored/model.ckpt-0.index")
}

# Sets REPLY to how the run in RUN differs from the one asked for; empty if it is the same.
find_difference() {
    REPLY=''
    if [[ -z ${RECORDED[kind]} ]]; then
        REPLY="files that have no record of their settings"
    elif [[ ${SET[kind]} != "${RECORDED[kind]}" ]]; then
        REPLY="the results of '${RECORDED[kind]}'"
    elif ((10#${SET[SEED]:-0} != 10#${RECORDED[SEED]:-0})); then
        REPLY="a run with another seed"
    elif [[ ${SET[dataset]} != "${RECORDED[dataset]}" ]]; then
        REPLY="a run with other data"
    elif [[ ${SET[model]} != "${RECORDED[model]}" ]]; then
        REPLY="a run with another model or training recipe"
    elif [[ ${SET[start]} != "${RECORDED[start]}" ]]; then
        REPLY="a run from another checkpoint"
    fi
}

# replace_run COMMAND...: clear RUN with COMMAND. A dataset that was up to date, and so not staged, is needed again.
replace_run() {
    [[ $DATASET == "$STAGING"/* ]] || cp -- "$DATASET" "$STAGING/dataset.h5"
    "$@"
}

make_room() {
    local difference
    find_difference
    difference=$REPLY
    list_own_files "$RUN"
    ((${#OWN[@]})) || return 0
    if [[ -n ${RECORDED[kind]} ]] && ! has_results; then
        [[ -z $difference ]] || replace_run move_own_files "$RUN"
    elif [[ ${GAE_ARG_FORCE-} == 1 ]]; then
        if [[ -n $difference ]] || is_whole_pipeline; then
            replace_run set_results_aside
        fi
    elif [[ -n $difference ]]; then
        fail "'$RUN' holds $difference" "give this run a folder of its own: RUN=runs/another" \
            "or replace what is there: FORCE=1"
    fi
}

# The settings go first: after a kill, the same command finds its own record and completes the rest.
install_staged() {
    local file changed=''
    write_settings
    for file in dataset.h5 model.meta; do
        if [[ -f $STAGING/$file ]] && ! cmp -s -- "$STAGING/$file" "$RUN/$file"; then
            mv -f -- "$STAGING/$file" "$RUN/$file"
            changed=1
        fi
    done
    if [[ -d $STAGING/restored ]] && ! "$BIN/gae-ckpt" verify "$RUN/restored/model.ckpt-0" &>/dev/null; then
        mkdir -p -- "$RUN/restored"
        mv -f -- "$STAGING"/restored/{restore.json,model.ckpt-0.{data-00000-of-00001,meta},checkpoint} "$RUN/restored/"
        mv -f -- "$STAGING/restored/model.ckpt-0.index" "$RUN/restored/"
        changed=1
    fi
    [[ -n $changed ]] || return 0
    mkdir -p -- "$RUN/logs"
    for file in "$STAGING"/logs/*.log; do [[ ! -f $file ]] || cat -- "$file" >>"$RUN/logs/${file##*/}"; done
}

stage_prepare() {
    check_arguments
    find_run
    [[ ! -d $RUN ]] || lock_run
    read_settings
    choose_settings
    if ! needs_inputs; then
        write_settings
        [[ $GOAL != restore ]] || say "'$RUN/restored' is up to date"
        return
    fi
    [[ -z ${SET[CKPT]} ]] || find_source
    [[ -n ${SET[DATA]}${SET[demo]} ]] || choose_demo_graph

    STAGING=$RUN/.staging
    if [[ -d $RUN ]]; then
        trap 'rm -rf -- "$STAGING"' EXIT
    else
        mkdir -p -- "$RUN" || fail "cannot create RUN '$RUN'" "check the permissions, or choose another RUN"
        lock_run
        trap 'rm -rf -- "$STAGING"; rmdir --ignore-fail-on-non-empty -- "$RUN"' EXIT
    fi
    rm -rf -- "$STAGING"
    mkdir -- "$STAGING" || fail "cannot write to RUN '$RUN'" "check the permissions, or choose another RUN"
    prepare_dataset
    case ${SET[kind]} in
    pretrain) prepare_model ;;
    finetune)
        prepare_model
        prepare_restored
        ;;
    embed) SET[start]=$("$BIN/gae-ckpt" list --sha256 "$SOURCE_PREFIX" | digest) ;;
    esac
    make_room
    install_staged
}
