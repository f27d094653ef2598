#!/usr/bin/env bash
# chain.sh GOAL RUN: with RUN locked, settle the run's settings, have gae-folder plan it, and start the Make of chain.mk.
set -euo pipefail
GOAL=$1 RUN=$2
# shellcheck source=pipelines/lib/common.sh
source "${0%/*}/lib/common.sh"
# shellcheck source=pipelines/lib/inputs.sh
source "$ROOT/pipelines/lib/inputs.sh"

PATH_KEYS=(DATA FEATURES TARGET_FEATURES LABELS CONFIG CKPT)
INPUT_KEYS=("${PATH_KEYS[@]}" SEED LOAD_FLAGS BUILD_FLAGS RESTORE_FLAGS)
VARIABLES=("${INPUT_KEYS[@]}" STEPS THREADS DEVICE RANKS MPI_FLAGS TRAIN_FLAGS EVAL_FLAGS)
declare -A RECORDED SET=([source]='' [named]='' [command]=${GAE_COMMAND-})

# A stage that is called alone lays the command line over the run's record.
gather_variables() {
    local key name
    for key in "${VARIABLES[@]}" tag kind demo; do
        name=GAE_ARG_$key
        [[ $key != tag ]] || name=GAE_SEED_TAG
        REPLY=${!name-}
        [[ -z $REPLY || " ${PATH_KEYS[*]} " != *" $key "* ]] || find_input "$key" "$REPLY"
        is_whole_pipeline "$GOAL" || REPLY=${REPLY:-${RECORDED[$key]}}
        SET[$key]=$REPLY
    done
    ! is_given DATA || SET[demo]=''
}

