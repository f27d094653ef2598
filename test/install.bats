#!/usr/bin/env bats
# Installing and packing. The programs are the ones under test, through GAE_BIN, so nothing is compiled.
load helpers
load unattended
load installing

ODD=$'a  b\'c"d$e $(touch ran) #%:;*[x]\\ 图'

listing() {
    (cd "$1" && find . -printf '%p %y %m %s %l %T@\n' | sort)
}

setup() {
    begin_test
    ! is_sanitized || skip "the run on the plain build covers these scripts"
}

# One copy that the tests only read, installed from a tarball that is then gone.
setup_file() {
    ! is_sanitized || return 0
    SHARED=$(mktemp -d) # bats 1.2 has no BATS_FILE_TMPDIR
    local sources=$SHARED/$ODD/sources
    export COPY=$SHARED/$ODD/prefix DIST=$SHARED/dist
    cd "$SHARED" || return
    BIN=$BINARIES make_in "$ROOT" dist OUT="$DIST"
    mkdir -p "$sources"
    tar -xzf "$DIST"/gae-*.tar.gz --strip-components=1 --no-unquote -C "$sources"
    make_in "$sources" install PREFIX="$COPY"
    rm -r "$sources"
    [ ! -e ran ]
}

teardown_file() {
    [[ -z ${SHARED-} ]] || rm -rf "$SHARED"
}

@test "install: the pipeline runs in the user's directory, through a link, and writes nothing to the prefix" {
    before=$(listing "$COPY")
    ln -s "$COPY/bin/gae" link
    exits 0 plainly ./link pretrain DATA=data/example CONFIG=vgae STEPS=5
    says "CONFIG is the shipped '$COPY/lib/gae/configs/vgae.json'"
    plainly "$COPY/bin/gae" finetune CKPT=runs/pretrain DATA=data/example/edges.csv FEATURES=data/example/features.csv STEPS=2
    holds runs/finetune/restored/restore.json '.restored | length == 3'
    holds runs/finetune/metrics.json '.nodes == $first[0].nodes' --slurpfile first runs/pretrain/metrics.json
    graph g
    plainly "$COPY/lib/gae/pipelines/cron/nightly.sh" models DATA=g STEPS=2
    step=$(values models/latest global_step)
    [ "$step" = 2 ]
    after=$(listing "$COPY")
    [[ $before == *bin/gae-train* && $after == "$before" ]]
}

@test "install: help, hints and the targets of a checkout speak of an installed copy" {
    version=$(gae-load --version | cut -d' ' -f2)
    exits 0 plainly "$COPY/bin/gae" --version
    [[ $version == *.* && $output == "gae $version" ]]
    exits 0 plainly "$COPY/bin/gae" pretrain --help
    says "Usage: gae TARGET" "  gae demo" "$COPY/share/doc/gae/docs"
    [[ $output != *test-interop* ]]
    [ -f "$COPY/share/doc/gae/docs/../pipelines/cron/crontab" ]
    for target in test setup cuda install clean; do
        exits 2 plainly "$COPY/bin/gae" "$target"
        says "'$target' needs the sources" "hint: "
    done
    exits 2 plainly "$COPY/bin/gae" evaluate RUN=none
    says "'gae pretrain'"
}

@test "install: under DESTDIR it can be moved, an upgrade leaves nothing stale, and uninstall takes only ours" {
    mkdir -p stage/usr/local/bin
    echo mine >stage/usr/local/bin/other
    before=$(cd stage && find . | sort)
    make_in "$ROOT" install DESTDIR=stage
    mv stage/usr/local moved
    plainly moved/bin/gae pretrain DATA=data/example STEPS=1
    mkdir moved/lib/gae/old
    touch moved/lib/gae/old/part moved/bin/gae-old
    printf '%s\n' lib/gae/old/ lib/gae/old/part bin/gae-old >>moved/lib/gae/manifest
    make_in "$ROOT" install PREFIX=moved
    [[ ! -e moved/lib/gae/old && ! -e moved/bin/gae-old ]]
    exits 1 grep -w old moved/lib/gae/manifest
    mv moved stage/usr/local
    cp -a stage second
    GAE_BIN=$BIN DESTDIR=stage make -f "$ROOT/Makefile" uninstall PREFIX=/usr/local
    after=$(cd stage && find . | sort)
    [[ $before == *other && $after == "$before" ]]
    echo '{}' >second/usr/local/share/gae/configs/mine.json
    exits 0 plainly second/usr/local/bin/gae uninstall
    says "share/gae' stays"
    [ "$(find second ! -type d -printf '%f\n' | sort | xargs)" = "mine.json other" ]
}

