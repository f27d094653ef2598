# shellcheck shell=bash
# This process as a job: stopping on a signal, running programs with a log, QUIET=1, and the last words.

STATUS_STOPPED=75
STOPPING='' CHILD='' PROGRAM_FAILED='' QUIET_LOG='' REPORT_FD=''

# To the launcher, bin/gae, which may be gone.
report() {
    [[ -z $REPORT_FD ]] || (echo "$*" >&"$REPORT_FD") 2>/dev/null || true
}

request_stop() {
    [[ -n $STOPPING ]] || mark_lock_as_leaving
    STOPPING=1
}

stop_if_asked() {
    [[ -z $STOPPING ]] || exit "$STATUS_STOPPED"
}

# Programs explain their own failures, and `fail` ours. This is for a helper such as mv.
explain_failure() {
    [[ -n $STOPPING || $BASH_SUBSHELL != 0 ]] ||
        fail "'${1%% *}' failed in '${RUN-.}'" "check the free space and the permissions, then run the same command again"
}

begin_job() {
    REPORT_FD=${GAE_REPORT_FD-}
    unset GAE_REPORT_FD
    # A program must not outlive this script, or it would keep the lock.
    TIED=(setpriv --pdeathsig KILL)
    "${TIED[@]}" true 2>/dev/null || TIED=()
    trap request_stop INT TERM USR1
    trap 'explain_failure "$BASH_COMMAND"' ERR
    trap 'end_job $?' EXIT
    report "started $$"
}

end_job() {
    local status=$1
    set +e
    trap - ERR
    trap '' INT TERM USR1 PIPE
    # A signal to the whole process group also ends helpers, in whatever way.
    [[ -z $STOPPING || -n $PROGRAM_FAILED || $status == 0 ]] || status=$STATUS_STOPPED
    release_run
    [[ -z $QUIET_LOG ]] || end_quiet "$status"
    report "ended $status"
    exit "$status"
}

# go_quiet LOG: all that follows goes there. If it cannot be written, nothing is hidden.
go_quiet() {
    { mkdir -p -- "${1%/*}" && printf '# %(%F %T)T %s\n' -1 "$GOAL" >>"$1"; } 2>/dev/null || return 0
    QUIET_LOG=$1 QUIET_START=$(wc -c <"$1")
    exec {LOUD_FD}>&2 >>"$1" 2>&1
}

end_quiet() {
    local cause
    (($1)) || return 0
    cause=$(tail -c "+$((QUIET_START + 1))" -- "$QUIET_LOG" | sed -n '/: error: /,$p')
    if (($1 == STATUS_STOPPED)); then
        cause="$GOAL: stopped early; run the same command to go on"
    elif [[ $cause != *"hint: "* ]]; then # the log itself may be what could not be written
        cause=${LAST_WORDS:-$GOAL: error: a stage failed with status $1; check the free space}
    fi
    printf '%s\nthe log is %s\n' "$cause" "$(realpath -m -- "$QUIET_LOG")" >&"$LOUD_FD"
}

# await_child SIGNAL: wait for CHILD, the newest background job, and return its status. A stop is passed on as SIGNAL,
# again and again, since a program that is just starting can miss it.
await_child() {
    local status=0 turn=0
    while kill -0 "$CHILD" 2>/dev/null; do
        if [[ -z $STOPPING ]]; then
            wait "$CHILD" 2>/dev/null || true
        else
            ((turn++ % 100)) || kill -"$1" "$CHILD" 2>/dev/null || true
            sleep 0.02 || true
        fi
    done
    wait "$CHILD" 2>/dev/null || status=$?
    return "$status"
}

# Copies a program's messages to the log and to stderr, and its error to stdout. It outlives a signal, so that the last
# words are not lost.
relay() {
    trap '' INT TERM USR1 PIPE
    trap - ERR
    set +e
    local line
    while IFS= read -r line; do
        printf '%s\n' "$line" >>"$1" 2>/dev/null
        [[ -n $2 && $line == 'step '* ]] || printf '%s\n' "$line" >&2
        [[ -z $QUIET_LOG || $line != @(*": error: "*|"hint: "*) ]] || printf '%s\n' "$line"
    done
}

# logged LOG COMMAND...: run COMMAND with its stderr copied to LOG, pass a stop on to it, and return its status.
logged() {
    local log=$1 messages terminal relay_pid errors status=0 word signal=TERM has_bar='' session=()
    shift
    stop_if_asked
    mkdir -p -- "${log%/*}"
    {
        printf '# %(%F %T)T' -1
        for word; do printf ' %s' "$(quoted "$word")"; done
        printf '\n'
    } >>"$log" 2>/dev/null
    if [[ $1 == mpirun ]]; then
        # It hands SIGUSR1 to the ranks but answers other signals by killing them, so it is kept out of their way.
        signal=USR1 session=(setsid)
    elif [[ -t 2 && ${TERM-} != dumb ]]; then
        has_bar=1
    fi
    exec {errors}<> <(:) {terminal}>&2 # a pipe, since a full disk must not swallow the error that says so
    exec {messages}> >(relay "$log" "$has_bar" >&"$errors")
    relay_pid=$!
    GAE_PROGRESS_FD=${has_bar:+$terminal} "${TIED[@]}" "${session[@]}" "$@" 2>&"$messages" &
    CHILD=$!
    exec {messages}>&- {terminal}>&-
    await_child "$signal" || status=$?
    CHILD=$relay_pid
    await_child 0 || true
    LAST_WORDS=''
    while read -t 0 -u "$errors" && IFS= read -r -u "$errors" word; do LAST_WORDS+=${LAST_WORDS:+$'\n'}$word; done
    exec {errors}>&-
    judge_status "${1##*/}" "$status"
}

# judge_status PROGRAM STATUS: return STATUS, or that of a stop if one of its signals ended the program.
judge_status() {
    local signal=''
    (($2 <= 128)) || signal=$(kill -l "$2" 2>/dev/null)
    if [[ $signal == @(INT|TERM|USR1) ]]; then
        return "$STATUS_STOPPED"
    elif [[ -n $signal ]]; then
        say "$GOAL: error: $1 was ended by SIG$signal"
        say "hint: run the same command to go on; if nobody sent it, SIGKILL means that memory ran out"
    fi
    # mpirun has no status of its own for a stop that came before its ranks were ready.
    [[ $2 == @(0|"$STATUS_STOPPED") || ($1 == mpirun && -n $STOPPING && $2 != 1) ]] || PROGRAM_FAILED=1
    return "$2"
}