# The two synthetic graphs share one feature space.
use_demo() {
    local key
    for key in DATA FEATURES TARGET_FEATURES LABELS CKPT; do
        ! is_given "$key" ||
            fail "the demo makes its own graphs and takes no $key" "use '$LAUNCHER pretrain' or '$LAUNCHER finetune'"
    done
    SET[kind]=${GOAL#demo-}
    if [[ ${SET[kind]} == pretrain ]]; then
        SET[demo]=first SET[RESTORE_FLAGS]=''
        say "== Pretraining on a synthetic graph"
    else
        SET[demo]=second SET[CKPT]=${RUN%/*}/pretrain SET[CONFIG]=''
        say $'\n'"== Fine-tuning that model on a second one"
    fi
}

choose_kind() {
    if is_whole_pipeline "$GOAL"; then
        SET[kind]=$GOAL
    elif [[ ${SET[kind]} != @(embed|classify|predict) && -z ${RECORDED[model]} && -n ${SET[CKPT]} && $GOAL != @(resave|evaluate) ]]; then
        SET[kind]=finetune # also if the data was loaded before the checkpoint was named
    elif [[ -z ${SET[kind]} && $GOAL == @(load|build|train) ]]; then
        SET[kind]=pretrain
    elif [[ -z ${SET[kind]} ]]; then
        local seeds=("$RUN"/seed-*/settings)
        [[ ! -f ${seeds[0]} ]] || fail "'$RUN' holds a run for each of several seeds" "give their SEEDS, or one of them as RUN"
        fail "'$RUN' holds no run" "name one with RUN" "or start one with '$LAUNCHER pretrain' or '$LAUNCHER finetune CKPT=...'"
    fi
}

refuse_unused() {
    local key remedy
    for key; do
        remedy="leave it out; '$LAUNCHER help' shows what each target takes"
        [[ ${SET[kind]}/$key != @(embed|classify)/*_FLAGS ]] ||
            remedy="its options, such as --adjacency and --learning-rate, go in EVAL_FLAGS"
        ! is_given "$key" || fail "${SET[kind]} takes no $key" "$remedy"
    done
}

# In `make pretrain finetune CKPT=...`, each goal leaves the other's variables alone.
fit_variables_to_kind() {
    if [[ ${SET[kind]} == pretrain ]]; then
        [[ ${GAE_GOALS-} =~ finetune|embed|classify|predict|rename|export|compare ]] || refuse_unused CKPT RESTORE_FLAGS
        SET[CKPT]='' SET[RESTORE_FLAGS]=''
    elif [[ -z ${SET[CKPT]} ]]; then
        fail "CKPT is missing" "name the checkpoint to start from: CKPT=runs/pretrain, for example"
    elif ! kind_trains "${SET[kind]}" && [[ ! ${GAE_GOALS-} =~ pretrain|finetune ]]; then
        refuse_unused BUILD_FLAGS RESTORE_FLAGS TRAIN_FLAGS
        [[ ${SET[kind]} != predict ]] || refuse_unused STEPS CONFIG
    elif ! kind_trains "${SET[kind]}"; then
        SET[STEPS]='' SET[CONFIG]=''
    fi
    [[ ${SET[kind]}/$GOAL != @(pretrain/restore|@(embed|classify|predict)/@(build|restore|train|retrain|resave)) ]] ||
        fail "'$RUN' was made by '${SET[kind]}', which has no such stage" "use '$LAUNCHER finetune CKPT=...' with another RUN"
}

# Without DATA: the first demo graph to pretrain on, and the second for a checkpoint that came from the first.
choose_demo_graph() {
    [[ -z ${SET[FEATURES]}${SET[TARGET_FEATURES]}${SET[LABELS]} ]] ||
        fail "FEATURES and LABELS need DATA" "add DATA=edges.csv"
    if [[ ${SET[kind]} == pretrain ]]; then
        SET[demo]=first
    elif was_made_with demo first "${SET[source]%/*}/.."; then
        SET[demo]=second
    else
        fail "DATA is missing" "name the graph for '${SET[CKPT]}': DATA=edges.csv, for example"
    fi
    say "no DATA given; using the ${SET[demo]} synthetic demo graph"
}

# Without DATA, classify and predict take the graph of the run that CKPT is from.
choose_run_dataset() {
    local dataset
    dataset=$(realpath -m -- "${SET[source]%/*}/../dataset.h5")
    [[ -f $dataset && -f ${dataset%/*}/settings ]] ||
        fail "DATA is missing, and '${SET[CKPT]}' is not a run with a dataset" "name the graph: DATA=edges.csv, for example"
    SET[DATA]=$dataset
    say "no DATA given; using the graph of '${SET[CKPT]}'"
}

# ask_folder COMMAND LAST_STAGE OPTION...
ask_folder() {
    local key settings=()
    for key in "${!SET[@]}"; do settings+=("$key=${SET[$key]}"); done
    "$BIN/gae-folder" "$1" "$RUN" "$2" "${settings[@]}" "${@:3}"
}

# A stage that is called alone trusts what the run has, unless it is given new inputs. Loading and building are about
# nothing else, so they always look at them.
reuses_preparation() {
    local key needed=$1 status=0
    [[ $GOAL == @(restore|train|retrain|resave|evaluate) ]] || return 1
    for key in "${INPUT_KEYS[@]}"; do ! is_given "$key" || return 1; done
    [[ $GOAL != @(resave|evaluate) ]] || needed=load
    ask_folder reuse "$needed" || status=$?
    [[ $status == @(0|3) ]] || exit "$status"
    return "$status"
}

read_settings "$RUN" RECORDED
gather_variables
if [[ $GOAL == demo-* ]]; then
    use_demo
else
    choose_kind
    fit_variables_to_kind
fi

declare -A LAST_PREPARATION=([pretrain]=build [finetune]=restore [embed]=load [classify]=load [predict]=load)
prepare=${LAST_PREPARATION[${SET[kind]}]}
[[ $GOAL != @(load|build) ]] || prepare=$GOAL

if reuses_preparation "$prepare"; then
    prepare=''
    [[ $GOAL != restore ]] || say "'$RUN/restored' is up to date"
else
    if [[ -n ${SET[CKPT]} ]]; then
        find_source "${SET[CKPT]}" "$RUN"
        SET[source]=$REPLY
    fi
    [[ -n ${SET[DATA]} || ${SET[kind]} != @(classify|predict) ]] || choose_run_dataset
    # A night's run keeps its classifier in a folder beside its encoder.
    if [[ ${SET[kind]} == predict && -d ${SET[CKPT]}/classifier ]] && ! "$BIN/gae-ckpt" list "${SET[source]}" classifier/bias &>/dev/null; then
        find_source "${SET[CKPT]}/classifier" "$RUN"
        SET[source]=$REPLY
    fi
    [[ -n ${SET[DATA]}${SET[demo]} ]] || choose_demo_graph
    ! is_catalog_name "${SET[DATA]}" "$RUN" || SET[named]=1
    options=()
    ! is_whole_pipeline "$GOAL" || options+=(--whole)
    # A goal that needs the run's model, and trains no other, must not replace it.
    [[ ${GAE_ARG_FORCE:-0} == 0 || ($GOAL == @(resave|evaluate) && ${SET[kind]} == @(pretrain|finetune)) ]] || options+=(--force "$GAE_ARG_FORCE")
    prepare=$(ask_folder plan "$prepare" "${options[@]}")
fi

unset MAKEFLAGS GNUMAKEFLAGS MAKEFILES
# Make would add a line of its own to the error of a stage. So its messages go to the holder of the lock, which shows them
# only if no stage has explained the failure, and each stage takes the real standard error back.
exec {GAE_STDERR_FD}>&2
export GAE_RUN=$RUN GAE_STAGES=$ROOT/pipelines/stages GAE_STDERR_FD
exec make --silent --no-builtin-rules --no-print-directory -f "$ROOT/pipelines/chain.mk" \
    GOAL="$GOAL" KIND="${SET[kind]}" PREPARE="$prepare" 2>&"$GAE_JOB_FD"
