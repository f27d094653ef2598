#!/usr/bin/env bash
# setup.sh [GROUP]: install the missing dependencies with apt.
# Without an argument, those to build and test, and then, if they can be had, those of `man` and `mpi`.
set -euo pipefail
unset POSIXLY_CORRECT # with it, bash and GNU's tools lose features that we use

here=$(dirname -- "$0")
if (($# == 0)) && [[ ${GAE_ARG_PARQUET-} == 1 ]]; then "$here/parquet_env.sh"; fi
# A checkout that has a conda-forge environment keeps using it.
if (($# == 0)) && [[ ${GAE_ARG_CONDA-} == 1 || -f $here/../.env/gae-packages ]]; then
    exec "$here/conda_env.sh"
fi

group=${1:-build}
# PACKAGE:command:NAME or PACKAGE:library:PKG_CONFIG_NAME
case $group in
build)
    needs=(build-essential:command:cc pkg-config:command:pkg-config protobuf-c-compiler:command:protoc-gen-c
        protobuf-compiler:command:protoc
        libprotobuf-c-dev:library:libprotobuf-c libhdf5-dev:library:hdf5 libopenblas-dev:library:openblas
        libjansson-dev:library:jansson libisal-dev:library:libisal libsnappy-dev:library:snappy zlib1g-dev:library:zlib
        libzip-dev:library:libzip libmatio-dev:library:matio nettle-dev:library:nettle liblbfgs-dev:library:liblbfgs
        libpcre2-dev:library:libpcre2-8 libexpat1-dev:library:expat libutf8proc-dev:library:libutf8proc
        libpng-dev:library:libpng libarchive-dev:library:libarchive bzip2:command:bzip2 xz-utils:command:xz
        zstd:command:zstd libcmocka-dev:library:cmocka util-linux:command:flock curl:command:curl
        bats:command:bats jq:command:jq hdf5-tools:command:h5dump procps:command:pgrep
        time:command:/usr/bin/time)
    ;;
man) needs=(help2man:command:help2man lowdown:command:lowdown) ;;
lint)
    needs=(clang-format:command:clang-format clang-tidy:command:clang-tidy shellcheck:command:shellcheck
        mandoc:command:mandoc locales:package:locales) # the tests use the last two, where they are installed
    ;;
fuzz) needs=(clang:command:clang libclang-rt-dev:package:libclang-rt-dev) ;;
python) needs=(python3-venv:package:python3-venv) ;;
mpi) needs=(libopenmpi-dev:library:ompi-c openmpi-bin:command:mpirun) ;;
openmp) needs=(libopenblas0-openmp:package:libopenblas0-openmp) ;; # beside the usual build, which stays the default
accounting) needs=(slurmdbd:package:slurmdbd mariadb-server-core:package:mariadb-server-core) ;;
root) needs=(debootstrap:command:debootstrap) ;;
cross)
    needs=(gcc-aarch64-linux-gnu:command:aarch64-linux-gnu-gcc libc6-dev-arm64-cross:package:libc6-dev-arm64-cross
        qemu-user:command:qemu-aarch64)
    ;;
slurm)
    needs=(munge:package:munge slurmctld:package:slurmctld slurmd:package:slurmd slurm-client:command:sbatch
        iproute2:package:iproute2)
    ;;
*)
    echo "usage: setup.sh [man|lint|fuzz|python|mpi|openmp|slurm|accounting|cross|root]" >&2
    exit 2
    ;;
esac

is_present() {
    case $1 in
    command) command -v "$2" ;;
    library) pkg-config --exists "$2" ;;
    package) ! command -v dpkg-query || [[ $(dpkg-query -W -f '${db:Status-Status}' "$2") == installed ]] ;;
    esac &>/dev/null
}

missing=()
for need in "${needs[@]}"; do
    IFS=: read -r package kind name <<<"$need"
    is_present "$kind" "$name" || missing+=("$package")
done

# Only the man pages need their converters, and only RANKS needs MPI, so a machine that cannot get those is still set up.
# An MPI that is there already stays the only one.
finish() {
    [[ $group == build ]] || exit 0
    "$here/setup.sh" man
    [[ -n $("$here/../src/sys/mpi/find.sh" "${MPICC-}") ]] || "$here/setup.sh" mpi ||
        echo "warning: could not install libopenmpi-dev, so RANKS will need another MPI's mpicc on PATH" >&2
    exit 0
}
((${#missing[@]})) || finish

refuse() {
    if [[ $group == man ]]; then
        echo "warning: could not install ${missing[*]}, so 'make install' will leave out some man pages" >&2
        exit 0
    fi
    echo "setup: error: $1" >&2
    [[ $group != build ]] || echo "hint: without root, take them from conda-forge: make setup CONDA=1" >&2
    echo "hint: install these, or your system's equivalents: ${missing[*]}" >&2
    exit 1
}

as_root=()
((EUID == 0)) || as_root=(sudo)
if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
    refuse "packages are missing, and installing them needs apt-get and root"
fi
echo "installing ${missing[*]}" >&2
"${as_root[@]}" apt-get update -qq || echo "warning: could not refresh every package list; trying those at hand" >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" ||
    refuse "apt-get could not install the missing packages"

# The tests start Slurm for themselves. Debian enables a daemon as it installs it, which nobody asked for.
for package in "${missing[@]}"; do
    [[ $package == @(munge|slurmctld|slurmd|slurmdbd) ]] || continue
    "${as_root[@]}" update-rc.d "$package" disable 2>/dev/null || true
    "${as_root[@]}" systemctl disable --now "$package" 2>/dev/null || true
done
finish
