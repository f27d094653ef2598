# shellcheck shell=bash
# The RUN folder: finding it, and replacing our own files in it without losing any.

# Where FORCE=1 keeps the old results until the new run has its own.
PREVIOUS=.previous
# Holds the settings of a FORCE=1 goal until it is done, so that the same command continues it instead of starting again.
FORCED=.forced

default_run() {
    local goal kinds=()
    for goal in "$GOAL" ${GAE_GOALS-}; do
        case $goal in
        pretrain | finetune | embed) kinds=("$goal") ;;
        restore | retrain) kinds=(finetune) ;;
        *) continue ;;
        esac
        [[ $goal != "$GOAL" ]] || break
    done
    ((${#kinds[@]})) || for goal in pretrain finetune embed; do [[ ! -d runs/$goal ]] || kinds+=("$goal"); done
    ((${#kinds[@]} == 1)) || fail "it is not clear which run is meant" "name it: RUN=runs/pretrain, for example"
    REPLY=runs/${kinds[0]}
}

find_run() {
    if is_given RUN; then
        user_path "$GAE_ARG_RUN"
    elif [[ $GOAL == demo-* ]]; then
        REPLY=runs/demo
    else
        default_run
    fi
    RUN=$REPLY
    while [[ $RUN == ?*/ ]]; do RUN=${RUN%/}; done
    [[ $GOAL != demo-* ]] || RUN+=/${GOAL#demo-}
    [[ ! -e $RUN || -d $RUN ]] || fail "RUN '$RUN' is not a directory" "choose another RUN"
}

# For the stages after `prepare`.
open_run() {
    read_settings
    use_recorded_settings
}

# publish_text FILE TEXT: atomically, and only if it differs.
publish_text() {
    [[ ! -f $1 || $(<"$1") != "$2" ]] || return 0
    REPLY=$({ printf '%s\n' "$2" >"$1.tmp" && sync -- "$1.tmp" && mv -f -- "$1.tmp" "$1"; } 2>&1) ||
        fail "cannot write '$1': ${REPLY##*: }" "check the free space and the permissions, then run the same command again"
}

# Fill OWN with the files under $1 that this pipeline writes, relative to it, and `settings` last. Logs stay.
list_own_files() {
    local file
    OWN=()
    for file in "$1"/{metrics.json,embeddings.h5,report.html,.evaluated} \
        "$1"/{,scratch/}{final,checkpoints,restored}/{checkpoint,metrics.jsonl,restore.json} \
        "$1"/{,scratch/}{final,checkpoints,checkpoints/resume,restored}/model.ckpt{,-[0-9]*}.{index,meta,json,data-00000-of-00001} \
        "$1"/{,scratch/}checkpoints/{meta_graph.pb,events.out.tfevents.*.gae,projector_{config.pbtxt,tensors.tsv,metadata.tsv}} \
        "$1"/{restored,scratch}/metrics.json \
        "$1"/{model.meta,dataset.h5,settings}; do
        [[ ! -f $file ]] || OWN+=("${file#"$1"/}")
    done
}

has_checkpoint() {
    local file
    for file in "$1"/model.ckpt*.index; do [[ ! -f $file ]] || return 0; done
    return 1
}

has_results() {
    [[ -e $RUN/metrics.json || -e $RUN/embeddings.h5 ]] || has_checkpoint "$RUN/final" ||
        has_checkpoint "$RUN/checkpoints" || has_checkpoint "$RUN/restored"
}

# move_own_files FROM [TO]: without TO, delete them.
move_own_files() {
    local file
    list_own_files "$1"
    for file in "${OWN[@]}"; do
        if (($# == 1)); then
            rm -f -- "$1/$file"
        else
            [[ $file != */* ]] || mkdir -p -- "$2/${file%/*}"
            mv -f -- "$1/$file" "$2/$file"
        fi
    done
    rmdir -- "$1"/{,scratch/}{final,checkpoints/resume,checkpoints,restored} "$1/scratch" 2>/dev/null || true
}

# Renamed first, so that a kill never leaves half of them.
drop_previous_results() {
    [[ -d $RUN/$PREVIOUS ]] || return 0
    mv -- "$RUN/$PREVIOUS" "$RUN/.gae-tmp-previous"
    rm -rf -- "$RUN/.gae-tmp-previous"
}

# The settings move last: without them, PREVIOUS is what a killed call of this began.
set_results_aside() {
    if [[ -f $RUN/$PREVIOUS/settings && ! -e $RUN/metrics.json ]]; then
        move_own_files "$RUN" # an unfinished replacement; the results worth keeping are already aside
    else
        [[ ! -f $RUN/$PREVIOUS/settings ]] || drop_previous_results
        mkdir -p -- "$RUN/$PREVIOUS"
        move_own_files "$RUN" "$RUN/$PREVIOUS"
    fi
}

# After a failure: if FORCE=1 set results aside and the new run has nothing of its own yet, put them back.
bring_results_back() {
    [[ -d $RUN/$PREVIOUS ]] || return 0
    if has_checkpoint "$RUN/checkpoints"; then
        say "the results that this run replaces are still in '$RUN/$PREVIOUS'"
        return 0
    fi
    move_own_files "$RUN"
    move_own_files "$RUN/$PREVIOUS" "$RUN"
    rmdir -- "$RUN/$PREVIOUS"
    rm -f -- "$RUN/$FORCED"
    say "'$RUN' keeps its earlier results"
}
