# shellcheck shell=bash
# Errors, quoting and digests.

# How the user starts a goal, for hints.
# shellcheck disable=SC2034
LAUNCHER=${GAE_LAUNCHER:-make}

say() {
    printf '%s\n' "$*" >&2
}

# The same, unless QUIET=1.
tell() {
    [[ ${GAE_ARG_QUIET-} == 1 ]] || say "$@"
}

# fail MESSAGE HINT...
fail() {
    local hint
    LAST_WORDS="$GOAL: error: $1"
    shift
    for hint; do LAST_WORDS+=$'\n'"hint: $hint"; done
    # What goes wrong after a signal is its doing.
    [[ -n ${STOPPING-} ]] || say "$LAST_WORDS" || true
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
