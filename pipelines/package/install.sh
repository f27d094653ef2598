#!/usr/bin/env bash
# make install. lib/gae is laid out as a checkout is, so the pipeline finds its parts in the same way; the rest of the
# prefix links into it, by relative paths. Nothing is written to the checkout.
GOAL=install
# shellcheck source=pipelines/package/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=pipelines/package/manifest.sh
source "$ROOT/pipelines/package/manifest.sh"

shopt -s globstar nullglob

# What to install, by path under the prefix: the file to copy, or what to link to.
declare -A COPIES LINKS
# The manifest's lines.
declare -A ENTRIES

# plan_copies FOLDER FILE...: each keeps its path, under FOLDER. Folders among them are passed over.
plan_copies() {
    local file
    for file in "${@:2}"; do [[ -d $file ]] || COPIES[$1/${file#"$ROOT"/}]=$file; done
}

plan() {
    local name file completions=share/bash-completion/completions
    plan_copies lib/gae "$ROOT"/{Makefile,bin/gae} "$ROOT"/pipelines/**
    plan_copies share/gae "$ROOT"/{configs/*.json,data/catalog.json,data/example/**,data/base/*}
    plan_copies share/doc/gae "$ROOT"/{README.md,docs/*.*,docs/contributing/*}
    for file in "$ROOT"/src/python/{pyproject.toml,gae/*.py,gae/py.typed}; do COPIES[share/gae/${file#"$ROOT"/src/}]=$file; done
    for name in configs data; do LINKS[lib/gae/$name]=share/gae/$name LINKS[share/doc/gae/$name]=share/gae/$name; done
    LINKS[share/doc/gae/pipelines]=lib/gae/pipelines

    LINKS[bin/gae]=lib/gae/bin/gae LINKS[$completions/gae]=lib/gae/pipelines/package/completion.bash
    for name in "${PROGRAMS[@]}"; do
        [[ -x $BIN/$name ]] || fail "'$BIN/$name' is not built" "run 'make' first"
        COPIES[lib/gae/bin/$name]=$BIN/$name LINKS[bin/$name]=lib/gae/bin/$name LINKS[$completions/$name]=$completions/gae
    done
    for file in "$BIN"/libgae-*.so; do COPIES[lib/gae/bin/${file##*/}]=$file; done

    echo "INSTALLED_VERSION := $(version)" >"$SCRATCH/installed.mk"
    COPIES[lib/gae/installed.mk]=$SCRATCH/installed.mk
    "$ROOT/pipelines/package/man_pages.sh" "$SCRATCH/man"
    for file in "$SCRATCH"/man/*/*; do COPIES[share/${file#"$SCRATCH"/}]=$file; done
}

refuse_others_files() {
    local path
    for path in "${!COPIES[@]}" "${!LINKS[@]}"; do
        [[ -n ${ENTRIES[$path]-} || ! (-e $TOP/$path || -L $TOP/$path) ]] ||
            fail "'$TOP/$path' is there already, and 'make install' did not put it there" \
                "choose another PREFIX, or remove that file or the package that it belongs to"
    done
}

# Adds each path and the folders that it lacks to ENTRIES.
enter_plan() {
    local path
    for path in "$MANIFEST" "${!COPIES[@]}" "${!LINKS[@]}"; do
        ENTRIES[$path]=new
        while [[ $path == */* ]]; do
            path=${path%/*}
            [[ -d $TOP/$path && -z ${ENTRIES[$path/]-} && " ${OWN_FOLDERS[*]} " != *" $path "* ]] || ENTRIES[$path/]=new
        done
    done
}

write_manifest() {
    printf '%s\n' "${!ENTRIES[@]}" | sort >"$SCRATCH/manifest"
    install -D -m 644 -- "$SCRATCH/manifest" "$TOP/$MANIFEST"
}

# `install` replaces a file rather than writing into it, so a job that is running keeps the old one.
copy_and_link() {
    local path mode
    for path in "${!COPIES[@]}"; do
        [[ -x ${COPIES[$path]} && $path == lib/* && $path != *.so ]] && mode=755 || mode=644
        install -DT -m "$mode" -- "${COPIES[$path]}" "$TOP/$path" || return
    done
    for path in "${!LINKS[@]}"; do
        [[ -d $TOP/${path%/*} ]] || mkdir -p -- "$TOP/${path%/*}" || return
        ln -sfrT -- "$TOP/${LINKS[$path]}" "$TOP/$path" || return
    done
}

remove_stale_entries() {
    local path stale=()
    for path in "${!ENTRIES[@]}"; do [[ ${ENTRIES[$path]} == new ]] || stale+=("$path"); done
    remove_entries "${stale[@]}"
    for path in "${stale[@]}"; do [[ -e $TOP/$path ]] || unset "ENTRIES[$path]"; done
}

advise() {
    tell "installed gae $(version) under '$TOP'"
    [[ -f $BIN/libgae-openmpi.so || -f $BIN/libgae-mpich.so ]] ||
        say "warning: this copy cannot use RANKS, since no MPI's headers were found; 'make setup' installs them"
    ! needs_local_environment ||
        say "warning: these programs load their libraries from '$ENVIRONMENT', which must stay where it is"
    [[ -n ${GAE_ARG_DESTDIR-} || :$PATH: == *":${PREFIX%/}/bin"?(/):* ]] ||
        tell "hint: to use it by name: export PATH=$(quoted "${PREFIX%/}/bin"):\"\$PATH\""
}

find_prefix /usr/local
[[ $PREFIX != *[[:cntrl:]]* ]] ||
    fail "Make cannot read its files from '$PREFIX'" "choose a PREFIX without a tab, newline or other control character"
make_scratch
list_programs
plan
read_manifest
for entry in "${RECORDED[@]}"; do ENTRIES[$entry]=old; done
refuse_others_files
enter_plan
# The manifest first names the old and the new, so that what an interrupted install leaves is still known as ours.
write_manifest 2>/dev/null || refuse_unwritable_prefix
remove_stale_entries
copy_and_link || refuse_unwritable_prefix
write_manifest
advise
