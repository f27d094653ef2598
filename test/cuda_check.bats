# Building the CUDA back end, and the script that checks it on a real GPU. Here that script gets the emulation.
load helpers

EMULATED=$BUILD_FOLDER/emulated
unset CUDA_VISIBLE_DEVICES

# kit/: as much of the bundle as needs no nvcc. tools/ is first on the PATH, and has a python3 with no packages.
emulated_bundle() {
    mkdir -p kit/bin tools
    cp -r "$ROOT"/test/cuda/check{,s}.sh "$ROOT/configs" kit/
    cp "$EMULATED"/{gpu-*,libgae-cuda.so} kit/bin/
    stand_in python3 "[[ \$2 == *sys.path* ]] && echo '$PWD/site-packages'"
    PATH=$PWD/tools:$PATH
}

# stand_in NAME SCRIPT
stand_in() {
    mkdir -p tools
    printf '#!/usr/bin/env bash\n%s\n' "$2" >"tools/$1"
    chmod +x "tools/$1"
}

# make_library GOAL DEVICE: only the library, in this test's folder and with the stand-in for nvcc.
make_library() {
    make --no-print-directory -C "$ROOT" -f src/build.mk "$1" GAE_ARG_DEVICE="$2" NVCC="$PWD/tools/nvcc" PROGRAMS= \
        BUILD="$PWD/build" BIN="$PWD/bin"
}

@test "an nvcc that is too old, or fails, stops DEVICE=cuda but not auto" {
    stand_in nvcc 'echo "Cuda compilation tools, release 11.5, V11.5.119"'
    exits 0 make_library programs auto
    says "DEVICE=auto uses the CPU" "needs CUDA 12 or later" "'11.5'"
    exits 2 make_library programs cuda
    says "needs CUDA 12 or later" "hint: "
    stand_in nvcc '[[ $1 == --version ]] && echo "release 12.0," || ! echo "error: unsupported GNU version" >&2'
    exits 0 make_library programs auto
    says "DEVICE=auto uses the CPU" "unsupported GNU version"
    exits 2 make_library cuda auto
    [ ! -e bin/libgae-cuda.so ]
}

@test "the script gives a speed first, and goes on after a mismatch, a fault of graphs or a check that hangs" {
    emulated_bundle
    GAE_SHIM_WRONG=1 exits 1 kit/check.sh --rehearse --checks graphs,decoder
    says "FAILED: graphs" "passed: decoder"
    [[ $(grep -c 'output . of \(MatMul\|GaeMlpLoss\) is off' gpu-check-results/graphs.log) -gt 8 ]]

    stand_in compute-sanitizer 'echo "$GAE_GPU_GRAPHS" >"$0.graphs"'
    GAE_SHIM_UPDATES=lost exits 1 kit/check.sh --rehearse --checks decoder,graphs,sanitizer
    says "of the FP32 peak" "going on without them" "passed: sanitizer"
    [ "$(<tools/compute-sanitizer.graphs)" = 0 ]

    stand_in compute-sanitizer 'exec sleep 600'
    exits 2 kit/check.sh --seconds 2 --checks sanitizer,pytorch
    says "TIMED OUT: sanitizer" "NOT RUN: pytorch"
    exits 2 kit/check.sh --checks kernel
    says "there is no check 'kernel'"
}

@test "the script gives the sanitizer our kernels, and goes on after a finding" {
    emulated_bundle
    stand_in compute-sanitizer 'echo "$*" >>"$0.calls"; [[ $2 != memcheck ]]'
    exits 1 kit/check.sh --checks sanitizer
    says "failed: memcheck" "initcheck found nothing"
    [ "$(grep -c -- '--kernel-name kns=3gpu ' tools/compute-sanitizer.calls)" = 3 ]
    exits 1 grep 'initcheck.*--kernel-name' tools/compute-sanitizer.calls
}

@test "the script finds cuBLAS in a Python wheel" {
    ! is_sanitized || skip "the bundle has no sanitizers"
    emulated_bundle
    cc -shared -x c /dev/null -Wl,-soname,libcublas.so.99 -o libcublas.so.99
    c++ -shared "$BUILD_FOLDER"/shim/{,device/}*.o -Wl,--no-as-needed ./libcublas.so.99 -o kit/bin/libgae-cuda.so
    stand_in nvcc 'exit 1'
    exits 1 kit/check.sh --checks library
    says "FAILED: library"
    install -D libcublas.so.99 site-packages/nvidia/cu99/lib/libcublas.so.99
    exits 0 kit/check.sh --rehearse --checks decoder
    says "cuBLAS is $PWD/site-packages/nvidia/cu99/lib" "passed: decoder"
}

@test "nvcc builds the library and the bundle, whose script says what it lacks" {
    ! is_sanitized || skip "the bundle has no sanitizers"
    command -v nvcc || skip "nvcc is not on the PATH"
    make -C "$ROOT" gpu-check WERROR=1
    tar xf "$ROOT/build/gpu-check.tar.gz"
    CUDA_VISIBLE_DEVICES='' exits 1 gpu-check/check.sh
    says "FAILED: library" "hint: "
    [[ $output == *"no NVIDIA driver"* || $output == *"no GPU is visible"* || $output == *"driver is too old"* ]]
    # A conda-forge build looks in its own environment first, where there is one.
    LD_LIBRARY_PATH=gpu-check/lib ldd gpu-check/bin/gae-train | grep -E 'libhdf5.* => (gpu-check|.*/\.env)/lib/'
    # The sanitizer's filter must match every kernel.
    grep -aoE '\.nv\.constant0\.[[:alnum:]_]+' gpu-check/bin/libgae-cuda.so >kernels
    exits 1 grep -v 3gpu kernels

    cp "$EMULATED/libgae-cuda.so" gpu-check/bin/
    exits 0 gpu-check/check.sh --rehearse --checks steps,kernels,runs,resume,million # the others need a real GPU
    says "a step of default.json on a synthetic graph" "without CUDA graphs" "a whole run of gae.json" "on two batches"
}
