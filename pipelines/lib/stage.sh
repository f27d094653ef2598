# shellcheck shell=bash
# What each script in stages/ begins with. It gets RUN, the run's settings in SET, and ways to build the COMMAND of its
# program and run it.
set -euo pipefail
exec 2>&"$GAE_STDERR_FD" {GAE_STDERR_FD}>&- # see the end of chain.sh
GOAL=$GAE_GOAL RUN=$GAE_RUN
STAGING=$RUN/.gae-staging
# shellcheck source=pipelines/lib/common.sh
source "${BASH_SOURCE[0]%/*}/common.sh"

# A trap waits for the program that is running, which a signal to the whole process group has asked to save.
trap 'exit "$STATUS_STOPPED"' INT TERM USR1
# Make would report any failure as 2, so the status also goes to the holder of the lock.
report_failure() {
    [[ $1 == 0 ]] || echo "$1" >&"$GAE_JOB_FD"
}
trap 'report_failure $?' EXIT

declare -A SET
read_settings "$RUN" SET
COMMAND=()

# add_option KEY --option: if that setting has a value.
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

# The dataset of a run that is being prepared: one that is up to date is not loaded again.
# shellcheck disable=SC2034
if [[ -f $STAGING/dataset.h5 ]]; then DATASET=$STAGING/dataset.h5; else DATASET=$RUN/dataset.h5; fi

# is_out_of_date STAGE OPTION...: ask gae-folder, and leave its status in ANSWER and its output in REPLY.
is_out_of_date() {
    ANSWER=0
    REPLY=$("$BIN/gae-folder" begin "$RUN" "$@") || ANSWER=$?
    [[ $ANSWER == @(0|3|4) ]] || exit "$ANSWER"
    [[ $ANSWER != 3 ]]
}

# logged LOG: run COMMAND with its messages copied there.
logged() {
    local options=()
    [[ ${COMMAND[0]} != mpirun ]] || options=(--mpirun)
    "$BIN/gae-folder" log "$1" "${options[@]}" -- "${COMMAND[@]}"
}

# record STAGE OPTION...: tell gae-folder that the stage is done.
record() {
    "$BIN/gae-folder" end "$RUN" "$@"
}

# give_up STAGE STATUS: after a failure, the results that a forced run had set aside may come back.
give_up() {
    record "$1" --status "$2" || true
    exit "$2"
}

# spell_make TARGET KEY...: the command line that would repeat these settings, for hints.
spell_make() {
    local key
    printf '%s %s' "$LAUNCHER" "$1"
    for key in "${@:2}"; do [[ -z ${SET[$key]} ]] || printf ' %s=%s' "$key" "$(quoted "${SET[$key]}")"; done
    ! is_given RUN || printf ' RUN=%s' "$(quoted "$RUN")"
}
