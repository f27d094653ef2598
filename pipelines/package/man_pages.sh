#!/usr/bin/env bash
# man_pages.sh FOLDER: write man1/ from each command's help, and man7/ from docs/. No page has a source of its own.
GOAL=install
# shellcheck source=pipelines/package/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

# to_roff CONVERTER NAME
to_roff() {
    awk -v name="$2" -v date="$date" -v version="$version" \
        -f "$ROOT/pipelines/package/roff.awk" -f "$ROOT/pipelines/package/$1.awk"
}

# A program's help, and then that of each of its commands.
whole_help() {
    local help command
    help=$("$BIN/$1" --help) || fail "'$BIN/$1' does not run" "run 'make' first"
    printf '%s\n' "$help"
    sed -n '/^Commands:$/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help" | while read -r command; do "$BIN/$1" "$command" --help; done
}

fix_source_date
date=$(date --utc --date="@$SOURCE_DATE_EPOCH" +%F)
version=$(version)
list_programs
mkdir -p -- "$1"/man{1,7}

GAE_LAUNCHER=gae "$ROOT/pipelines/help.sh" --installed | to_roff help_to_man gae >"$1/man1/gae.1"
for name in "${PROGRAMS[@]}"; do whole_help "$name" | to_roff help_to_man "$name" >"$1/man1/$name.1"; done
for page in "$ROOT"/docs/*.md; do
    name=${page##*/} name=gae-${name%.md}
    to_roff markdown_to_man "$name" <"$page" >"$1/man7/$name.7"
done
