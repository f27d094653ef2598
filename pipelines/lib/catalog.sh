# shellcheck shell=bash
# Datasets that DATA may name instead of a path. data/catalog.json says where their files are and what they hash to.

declare -A ENTRY # of one dataset: credit, url, input, and sha256/FILE
ENTRY_FILES=()

# Fill ENTRY for the dataset $1, or fail if there is none. A catalog has only objects, null, and strings without
# escapes, so its tokens are easy to take apart.
read_catalog_entry() {
    local catalog=${GAE_CATALOG:-$ROOT/data/catalog.json} text token key='' path=()
    local pattern='^[[:space:],]*("[^"\]*"[[:space:]]*:|"[^"\]*"|null|[{}])'
    ENTRY=() ENTRY_FILES=()
    [[ -f $catalog ]] || fail "the catalog '$catalog' is missing" "give DATA a path, or restore that file"
    text=$(<"$catalog")
    while [[ $text =~ $pattern ]]; do
        token=${BASH_REMATCH[1]} text=${text:${#BASH_REMATCH[0]}}
        case $token in
        \{) path+=("$key") ;;
        \}) path=("${path[@]:0:${#path[@]}-1}") ;;
        *:) key=${token#\"} key=${key%\"*} ;;
        *)
            [[ ${path[1]-} == "$1" ]] || continue
            token=${token#null}
            ENTRY[${path[2]:+${path[2]}/}$key]=${token//\"/}
            [[ ${path[2]-} != sha256 ]] || ENTRY_FILES+=("$key")
            ;;
        esac
    done
    [[ -z ${text//[[:space:]]/} && ${#path[@]} == 0 ]] ||
        fail "the catalog '$catalog' is malformed" "it may hold only objects, null, and strings without backslashes"
    ((${#ENTRY_FILES[@]}))
}

# Whether $1 is only the folder of a run on the dataset of that name, as after DATA=cora RUN=cora.
is_namesake_run() {
    grep -qsxF "DATA=$1" "$1/settings" || [[ $1 -ef ${RUN-} && -z $(ls -I logs -- "$1") ]]
}

# A file or folder of that name wins.
is_catalog_name() {
    [[ $1 =~ ^[A-Za-z0-9_-]+$ ]] && { [[ ! -e $1 ]] || is_namesake_run "$1"; } && read_catalog_entry "$1"
}

# copy_or_download FROM TO: FROM is a path or a URL. Sets REPLY to the cause of a failure.
copy_or_download() {
    if [[ $1 != *://* ]]; then
        REPLY="there is no such file"
        [[ -f $1 ]] && REPLY=$(cat -- "$1" 2>&1 >"$2")
        return
    fi
    command -v curl >/dev/null || fail "downloading needs curl" "install it, or give the folder of the files as DATA_MIRROR"
    REPLY=$(curl --disable --silent --show-error --fail --globoff --location --proto =http,https,file \
        --connect-timeout 20 --speed-limit 1 --speed-time 60 --retry 2 --max-filesize 4G --output "$2" --url "$1" 2>&1)
}

# fetch_file NAME FILE TO: from the mirror if there is one, and then from nowhere else. A mirror has the files either
# together or in a folder for each dataset. Sets ORIGIN, and REPLY to the cause of a failure.
fetch_file() {
    local mirror=${GAE_ARG_DATA_MIRROR:-${GAE_DATA_MIRROR-}}
    ORIGIN=${ENTRY[url]%/}/$2
    if [[ -n $mirror ]]; then
        user_path "$mirror"
        mirror=${REPLY%/} ORIGIN=${REPLY%/}/$1/$2
        ! copy_or_download "$ORIGIN" "$3" || return 0
        ORIGIN=$mirror/$2
    fi
    copy_or_download "$ORIGIN" "$3"
}

is_cached() {
    [[ -f $1 && (-z $2 || $(file_digest "$1") == "$2") ]]
}

# cache_file NAME FILE FOLDER. A subshell, for the sake of its trap.
cache_file() (
    local wanted=${ENTRY[sha256/$2]} target=$3/$2 found
    ! is_cached "$target" "$wanted" || return 0
    [[ ! -e $target ]] || say "warning: '$target' is damaged; fetching it again"
    PARTIAL=$(mktemp -- "$3/.partial-XXXXXX") || fail "cannot write to '$3'" "choose another cache: GAE_DATA_CACHE=DIR"
    trap 'rm -f -- "$PARTIAL"' EXIT
    if ! fetch_file "$1" "$2" "$PARTIAL"; then
        # gae-load says so if it needs the file.
        [[ -n $wanted ]] || { say "warning: cannot fetch '$ORIGIN': $REPLY" && return 0; }
        fail "cannot fetch '$ORIGIN': $REPLY" \
            "without internet, put the files from ${ENTRY[url]} in a folder or on a server, and give it as DATA_MIRROR"
    fi
    found=$(file_digest "$PARTIAL")
    if [[ -z $wanted ]]; then
        say "warning: the catalog has no SHA-256 for '$2', so it is not verified; this copy has $found"
    elif [[ $found != "$wanted" ]]; then
        fail "'$ORIGIN' has the SHA-256 $found, but the catalog says $wanted" \
            "it is damaged, or not the published file: try again, or give another DATA_MIRROR"
    fi
    chmod '=rw' -- "$PARTIAL"
    # Another job may have been quicker, and be reading its copy.
    is_cached "$target" "$wanted" || mv -f -- "$PARTIAL" "$target"
    say "fetched '$ORIGIN'"
)

# Sets REPLY to the path that gae-load reads for DATA.
resolve_data() {
    local folder file
    if ! is_catalog_name "$1"; then
        REPLY=$1
        return
    fi
    user_path "${GAE_DATA_CACHE:-${XDG_CACHE_HOME:-$(home_directory)/.cache}/gae/datasets}"
    folder=$REPLY/$1
    mkdir -p -- "$folder" || fail "cannot create '$folder'" "choose another cache: GAE_DATA_CACHE=DIR"
    for file in "${ENTRY_FILES[@]}"; do cache_file "$1" "$file" "$folder" || exit; done
    say "$1 is in '$folder'; credit: ${ENTRY[credit]-unknown}"
    REPLY=$folder/${ENTRY[input]}
}
