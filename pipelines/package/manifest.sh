# shellcheck shell=bash
# An installed copy's record of itself: a line for each file, and for each folder (with a last slash) that installing
# made. Paths are relative to the prefix, so that it can be moved.

MANIFEST=lib/gae/manifest
# shellcheck disable=SC2034
OWN_FOLDERS=(lib/gae share/gae share/doc/gae)

# find_prefix DEFAULT: sets PREFIX, and TOP to where it lies under DESTDIR.
find_prefix() {
    user_path "${GAE_ARG_PREFIX:-$1}"
    [[ $REPLY == /* || -z ${GAE_ARG_DESTDIR-} ]] || fail "PREFIX '$REPLY' is relative" "with DESTDIR, start it with a slash"
    PREFIX=$(realpath -ms -- "$REPLY")
    user_path "${GAE_ARG_DESTDIR-}"
    TOP=$(realpath -ms -- "${REPLY%/}$PREFIX")
}

# Fills RECORDED. A line that leads out of the prefix is not one that we wrote.
read_manifest() {
    local line
    RECORDED=()
    [[ -f $TOP/$MANIFEST ]] || return 0
    while IFS= read -r line; do
        [[ $line == @(bin|lib|share)/* && $line != *..* ]] ||
            fail "'$TOP/$MANIFEST' is damaged: it names '$line'" "remove that line"
        RECORDED+=("$line")
    done <"$TOP/$MANIFEST"
}

# remove_entries ENTRY...: the files, and then those of the folders that are empty, deepest first.
remove_entries() {
    local entry files=() folders=()
    for entry; do
        if [[ $entry == */ ]]; then folders+=("$entry"); else files+=("$TOP/$entry"); fi
    done
    rm -f -- "${files[@]}" || refuse_unwritable_prefix
    ((${#folders[@]})) || return 0
    mapfile -t folders < <(printf '%s\n' "${folders[@]}" | sort -r)
    (cd -- "$TOP" && rmdir -- "${folders[@]}" 2>/dev/null) || true
}

refuse_unwritable_prefix() {
    fail "cannot write under '$TOP'" "check the free space, and run this with sudo or give a prefix of your own: PREFIX=~/.local"
}
