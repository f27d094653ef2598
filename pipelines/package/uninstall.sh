#!/usr/bin/env bash
# make uninstall: remove what the manifest names. An installed copy removes itself unless it is given another place.
GOAL=uninstall
# shellcheck source=pipelines/package/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=pipelines/package/manifest.sh
source "$ROOT/pipelines/package/manifest.sh"

prefix=/usr/local
[[ ! -f $ROOT/installed.mk || -n ${GAE_ARG_DESTDIR-} ]] || prefix=${ROOT%/*/*}/
find_prefix "$prefix"
if [[ ! -f $TOP/$MANIFEST ]]; then
    [[ ! -e $TOP/lib/gae/installed.mk ]] ||
        fail "the copy under '$TOP' has no manifest, so it came in a package" "remove it as one: apt remove gae"
    say "warning: nothing is installed under '$TOP'; PREFIX and DESTDIR name another place"
    exit
fi

read_manifest
# The manifest and the folders go last, so that the same command completes a removal that failed.
files=() last=("$MANIFEST")
for entry in "${RECORDED[@]}"; do
    if [[ $entry == @(*/|"$MANIFEST") ]]; then last+=("$entry"); else files+=("$entry"); fi
done
[[ -w $TOP/${MANIFEST%/*} ]] || refuse_unwritable_prefix
remove_entries "${files[@]}"
remove_entries "${last[@]}"
for folder in "${OWN_FOLDERS[@]}"; do
    [[ ! -d $TOP/$folder ]] || say "warning: '$TOP/$folder' stays: it holds files that are not ours"
done
tell "removed gae from '$TOP'"
