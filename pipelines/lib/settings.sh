# shellcheck shell=bash
# A run's settings: from the command line, and as recorded in RUN/settings so that a stage can run alone.
# A line of that file is KEY=VALUE, with \\ and \n for a backslash and a newline. It is never executed.

SETTINGS_FORMAT=1
PATH_KEYS=(DATA FEATURES LABELS CONFIG CKPT)
INPUT_KEYS=("${PATH_KEYS[@]}" SEED LOAD_FLAGS BUILD_FLAGS RESTORE_FLAGS)
OTHER_KEYS=(STEPS THREADS DEVICE RANKS MPI_FLAGS TRAIN_FLAGS EVAL_FLAGS)
# kind is pretrain, finetune or embed; demo names a generated graph; the rest are digests.
DERIVED_KEYS=(kind demo inputs dataset model start prepared)

declare -A SET RECORDED

# Sets REPLY to a variable of the command line.
argument() {
    local name=GAE_ARG_$1
    REPLY=${!name-}
}

is_given() {
    local name=GAE_ARG_$1
    [[ -n ${!name-} ]]
}

is_path_key() {
    [[ " ${PATH_KEYS[*]} " == *" $1 "* ]]
}

check_arguments() {
    local key
    for key in STEPS SEED THREADS; do
        argument "$key"
        [[ $REPLY =~ ^[0-9]{0,18}$ ]] || fail "$key is '$REPLY'" "give a whole number, 0 or more"
    done
    for key in FORCE QUIET; do
        argument "$key"
        [[ $REPLY =~ ^[01]?$ ]] || fail "$key is '$REPLY'" "give $key=1, or leave it out"
    done
    [[ ${GAE_ARG_RANKS-} =~ ^([1-9][0-9]{0,5})?$ ]] || fail "RANKS is '$GAE_ARG_RANKS'" "give a whole number, 1 or more"
    [[ ${GAE_ARG_LAUNCH-} =~ ^(local|slurm)?$ ]] || fail "LAUNCH is '$GAE_ARG_LAUNCH'" "give LAUNCH=slurm, or leave it out"
    ! is_given SEEDS || list_seeds
    for key in {LOAD,BUILD,RESTORE,TRAIN,EVAL,RENAME,EXPORT,MPI,SLURM}_FLAGS; do
        argument "$key"
        split_words "$key" "$REPLY"
    done
}

read_settings() {
    local line key
    for key in "${INPUT_KEYS[@]}" "${OTHER_KEYS[@]}" "${DERIVED_KEYS[@]}" format; do RECORDED[$key]=''; done
    [[ -f $RUN/settings ]] || return 0
    while IFS= read -r line; do
        [[ $line =~ ^([A-Za-z_]+)= ]] || continue
        key=${BASH_REMATCH[1]}
        printf -v REPLY '%b' "${line#*=}"
        RECORDED[$key]=$REPLY
    done <"$RUN/settings"
    [[ ${RECORDED[format]} =~ ^[0-9]+$ && -n ${RECORDED[kind]} ]] ||
        fail "'$RUN/settings' is not the settings file of a run" "use another RUN, or move that file away"
    ((10#${RECORDED[format]} <= SETTINGS_FORMAT)) ||
        fail "'$RUN/settings' has format version ${RECORDED[format]}, but this pipeline reads up to $SETTINGS_FORMAT" \
            "upgrade these tools"
}

use_recorded_settings() {
    local key
    for key in "${!RECORDED[@]}"; do SET[$key]=${RECORDED[$key]}; done
}

# Lay the command line over SET.
use_arguments() {
    local key
    for key in "${INPUT_KEYS[@]}" "${OTHER_KEYS[@]}" "${DERIVED_KEYS[@]}"; do
        argument "$key"
        [[ -z $REPLY ]] || ! is_path_key "$key" || find_input "$key" "$REPLY"
        SET[$key]=${REPLY:-${SET[$key]-}}
    done
}

format_settings() {
    local key value
    printf 'format=%s\n' "$SETTINGS_FORMAT"
    for key in "${INPUT_KEYS[@]}" "${OTHER_KEYS[@]}" "${DERIVED_KEYS[@]}"; do
        value=${SET[$key]}
        if [[ -n $value && $value != /* ]] && is_path_key "$key"; then
            { [[ $key == DATA ]] && is_catalog_name "$value"; } || value=$PWD/$value
        fi
        value=${value//\\/\\\\}
        [[ -z $value ]] || printf '%s=%s\n' "$key" "${value//$'\n'/\\n}"
    done
}

write_settings() {
    publish_text "$RUN/settings" "$(format_settings)"
}

# add_option KEY --option: append the option to COMMAND if that setting has a value.
add_option() {
    [[ -z ${SET[$1]} ]] || COMMAND+=("$2" "${SET[$1]}")
}

add_flags() {
    split_words "$1" "${SET[$1]}"
    COMMAND+=("${WORDS[@]}")
}

add_device_options() {
    add_option THREADS --threads
    add_option DEVICE --device
}

# sort_flags KEY: the words of that setting, as TUNING (those that only fine-tuning takes) and OTHER_WORDS.
sort_flags() {
    TUNING=() OTHER_WORDS=()
    split_words "$1" "${SET[$1]}"
    set -- "${WORDS[@]}"
    while (($#)); do
        case $1 in
        --freeze | --learning-rate | --anchor) TUNING+=("${@:1:2}") && shift $(($# > 1)) ;;
        --freeze=* | --learning-rate=* | --anchor=*) TUNING+=("$1") ;;
        *) OTHER_WORDS+=("$1") ;;
        esac
        shift
    done
}

# The command line that would repeat these settings, for hints: spell_make TARGET KEY...
spell_make() {
    local key
    printf '%s %s' "$LAUNCHER" "$1"
    shift
    for key; do [[ -z ${SET[$key]} ]] || printf ' %s=%s' "$key" "$(quoted "${SET[$key]}")"; done
    ! is_given RUN || printf ' RUN=%s' "$(quoted "$RUN")"
}