@test "install: another's file is not replaced, and a damaged manifest removes nothing" {
    mkdir -p prefix/bin
    echo mine | tee precious >prefix/bin/gae-run
    exits 2 make_in "$ROOT" install PREFIX=prefix
    says "prefix/bin/gae-run' is there already" "hint: "
    [ "$(find prefix -type f -exec cat {} +)" = mine ]
    mkdir -p prefix/lib/gae
    printf '%s\n' bin/gae-run bin/../../precious >prefix/lib/gae/manifest
    exits 2 make_in "$ROOT" uninstall PREFIX=prefix
    says "is damaged"
    [[ -e precious && -e prefix/bin/gae-run ]]
}

@test "install: it builds only what is not built, or when it is given flags" {
    exits 0 env -u GAE_BIN -u CC -u CFLAGS -u CPPFLAGS -u LDFLAGS "$ROOT/pipelines/package/unless_built.sh" echo building
    [ -z "$output" ]
    exits 0 plainly env CFLAGS=-O1 "$ROOT/pipelines/package/unless_built.sh" echo building
    [ "$output" = building ]
    tar -xzf "$DIST"/gae-*.tar.gz
    exits 0 plainly gae-*/pipelines/package/unless_built.sh echo building
    [ "$output" = building ]
}

@test "install: a new file under pipelines/ and a new program are installed, with no list to add them to" {
    mkdir sources built
    tar -xzf "$DIST"/gae-*.tar.gz --strip-components=1 -C sources
    mkdir -p sources/pipelines/new/deeper sources/src/cmd/novel
    install -m 755 /dev/null sources/pipelines/new/deeper/step.sh
    touch sources/pipelines/new.mk sources/src/cmd/novel/main.c
    cp -s "$BIN"/gae-* built/
    cp "$BIN/gae-synth" built/gae-novel
    BIN=$PWD/built make_in sources install PREFIX=prefix
    diff -r sources/pipelines prefix/lib/gae/pipelines
    [[ -x prefix/lib/gae/pipelines/new/deeper/step.sh && ! -x prefix/lib/gae/pipelines/new.mk ]]
    COPY=$PWD/prefix exits 0 offered 'gae-novel --he'
    [ "$output" = --help ]
}

@test "install: the CUDA back end goes beside the programs, where they look for it" {
    emulated=$ROOT/build/release/emulated/libgae-cuda.so
    [[ -f $emulated ]] || skip "$emulated is missing; 'make test' builds it"
    mkdir built
    cp -s "$BINARIES"/gae-* "$emulated" built/
    BIN=$PWD/built make_in "$ROOT" install PREFIX=prefix
    rm -r built
    graph g
    prepared m g
    exits 0 plainly prefix/bin/gae-train --meta m.meta --data m.h5 --dir run --steps 1 --device cuda
    says cuda:0
}

@test "install: the copy and the package train on ranks" {
    needs_mpi
    local debs=("$DIST"/*.deb) copies=("$COPY") copy
    [[ ! -f ${debs[0]} ]] || { dpkg-deb --extract "${debs[0]}" package && copies=("$COPY" package/usr); }
    graph g
    for copy in "${copies[@]}"; do
        exits 0 plainly "$copy/bin/gae" train DATA=g CONFIG=gae STEPS=1 RANKS=2 RUN="run-${copy##*/}"
        says "on 2 ranks"
    done
}

