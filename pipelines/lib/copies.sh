# shellcheck shell=bash
# The goals that copy CKPT to OUT in another form: rename and export.

# start_copy PROGRAM EXAMPLE: begin the COMMAND of a program that turns CKPT into OUT.
start_copy() {
    local key
    COMMAND=("$BIN/$1")
    for key in CKPT OUT; do
        is_given "$key" || fail "$key is missing" "for example: $LAUNCHER $GOAL CKPT=runs/pretrain $2"
        argument "$key"
        user_path "$REPLY"
        COMMAND+=("$REPLY")
    done
    [[ ${GAE_ARG_FORCE-} != 1 ]] || COMMAND+=(--force)
}

# These have no RUN and so no log.
run_copy() {
    local messages status=0
    if [[ ${GAE_ARG_QUIET-} == 1 ]]; then
        messages=$("${TIED[@]}" "$@" 2>&1) || status=$?
        ((status == 0)) || say "$messages"
    else
        "${TIED[@]}" "$@" || status=$?
    fi
    judge_status "${1##*/}" "$status" || exit
}

stage_rename() {
    start_copy gae-rename 'OUT=renamed/ ADD_PREFIX=old/'
    ! is_given ADD_PREFIX || COMMAND+=(--add-prefix "$GAE_ARG_ADD_PREFIX")
    split_words RENAME_FLAGS "${GAE_ARG_RENAME_FLAGS-}"
    run_copy "${COMMAND[@]}" "${WORDS[@]}"
}

stage_export() {
    start_copy gae-export OUT=exported
    split_words EXPORT_FLAGS "${GAE_ARG_EXPORT_FLAGS-}"
    run_copy "${COMMAND[@]}" "${WORDS[@]}"
}
