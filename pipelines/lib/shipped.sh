# shellcheck shell=bash
# Our own configs and example, which a variable may name from any directory. A file of the user's always wins.

# find_input KEY PATH: sets REPLY to the file that the variable stands for.
find_input() {
    local names
    user_path "$2"
    if [[ $1 == CONFIG && $REPLY =~ ^[A-Za-z0-9_-]+$ && (! -e $REPLY || -d $REPLY) ]]; then
        REPLY=configs/$REPLY.json
        names=("$ROOT"/configs/*.json) names=("${names[@]##*/}")
        [[ -e $REPLY || -e $ROOT/$REPLY ]] ||
            fail "CONFIG '$2' is neither a file nor one of our configs" "give a JSON file, or one of: ${names[*]%.json}"
    fi
    if [[ $REPLY == @(configs/*.json|data/example|data/example/*) && ! -e $REPLY && -e $ROOT/$REPLY ]]; then
        REPLY=$ROOT/$REPLY
        say "$1 is the shipped '$REPLY'"
    fi
}