# complete_line LINE: what bash is given for the end of LINE, which it splits at spaces and around equals signs.
complete_line() {
    local line=${1//=/ = } word registered function
    read -ra COMP_WORDS <<<"$line"
    [[ $1 != *' ' ]] || COMP_WORDS+=('')
    COMP_LINE=$1 COMP_POINT=${#1} COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    word=${COMP_WORDS[-1]#=}
    registered=$(complete -p "${COMP_WORDS[0]}") || return
    read -r _ _ function _ <<<"$registered"
    "$function" "${COMP_WORDS[0]}" "$word" "${COMP_WORDS[-2]}" || return
    printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort | paste -sd ' '
}

# offered LINE [VARIABLE=VALUE...]: the same in a shell of its own, which has the installed copy and its completion.
offered() {
    ln -sfT "$COPY" .copy # PATH cannot hold the colon in its name
    plainly env PATH="$PWD/.copy/bin:/usr/bin:/bin" "${@:2}" bash -c "$(declare -f complete_line)"'
        source .copy/share/bash-completion/completions/gae && complete_line "$0"' "$1"
}

# completes_as_expected [VARIABLE=VALUE...]
completes_as_expected() {
    local line wanted
    touch cities.csv
    mkdir cities
    while IFS='>' read -r line wanted; do
        exits 0 offered "$line" "$@"
        [ "$output" = "$wanted" ] || fail "'$line' gave '$output'"
    done <<'END'
gae re>rename resave restore retrain
gae tes>
gae pretrain DATA=x RE>RENAME_FLAGS= RESTORE_FLAGS=
gae pretrain DATA=ci>citeseer cities cities.csv
gae pretrain RUN=ci>cities
gae pretrain CONFIG=vg>vgae vgnae
gae pretrain CONFIG=configs/vga>configs/vgae.json
gae pretrain DEVICE=>auto cpu cuda
gae pretrain STEPS=>
gae-ckpt l>latest list
gae-ckpt export a --w>--widen
gae-ckpt export a --o>--only --output
gae-load ci>cities cities.csv
gae-load a --edge-header >no yes
gae-load a --unknown-nodes=d>drop
gae-load a --decimal-mark p>point
gae-load a --features cities.>cities.csv
gae-train --steps >
gae-train --keep>--keep-checkpoint-every-n-hours --keep-optimizer
END
}

@test "completion: targets, variables, files, configs, datasets, commands, options and their values" {
    completes_as_expected
    for source in "$ROOT"/src/cmd/*/; do
        exits 0 offered "gae-$(basename "$source") --he"
        [ "$output" = --help ]
    done
}

@test "install, dist and completion are the same in a Turkish locale and with POSIXLY_CORRECT" {
    needs_turkish_locale
    unusual=(LOCPATH="$LOCALES" LC_ALL=tr_TR.UTF-8 POSIXLY_CORRECT=1)
    completes_as_expected "${unusual[@]}"
    mkdir sources
    tar -xzf "$DIST"/gae-*.tar.gz --strip-components=1 -C sources
    for arguments in 'install PREFIX=prefix' 'dist OUT=again'; do
        # shellcheck disable=SC2086
        env -u DESTDIR "${unusual[@]}" GAE_BIN="$BINARIES" make -f sources/Makefile $arguments
    done
    diff -r "$COPY/share" prefix/share
    diff "$COPY/lib/gae/manifest" prefix/lib/gae/manifest
    diff -r "$DIST" again
    plainly env "${unusual[@]}" make -f prefix/lib/gae/Makefile uninstall
    exits 0 find prefix -mindepth 1
    [ -z "$output" ]
}

@test "dist: the tarball holds only sources, and an unpacked one makes the same bytes" {
    tar -tzf "$DIST"/gae-*.tar.gz | cut -d/ -f2- >files
    grep -qx src/build.mk files
    exits 1 grep -E '^(\.git/|\.env/|build/|runs/|bin/gae-)' files
    tar -xzf "$DIST"/gae-*.tar.gz
    sources=$(echo gae-*)
    mkdir "$sources/.env"
    touch "$sources"/{.env/tool,edges.csv,bin/gae-load}
    BIN=$BINARIES make_in "$sources" dist OUT=again
    diff -r "$DIST" again
}

@test "install: the copy has the sources of the Python package, for pip" {
    diff -r --exclude='.*_cache' --exclude=__pycache__ "$ROOT/src/python" "$COPY/share/gae/python"
}

@test "dist: the Debian package names what it needs, and works where it is unpacked" {
    debs=("$DIST"/*.deb) deb=${debs[0]}
    [[ -f $deb ]] || skip "there is no package: it takes dpkg-dev and Debian's libraries"
    exits 0 dpkg-deb --field "$deb" Depends
    says libhdf5 libopenblas libprotobuf-c make curl
    owners=$(dpkg-deb --contents "$deb" | awk '{ print $2 }' | sort -u)
    [ "$owners" = root/root ]
    dpkg-deb --raw-extract "$deb" root
    (cd root && md5sum --quiet --check DEBIAN/md5sums)
    exits 0 find -L root -type l
    [ -z "$output" ]
    plainly root/usr/bin/gae demo STEPS=2
    holds runs/demo/finetune/metrics.json '.nodes == 1500'
    exits 2 plainly root/usr/bin/gae uninstall
    says "apt remove gae"
}
