#!/usr/bin/env bash
# nightly.sh FOLDER DATA=... [VARIABLE=value]...: keep FOLDER/latest trained on the data as it is now.
# If the data or the variables changed, it fine-tunes that run into FOLDER/DATE-DIGEST, and then moves the link, unless
# the new run is clearly worse. On the first night it pretrains, or fine-tunes CKPT if that is given. It prints only
# when it fails or the run breaks with its model. Its own variables are ACCEPT, CLASSIFY and CLASSIFY_FLAGS;
# see docs/batch.md.
set -euo pipefail
export PATH=${PATH:-/usr/bin:/bin}
GOAL=nightly
# shellcheck source=pipelines/lib/common.sh
source "$(dirname -- "$(realpath -- "${BASH_SOURCE[0]}")")/../lib/common.sh"

(($# >= 2)) || fail "a folder and DATA are needed" "for example: gae nightly /srv/models DATA=/srv/graph/edges.csv"
user_path "$1"
folder=$REPLY
shift

data='' source='' accept='' classify='' paths=() load=() variables=() restoring=() classifying=() asked=()
for word; do
    user_path "${word#*=}"
    [[ $word != @(DATA|FEATURES|TARGET_FEATURES|LABELS)=?* ]] || paths+=("${word%%=*}=$REPLY")
    case $word in
    DATA=*) data=$REPLY ;;
    FEATURES=*) load+=(--features "$REPLY") ;;
    TARGET_FEATURES=*) load+=(--target-features "$REPLY") ;;
    LABELS=*) load+=(--labels "$REPLY") ;;
    LOAD_FLAGS=*) split_words LOAD_FLAGS "${word#*=}" && load+=("${WORDS[@]}") ;;
    THREADS=* | DEVICE=* | MEMORY=*) classifying+=("$word") ;;
    CKPT=*) source=$REPLY && continue ;;
    RESTORE_FLAGS=*) restoring=("$word") && continue ;;
    ACCEPT=[01]) accept=${word#*=} && continue ;;
    CLASSIFY=[01]) classify=${word#*=} && asked+=("$word") && continue ;;
    CLASSIFY_FLAGS=*) classifying+=("EVAL_FLAGS=${word#*=}") && asked+=("$word") && continue ;;
    ACCEPT=* | CLASSIFY=*) fail "${word%%=*} is '${word#*=}'" "give ${word%%=*}=1 or ${word%%=*}=0" ;;
    RUN=* | SEEDS=*) fail "it takes no ${word%%=*}" "leave it out: each night's run gets a folder of its own in '$folder'" ;;
    esac
    variables+=("$word")
done
[[ -n $data ]] || fail "DATA is missing" "name the graph's file or folder: DATA=/srv/graph/edges.csv"

# work GOAL VARIABLE=value...: an unfinished run goes on, unless it read other data than the digest below saw, or its
# config has been edited since.
work() {
    "$ROOT/bin/gae" "$1" QUIET=1 "${@:2}" FORCE=changed &
    job=$!
    trap 'kill -TERM "$job" 2>/dev/null || true' INT TERM USR1
    while kill -0 "$job" 2>/dev/null; do wait "$job" || true; done
    trap - INT TERM USR1
    wait "$job"
}

