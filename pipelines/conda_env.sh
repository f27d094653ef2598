#!/usr/bin/env bash
# `make setup CONDA=1`: the compiler and libraries from conda-forge in .env/, which needs no root and no activation.
# The Makefile puts .env/tools/ on the PATH, and that compiler gives the programs a run path to the libraries.
set -euo pipefail
unset POSIXLY_CORRECT # with it, bash and GNU's tools lose features that we use
CDPATH='' cd -- "$(dirname -- "$0")/.."

PACKAGES=(c-compiler cxx-compiler pkg-config protobuf-c hdf5 openblas jansson isa-l snappy zlib libzip libmatio nettle
    liblbfgs pcre2 expat libutf8proc libpng libarchive cmocka bats-core jq time curl bzip2 xz zstd)
TOOLS=(cc c++ g++ protoc protoc-gen-c bats jq h5dump curl bzip2 xz zstd)
if ! PATH=${PATH//"$PWD/.env/tools:"/} command -v flock >/dev/null || [[ -e .env/tools/flock ]]; then
    PACKAGES+=(util-linux) TOOLS+=(flock)
fi
prefix=$(pwd -P)/.env
FROM_CONDA_FORGE=(--yes --quiet --prefix "$prefix" --override-channels --channel conda-forge)

# shellcheck source=pipelines/lib/conda.sh
source pipelines/lib/conda.sh

# describe NAME LIBRARY: for the packages that come without a description for pkg-config.
describe() {
    local records=("$prefix/conda-meta/$1"-[0-9]*.json) version
    version=${records[0]##*/"$1"-}
    [[ -e $prefix/lib/pkgconfig/$1.pc ]] ||
        printf 'Name: %s\nDescription: from conda-forge\nVersion: %s\nCflags: -I%s/include\nLibs: -L%s/lib -l%s\n' \
            "$1" "${version%%-*}" "$prefix" "$prefix" "$2" >"$prefix/lib/pkgconfig/$1.pc"
}

# Only what the build needs goes on the PATH, and pkg-config sees none of the system's libraries.
link_tools() {
    local tool
    mkdir -- "$prefix/tools.new"
    for tool in "${TOOLS[@]}"; do
        printf '#!/bin/sh\nexec %s/bin/%s "$@"\n' "$prefix" "$tool" >"$prefix/tools.new/$tool"
    done
    printf '#!/bin/sh\nexec %s "$@"\n' "$(compgen -G "$prefix/bin/*-conda-linux-gnu-ar")" >"$prefix/tools.new/ar"
    printf '#!/bin/sh\nPKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=%s/lib/pkgconfig:%s/share/pkgconfig exec %s "$@"\n' \
        "$prefix" "$prefix" "$prefix/bin/pkg-config" >"$prefix/tools.new/pkg-config"
    chmod +x -- "$prefix"/tools.new/*
    mv -- "$prefix/tools.new" "$prefix/tools"
}

# Only the man pages need help2man, so the setup succeeds without it. They also need lowdown, which we take from the PATH.
add_help2man() {
    local installer
    if [[ -e $prefix/tools/help2man ]] || command -v help2man >/dev/null; then return; fi
    if installer=$(find_installer CONDA=1 2>/dev/null) && "$installer" install "${FROM_CONDA_FORGE[@]}" help2man >&2; then
        printf '#!/bin/sh\nexec %s/bin/perl %s/bin/help2man "$@"\n' "$prefix" "$prefix" >"$prefix/tools/help2man"
        chmod +x -- "$prefix/tools/help2man"
    else
        echo "warning: could not install help2man, so 'make install' will leave out some man pages" >&2
    fi
}

# Open MPI's headers and library, only to build the plug-in against: see src/mpi.mk. They get a folder of their own, where
# the programs' run path does not lead. What is built against version 4 runs with 5 too.
add_mpi_headers() {
    local installer
    [[ ! -e $prefix/openmpi/include/mpi.h ]] || return 0
    installer=$(find_installer CONDA=1 2>/dev/null) &&
        "$installer" create --yes --quiet --prefix "$prefix/openmpi" --override-channels --channel conda-forge --no-deps \
            'openmpi=4.1=h*' >&2 ||
        echo "warning: could not install Open MPI's headers, so RANKS will need an MPI's mpicc on PATH" >&2
}

# The record names the folder too, because an environment that was moved is broken.
record="$prefix ${PACKAGES[*]}"
if [[ $(cat .env/gae-packages 2>/dev/null) == "$record" ]]; then
    add_help2man
    add_mpi_headers
    exit
fi
[[ $prefix =~ ^[[:alnum:]/._+@-]+$ ]] ||
    fail "conda-forge's compiler cannot work in '$prefix'" "move the checkout to a path of letters, digits and ._+@-"
[[ ! -e .env || -d .env/conda-meta ]] || fail "'$prefix' exists and is no conda environment" "move it away"
installer=$(find_installer CONDA=1)

echo "installing ${PACKAGES[*]} into .env/ (about 1.3 GB)" >&2
rm -rf .env
"$installer" create "${FROM_CONDA_FORGE[@]}" "${PACKAGES[@]}" >&2 || {
    rm -rf .env
    fail "'$installer' could not make the environment" "run this on a machine that reaches conda-forge, such as the login node"
}
describe hdf5 hdf5
describe snappy snappy
describe liblbfgs lbfgs
link_tools
echo "$record" >.env/gae-packages
add_help2man
add_mpi_headers
