# shellcheck shell=bash
# Errors, quoting, and running a program with a log.

say() {
    printf '%s\n' "$*" >&2
}

# fail MESSAGE HINT...
fail() {
    say "$GOAL: error: $1"
    shift
    local hint
    for hint; do say "hint: $hint"; done
    exit 1
}

# split_words NAME TEXT: fill WORDS as the shell would split TEXT, honouring quotes but expanding only a leading ~/.
split_words() {
    local text=$2 word='' started='' quote='' char i
    WORDS=()
    for ((i = 0; i < ${#text}; i++)); do
        char=${text:i:1}
        if [[ $char == "\\" && (-z $quote || ($quote == '"' && ${text:i+1:1} == [\"\\])) ]]; then
            i=$((i + 1)) started=1
            word+=${text:i:1}
        elif [[ -n $quote && $char == "$quote" ]]; then
            quote=''
        elif [[ -z $quote && $char == [\"\'] ]]; then
            quote=$char started=1
        elif [[ -z $quote && $char == [[:space:]] ]]; then
            [[ -z $started ]] || WORDS+=("$word")
            word='' started=''
        elif [[ -z $started && ${text:i:2} == \~/ ]]; then
            word=$(home_directory) started=1
        else
            word+=$char started=1
        fi
    done
    [[ -z $quote ]] || fail "$1 has a quote ($quote) that is never closed" "close it, or put a backslash before it"
    [[ -z $started ]] || WORDS+=("$word")
}

# The inverse, for commands that the user may copy.
quoted() {
    if [[ $1 =~ ^[A-Za-z0-9_./=:,+@%-]+$ ]]; then
        printf '%s' "$1"
    else
        printf "'%s'" "${1//\'/\'\\\'\'}"
    fi
}

home_directory() {
    printf '%s' ~
}

# Sets REPLY to a path that no program can take for an option.
user_path() {
    case $1 in
    \~ | \~/*) REPLY=$(home_directory)${1:1} ;;
    -*) REPLY=./$1 ;;
    *) REPLY=$1 ;;
    esac
}

# Of standard input.
digest() {
    local line
    line=$(sha256sum)
    printf '%s\n' "${line%% *}"
}

# Empty if there is no such file.
file_digest() {
    [[ ! -f $1 ]] || digest <"$1"
}

# Copies a program's messages to the log and to stderr. It outlives a signal, so that the last words are not lost.
relay() {
    trap '' INT TERM USR1 PIPE
    set +e
    local line
    while IFS= read -r line; do
        printf '%s\n' "$line" >>"$1"
        [[ -t 2 && ${TERM-} != dumb && $line == 'step '* ]] || printf '%s\n' "$line" >&2
    done
}

# logged LOG COMMAND...: run COMMAND with its stderr copied to LOG, pass signals on to it, and return its status.
logged() {
    local log=$1 messages terminal relay_pid pid status=0 word
    shift
    mkdir -p -- "${log%/*}"
    {
        printf '# %(%F %T)T' -1
        for word; do printf ' %s' "$(quoted "$word")"; done
        printf '\n'
    } >>"$log"
    exec {terminal}>&2 {messages}> >(relay "$log")
    relay_pid=$!
    GAE_PROGRESS_FD=$terminal "$@" 2>&"$messages" &
    pid=$!
    trap 'kill -TERM "$pid" 2>/dev/null || true' INT TERM USR1
    exec {messages}>&- {terminal}>&-
    while kill -0 "$pid" 2>/dev/null; do wait "$pid" || true; done
    wait "$pid" || status=$?
    wait "$relay_pid" || true
    trap - INT TERM USR1
    return "$status"
}
