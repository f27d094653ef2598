# shellcheck shell=bash
# The end of `prepare`: moving what was staged into RUN, unless results would be mixed or lost.

declare -A SET RECORDED # filled by settings.sh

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

# replace_run COMMAND...: clear RUN with COMMAND. What was up to date, and so not staged, is needed again.
replace_run() {
    [[ $DATASET == "$STAGING"/* ]] || cp -- "$DATASET" "$STAGING/dataset.h5"
    [[ ${SET[kind]} == embed || -f $STAGING/model.meta ]] || prepare_start again
    "$@"
}

# Asking for step 0 only reads.
continues_forced_run() {
    [[ -f $RUN/$FORCED && $(<"$RUN/$FORCED") == "$(format_settings)" ]] || return 1
    ! has_checkpoint "$RUN/checkpoints" ||
        "$BIN/gae-train" --meta "$RUN/model.meta" --data "$RUN/dataset.h5" --dir "$RUN/checkpoints" --steps 0 &>/dev/null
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
        if [[ -n $difference ]] || { is_whole_pipeline && ! continues_forced_run; }; then
            stop_if_asked
            replace_run set_results_aside
        fi
    elif [[ -n $difference ]]; then
        [[ -z ${SET[demo]} || -z ${RECORDED[DATA]} ]] ||
            fail "'$RUN' holds a run on '${RECORDED[DATA]}', and no DATA is given" \
                "repeat its DATA, or continue it from its record: $(spell_make 'retrain resave evaluate' STEPS)" \
                "for the demo graph, give another RUN, or FORCE=1"
        fail "'$RUN' holds $difference" "give this run a folder of its own: RUN=runs/another" \
            "or replace what is there: FORCE=1"
    fi
}

# The settings go first: after a kill, the same command finds its own record and completes the rest.
publish_staged() {
    local file changed=''
    write_settings
    if [[ ${GAE_ARG_FORCE-} == 1 ]] && is_whole_pipeline; then publish_text "$RUN/$FORCED" "$(format_settings)"; fi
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
    sync -- "$RUN"
    mkdir -p -- "$RUN/logs"
    for file in "$STAGING"/logs/*.log; do [[ ! -f $file ]] || cat -- "$file" >>"$RUN/logs/${file##*/}"; done
}
