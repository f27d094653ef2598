#!/usr/bin/env bash
# The kernels' tests on processors that are not at hand, under qemu-user: x86-64 without AVX, and 64-bit Arm with NEON.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ $(uname -m) != x86_64 ]]; then
    echo "skipped: the emulated processors are set up for an x86-64 host"
    exit
fi
pipelines/setup.sh cross
unset MAKEFLAGS MAKELEVEL MFLAGS
build() {
    make --no-print-directory -f src/build.mk -j"$(nproc)" "$@"
}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "x86-64 without AVX"
build programs build/release/unit/test_kernels
old=(qemu-x86_64 -cpu Nehalem)
"${old[@]}" build/release/unit/test_kernels
bin/gae-load data/example/edges.csv --output "$scratch/data.h5" >/dev/null
bin/gae-build --config configs/default.json --data "$scratch/data.h5" --output "$scratch/model.meta"
"${old[@]}" bin/gae-train --meta "$scratch/model.meta" --data "$scratch/data.h5" --dir "$scratch/run" --steps 2 2>&1 |
    grep 'with portable kernels'

# Debian's Arm libraries are unpacked into the user's cache, with package lists of their own: the system gains no
# architecture.
libraries=${XDG_CACHE_HOME:-$HOME/.cache}/gae/arm64
if [[ ! -d $libraries ]]; then
    mkdir -p "$scratch"/{lists/partial,packages,unpacked} "${libraries%/*}"
    apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State::Lists="$scratch/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$scratch/cache")
    "${apt[@]}" update
    (cd "$scratch/packages" && "${apt[@]}" download libcmocka0 libopenblas0-pthread libgfortran5)
    for package in "$scratch"/packages/*.deb; do dpkg-deb -x "$package" "$scratch/unpacked"; done
    mv "$scratch/unpacked/usr/lib/aarch64-linux-gnu" "$libraries"
fi

echo "Arm with NEON"
objects=()
for source in src/kernels/*.c src/base/{arena,buffer,error,footprint,memory,random,spill,text}.c src/sys/{cgroup,workers}.c \
    src/tensor/{csr,dtype,shape,tensor}.c test/unit/{support,test_kernels}.c; do
    objects+=("build/arm64/${source%.c}.o")
done
for source in src/kernels/simd/*.c; do objects+=(build/arm64/{neon,portable}/"$(basename "$source" .c).o"); done
build CC=aarch64-linux-gnu-gcc BUILD=build/arm64 "${objects[@]}"
search=$libraries:$libraries/openblas-pthread
aarch64-linux-gnu-gcc -pthread "${objects[@]}" "$libraries"/{libcmocka.so.0,openblas-pthread/libopenblas.so.0} -lm \
    -Wl,--wrap=free,-rpath-link,"$search" -o build/arm64/test_kernels
qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH="$search" build/arm64/test_kernels