# Prints "whole" or "cut", and its variable, for each text file among the inputs or at the top of a folder of a few.
list_endings() {
    local input file files
    for input in "${paths[@]}"; do
        files=("${input#*=}")
        [[ ! -d ${files[0]} ]] || files=("${files[0]}"/*)
        for file in "${files[@]:0:20}"; do
            if [[ -f $file ]] && grep -qI '' -- "$file"; then
                [[ -z $(tail -c 1 -- "$file" | tr -d '\r' | tr '\0' 0) ]] && printf 'whole ' || printf 'cut '
                printf '%s\n' "${input%%=*}${file#"${input#*=}"}"
            fi
        done
    done
}

list_cut_files() {
    local ending name
    while read -r ending name; do
        [[ $ending != cut ]] || ! grep -qsxF -- "whole $name" "$folder/latest/nightly-endings" ||
            echo "$name ends in the middle of a line, and did not before"
    done <<<"$endings"
}

# An earlier run that has been stripped to its model has nothing to say.
is_comparable() {
    [[ -f $1/dataset.h5 && -f $1/metrics.json ]]
}

# hold_back REASONS, if there are any.
hold_back() {
    [[ -z $1 || $accept == 1 ]] || fail "'$run' is held back, and '$folder/latest' stays as it was: ${1//$'\n'/; }" \
        "check that the files are whole, and headed as before; a program that updates one should write a new file, and rename that over the old one" \
        "if the change is real, run the same command with ACCEPT=1"
}

# Sets `declines` to the reasons against the night's run, and `breaks` to those that are told even if it is published.
# `growth` is how many nights have passed without a loss of edges, or nothing once there was one.
judge_run() {
    local against=() strict=''
    declines='' breaks='' growth=0
    [[ -n $source ]] || return 0
    ! is_comparable "$source" || against=(--against "$source")
    [[ $("$BIN/gae-ckpt" latest "$source").index -ef $ROOT/data/base/model.ckpt.index ]] ||
        breaks=$("$BIN/gae-compare" "$run" --breaks "${against[@]}")
    [[ -e $folder/latest ]] || return 0
    declines=$breaks
    if is_comparable "$source"; then
        growth=$(cat -- "$source/nightly-growth" 2>/dev/null) || growth=0
        [[ -z $growth ]] || strict=$("$BIN/gae-compare" "$run" "${against[@]}" --edge-loss 0.01)
        if [[ $growth == [1-9]* ]]; then
            declines=$(awk '/^the graph shrank from .* edges/ { $0 = $0 ", though it had always grown" } 1' <<<"$strict")
        elif [[ $accept != 1 ]]; then
            declines=$("$BIN/gae-compare" "$run" "${against[@]}")
        fi
        [[ $growth =~ ^[0-9]+$ && $strict != *"shrank from "*" edges to"* ]] && growth=$((growth + 1)) || growth=''
    fi
    declines=$(sed '/^$/d' <<<"$declines" && list_cut_files)
}

# Sets REPLY to the prefix of the last night's classifier, or else of the one in CKPT; or to nothing.
find_classifier() {
    local holder
    REPLY=''
    for holder in "$folder/latest" ${first_source:+"$first_source"}; do
        [[ -e $holder/classifier ]] || continue
        REPLY=$("$BIN/gae-ckpt" latest "$holder/classifier") ||
            fail "the classifier in '$holder' cannot be read" "fit a new one with CLASSIFY=1, or go without one with CLASSIFY=0"
        return
    done
    if [[ -n $first_source ]] && "$BIN/gae-ckpt" list "$first_source" classifier/bias &>/dev/null; then
        REPLY=$("$BIN/gae-ckpt" latest "$first_source")
    fi
}

# carry_classifier PREFIX: the run gets a copy, so that earlier runs can be deleted.
carry_classifier() {
    local file
    mkdir -p -- "$run/classifier"
    for file in "$1".{meta,data-*,index}; do cp -- "$file" "$run/classifier/model.ckpt${file#"$1"}"; done
    sync -- "$run/classifier"/*
}

mkdir -p -- "$folder"
exec {lock}>>"$folder/.nightly"
# Status 1 means that the lock is taken. On a file system that has no locks, the run goes on and warns.
flock --nonblock "$lock" 2>/dev/null || (($? != 1)) ||
    fail "an earlier job is still working in '$folder': $(<"$folder/.nightly")" "wait for it to end"
printf 'process %s on %s, since %(%F %T)T\n' $$ "$HOSTNAME" -1 >"$folder/.nightly"

[[ -x $BIN/gae-load ]] || "$ROOT/bin/gae" all QUIET=1
inputs=$("$BIN/gae-load" "$data" "${load[@]}" --fingerprint && printf '%s\n' "${variables[@]}" "${asked[@]}")
inputs=$(digest <<<"$inputs")
endings=$(list_endings)
first_source=$source
if [[ -e $folder/latest ]]; then
    [[ $(cat -- "$folder/latest/nightly-inputs" 2>/dev/null) != "$inputs" ]] || exit 0
    source=$(realpath -- "$folder/latest")
elif [[ -L $folder/latest ]]; then
    fail "'$folder/latest' links to a run that is gone" "point it at the run to go on from, or remove it to start again"
fi

# The digest tells two runs of one day apart, and finds one that an earlier night left unfinished or held back.
name=$(digest <<<"$inputs ${source##*/}")
printf -v run '%s/%(%F)T-%s' "$folder" -1 "${name:0:8}"
for unfinished in "$folder"/????-??-??-"${name:0:8}"; do [[ ! -d $unfinished ]] || run=$unfinished; done

goal=(pretrain)
[[ -z $source ]] || goal=(finetune CKPT="$source" "${restoring[@]}")
work "${goal[@]}" "${variables[@]}" RUN="$run"
judge_run
hold_back "$declines"

[[ -n $classify ]] || find_classifier
if [[ $classify == 1 ]]; then
    work classify CKPT="$run" "${classifying[@]}" RUN="$run/classifier"
    if [[ $accept != 1 ]] && is_comparable "$folder/latest/classifier"; then
        declines=$("$BIN/gae-compare" "$run/classifier" --against "$folder/latest/classifier")
        hold_back "$declines"
    fi
    ln -sfn classifier/predictions.csv "$run/predictions.csv"
elif [[ -z $classify && -n $REPLY ]]; then
    carry_classifier "$REPLY"
    work predict CKPT="$run/classifier" DATA="$run/dataset.h5" "${classifying[@]}" RUN="$run/predict"
    ln -sfn predict/predictions.csv "$run/predictions.csv"
fi

echo "$endings" >"$run/nightly-endings"
echo "$growth" >"$run/nightly-growth"
echo "$inputs" >"$run/nightly-inputs"
ln -sfn -- "${run##*/}" "$folder/.latest"
sync -- "$run"/nightly-* "$run" "$folder"
mv -fT -- "$folder/.latest" "$folder/latest"
[[ -z $breaks ]] || say "warning: '$run' is published, but ${breaks//$'\n'/; }"
