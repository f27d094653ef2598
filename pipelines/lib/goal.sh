# shellcheck shell=bash
# What a goal makes of the command line and of RUN's record: its settings, and whether it must read its inputs.

declare -A SET RECORDED # filled by settings.sh

is_whole_pipeline() {
    [[ $GOAL == pretrain || $GOAL == finetune || $GOAL == embed || $GOAL == demo-* ]]
}

refuse_unused() {
    local key
    for key; do
        ! is_given "$key" || fail "${SET[kind]} takes no $key" "leave it out; '$LAUNCHER help' shows what each target takes"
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
            fail "'$RUN' holds no run" "name one with RUN" \
                "or start one with '$LAUNCHER pretrain' or '$LAUNCHER finetune CKPT=...'"
        SET[kind]=finetune
    fi
    # In `make pretrain finetune CKPT=...`, each goal leaves the other's variables alone.
    if [[ ${SET[kind]} == pretrain ]]; then
        [[ ${GAE_GOALS-} =~ finetune|embed|rename|export|compare ]] || refuse_unused CKPT RESTORE_FLAGS
        SET[CKPT]='' SET[RESTORE_FLAGS]=''
    elif [[ -z ${SET[CKPT]} ]]; then
        fail "CKPT is missing" "name the checkpoint to start from: CKPT=runs/pretrain, for example"
    elif [[ ${SET[kind]} == embed && ! ${GAE_GOALS-} =~ pretrain|finetune ]]; then
        refuse_unused CONFIG BUILD_FLAGS RESTORE_FLAGS TRAIN_FLAGS
    elif [[ ${SET[kind]} == embed ]]; then
        SET[STEPS]=''
    fi
    [[ ${SET[kind]}/$GOAL != @(pretrain/restore|embed/@(restore|retrain|resave)) ]] ||
        fail "'$RUN' was made by '${SET[kind]}', which has no such stage" "use '$LAUNCHER finetune CKPT=...' with another RUN"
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
