#!/usr/bin/env bash
# make dist: the source tarball and, on a system that has the tools for them, the Debian package and the Python wheel.
GOAL=dist
# shellcheck source=pipelines/package/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

# Git's files as they are now, which keeps users' own data out; without git, all that the source folders hold.
list_sources() (
    local file untracked
    cd -- "$ROOT"
    if is_git_checkout; then
        untracked=$(git ls-files --others --exclude-standard -- src pipelines proto | head -n 1) || true
        [[ -z $untracked ]] || say "warning: the tarball leaves out the files that git does not track, such as '$untracked'"
        git ls-files -z | while IFS= read -rd '' file; do [[ ! -e $file ]] || printf '%s\0' "$file"; done
    else
        find .ci .clang-* .gitignore Makefile ./*.md bin/gae configs data docs pipelines proto src test \
            \( -name __pycache__ -o -name .ruff_cache -o -name .mypy_cache \) -prune -o ! -type d -print0 | sed -z 's|^\./||'
    fi
)

# The same sources give the same bytes: order, owners, modes and dates are fixed.
write_tarball() {
    list_sources | sort -z >"$SCRATCH/sources"
    tar --create --directory="$ROOT" --null --files-from="$SCRATCH/sources" --transform="s|^|$1/|S" --format=gnu \
        --hard-dereference --owner=0 --group=0 --numeric-owner --mode=a=rX,u+w --mtime="@$SOURCE_DATE_EPOCH" |
        gzip --no-name >"$SCRATCH/made/$1.tar.gz"
}

user_path "${GAE_ARG_OUT:-$ROOT/build/dist}"
folder=$REPLY
{ mkdir -p -- "$folder" 2>/dev/null && [[ -w $folder ]]; } || fail "cannot write to '$folder'" "name another folder: OUT=DIR"
make_scratch
mkdir -- "$SCRATCH/made"
fix_source_date

write_tarball "gae-$(version)"
if needs_local_environment; then
    say "warning: no Debian package, since these programs need '$ENVIRONMENT'; build them with Debian's libraries for one"
elif ! command -v dpkg-shlibdeps >/dev/null; then
    say "warning: no Debian package, since dpkg-shlibdeps is missing; it comes with dpkg-dev"
else
    "$ROOT/pipelines/package/deb.sh" "$SCRATCH/made"
fi
if python3 -B -c 'import flit_core' 2>/dev/null; then
    "$ROOT/pipelines/package/wheel.sh" "$SCRATCH/made"
else
    say "warning: no Python wheel, since python3 or its flit_core is missing; 'apt install flit' or 'pip install flit_core' brings it"
fi

for file in "$SCRATCH"/made/*; do
    mv -f -- "$file" "$folder/.gae-tmp-dist"
    mv -fT -- "$folder/.gae-tmp-dist" "$folder/${file##*/}"
    [[ ${GAE_ARG_QUIET-} == 1 ]] || printf '%s\n' "${folder%/}/${file##*/}"
done
