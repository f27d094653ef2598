#!/usr/bin/env bash
# checks.sh CHECK full|tiny SUMMARY: one of check.sh's checks, in a folder that all of them share. The status is 77 if
# it cannot run here. What it prints is its log, and descriptor 3 is for figures that the user should see at once.
# shellcheck disable=SC2317 # the checks are called by name
set -uo pipefail
here=$(dirname "$0") check=$1 size=$2 summary=$3
CANNOT_RUN=77

level=3 steps=200 nodes=19717 edges=44324 many=1000000 peer_device=cuda whole_run=()
[[ $size == full ]] || level=1 steps=3 nodes=100 edges=300 many=120 peer_device=cpu whole_run=(--set steps=3 --set latent=8)

# Earlier checks leave these two files.
libraries=$here/lib
[[ ! -f wheel ]] || libraries+=:$(<wheel)
[[ ! -f no-graphs ]] || export GAE_GPU_GRAPHS=0

# The bundle's libraries are for our programs alone, not for Python.
with_libraries() {
    LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@"
}

ours() {
    with_libraries "$here/bin/$1" "${@:2}"
}

say() {
    echo "  $*" | tee -a "$summary" >&3
}

# figure KEY: from the last line of JSON.
figure() {
    tail -n 1 | sed -n "s/.*\"$1\": \([^,}]*\).*/\1/p"
}

losses() {
    sed -n 's/.*"loss": \([^,}]*\).*/\1/p' "$1/metrics.jsonl"
}

median_step_ms() {
    sed -n 's/.*"step_ms": \([^,}]*\).*/\1/p' "$1/metrics.jsonl" | sort -g | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

# verdict VALUE LEAST
verdict() {
    awk -v value="$1" -v least="$2" 'BEGIN { print (value >= least ? "met" : "MISSED") }'
}

# build NAME CONFIG DATASET [OPTION...]: NAME.meta, and NAME.h5 as a link to the dataset.
build() {
    ln -sf "$3" "$1.h5" && ours gae-build --config "$here/configs/$2.json" --data "$1.h5" --output "$1.meta" "${@:4}"
}

# train NAME DIR DEVICE [OPTION...]: on the whole graph, unless the caller has set batch_nodes.
train() {
    ours gae-train --meta "$1.meta" --data "$1.h5" --dir "$2" --device "$3" --batch-nodes "${batch_nodes:-0}" "${@:4}"
}

# The graph that speeds are measured on: `graph` is its name, `input` its file, and bench.data its dataset.
load_benchmark() {
    graph=Pubmed input=$here/data/ind.pubmed
    local options=()
    if [[ ! -f $input.graph || $size == tiny ]]; then
        graph="a synthetic graph of $nodes nodes" input=edges.txt
        ours gae-synth --nodes "$nodes" --edges "$edges" --output "like-$check" &&
            tail -n +2 "like-$check/edges.csv" | tr , ' ' >"$input" || return
    fi
    [[ -f $input.allx ]] || graph+=" without features" options=(--no-features)
    [[ -f bench.data ]] || ours gae-load "$input" --output bench.data "${options[@]}"
}

# The newest cuBLAS whose name matches, among the wheels of python3. PyTorch's installation brings one.
cublas_of_wheel() {
    local folder
    python3 -c 'import sys; print(*sys.path, sep="\n")' | while IFS= read -r folder; do
        [[ ! -d $folder/nvidia ]] || find -L "$folder/nvidia" -name "$1"
    done | sort -V | tail -n 1 | grep .
}

compile_library() {
    local toolkit flags release cublas linking=(-lcublas)
    toolkit=$(dirname "$(realpath "$(command -v nvcc)")")/..
    release=$(nvcc --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
    read -ra flags <"$here/src/nvcc-flags"
    if [[ ! -f $toolkit/include/cublas_v2.h ]] && cublas=$(cublas_of_wheel "libcublas.so.$release"); then
        linking=(-I"${cublas%/*}/../include" -L"${cublas%/*}" -l:"${cublas##*/}" -Xlinker -rpath="${cublas%/*}")
    fi
    printf '%s\0' "$here"/src/kernels/cuda/*.cu | xargs -0 -n 1 -P "$(nproc)" nvcc "${flags[@]}" -arch=native -I"$here/src" "${linking[0]}" -c &&
        nvcc -shared -arch=native ./*.o "${linking[@]}" -Xlinker -rpath="$toolkit/lib64:$toolkit/lib" -o "$here/bin/libgae-cuda.so"
}

# This machine may have cuBLAS elsewhere, or a driver and a toolkit of another version.
check_library() {
    local missing cublas
    nvidia-smi
    missing=$(with_libraries ldd "$here/bin/libgae-cuda.so" | awk '/libcublas\.so.*not found/ { print $1 }')
    if [[ $missing ]] && cublas=$(cublas_of_wheel "$missing"); then
        say "cuBLAS is $cublas"
        dirname "$cublas" >wheel && libraries+=:$(<wheel)
    fi
    ours gpu-decoder --nodes 64 2>&1 | tee opening && return
    grep -q 'cannot load\|driver is too old' opening && command -v nvcc || return 1
    say "compiling the library with this machine's nvcc"
    compile_library && ours gpu-decoder --nodes 64
}

check_decoder() {
    local width share
    for width in 16 128; do
        ours gpu-decoder --nodes "$nodes" --width "$width" | tee decoder.json || return 1
        share=$(figure needed_share_of_peak <decoder.json)
        say "$(figure gpu <decoder.json), $nodes nodes of width $width: $(figure ms <decoder.json) ms," \
            "$share of the FP32 peak (target 0.4: $(verdict "$share" 0.4))"
    done
}

# Every program begins with this self-check, so a fault of CUDA graphs alone must not cost the later checks.
check_graphs() {
    ours gpu-compare --level 0 && return
    GAE_GPU_GRAPHS=0 ours gpu-compare --level 0 && touch no-graphs && say "the fault is in CUDA graphs; going on without them"
    return 1
}

check_steps() {
    local config status=0
    load_benchmark || return 1
    for config in default gae; do
        if build "step-$config" "$config" bench.data --set pair_model=false --set node_rows=never &&
            train "step-$config" "step-$config" cuda --steps "$steps" &&
            GAE_GPU_GRAPHS=0 train "step-$config" "plain-$config" cuda --steps "$steps"; then
            say "a step of $config.json on $graph: $(median_step_ms "step-$config") ms," \
                "and $(median_step_ms "plain-$config") ms without CUDA graphs"
        else
            status=1
        fi
    done
    return "$status"
}

check_kernels() {
    local status=0
    GAE_GPU_GRAPHS=0 ours gpu-compare --level "$level" >second &
    ours gpu-compare --level "$level" | tee first || status=1
    wait $! && diff first second && return "$status"
}

# From starting gae-train to its last checkpoint: with the self-check, the validations and the pair model.
check_runs() {
    local config device started status=0
    load_benchmark || return 1
    for config in default gae; do
        build "run-$config" "$config" bench.data "${whole_run[@]}" || status=1
        for device in cuda cpu; do
            started=$(date +%s%N)
            if train "run-$config" "run-$config-$device" "$device"; then
                say "a whole run of $config.json on $graph, on $device: $((($(date +%s%N) - started) / 1000000)) ms"
            else
                status=1
            fi
        done
    done
    return "$status"
}

# resumes CONFIG DATASET [BATCH_NODES]: a run that goes CPU, GPU, CPU has the losses of one on the CPU alone. And a GPU
# run that is stopped, and has no CUDA graphs, ends in the same bytes as one that is not and has.
resumes() {
    local name=$1-$2${3-} batch_nodes=${3-} few=()
    export OMP_NUM_THREADS=1
    ! grep -q '"pair_model": true' "$here/configs/$1.json" || few=(--set pair_steps=20)
    build "$name" "$1" "$2.data" "${few[@]}" && train "$name" "$name-cpu" cpu --steps 9 &&
        train "$name" "$name-mixed" cpu --steps 3 && train "$name" "$name-mixed" cuda --steps 6 &&
        train "$name" "$name-mixed" cpu --steps 9 && train "$name" "$name-whole" cuda --steps 4 &&
        GAE_GPU_GRAPHS=0 train "$name" "$name-halves" cuda --steps 2 &&
        GAE_GPU_GRAPHS=0 train "$name" "$name-halves" cuda --steps 4 &&
        cmp "$name"-{whole,halves}/model.ckpt-4.data-00000-of-00001 || return 1
    paste <(losses "$name-cpu") <(losses "$name-mixed") |
        awk '{ print } ($1 - $2) ^ 2 > (1e-3 * $1) ^ 2 { bad = 1 } END { exit bad || NR != 9 }'
}

# note_failure WHAT COMMAND...
note_failure() {
    "${@:2}" >"$1.log" 2>&1 || { say "failed: $1" && touch mismatch; }
    cat "$1.log"
}

check_resume() {
    local config kind small=(--nodes $((nodes / 10 + 30)) --edges $((edges / 5 + 40))) running=0 cases=()
    ours gae-synth "${small[@]}" --features 24 --classes 3 --output small && ours gae-load small --output plain.data &&
        ours gae-load small --directed --output directed.data &&
        ours gae-synth "${small[@]}" --family two-sided --bipartite --features 0 --output sides &&
        ours gae-load sides/edges.csv --bipartite --output two-sided.data || return 1
    awk -v rows="${small[1]}" 'BEGIN { for (i = 1; i <= 64 * rows; i++) printf "%s%s", rand() - 0.5, i % 64 ? "," : "\n" }' >dense.csv
    ours gae-load small/edges.csv --features dense.csv --output dense.data || return 1
    for config in "$here"/configs/*.json; do cases+=("$(basename "$config" .json) plain"); done
    [[ $size == full ]] || cases=("gae plain")
    for kind in "${cases[@]}" "default "{directed,two-sided,dense}; do
        ((++running <= 4)) || wait -n
        note_failure "${kind/ /-}" resumes "${kind% *}" "${kind#* }" &
    done
    for kind in plain two-sided; do
        note_failure "batches-$kind" resumes default "$kind" $((small[1] / 2)) &
    done
    wait
    note_failure evaluation ours gae-eval --checkpoint gae-plain-mixed --data plain.data --device cuda --output scores.json
    note_failure classifier ours gae-classify --checkpoint gae-plain-mixed --data plain.data --device cuda --steps 5 \
        --inputs embeddings --no-smoothing --folds 2 --save classifier
    [[ ! -f mismatch ]]
}

# Our kernels are those of the namespace gpu, which their mangled names spell 3gpu. initcheck watches cuBLAS's too, since
# it would otherwise not see them write their products.
check_sanitizer() {
    command -v compute-sanitizer || return "$CANNOT_RUN"
    local tool filter status=0
    for tool in memcheck racecheck synccheck initcheck; do
        filter=(--kernel-name kns=3gpu)
        [[ $tool != initcheck ]] || filter=()
        GAE_GPU_POOL=0 with_libraries compute-sanitizer --tool "$tool" "${filter[@]}" --error-exitcode 1 \
            "$here/bin/gpu-compare" --level 1 2>&1 | tee findings && say "$tool found nothing" && continue
        ! grep -qi 'device not supported' findings || return "$CANNOT_RUN"
        say "failed: $tool"
        status=1
    done
    return "$status"
}

check_pytorch() {
    local featureless=() ms theirs best=inf ratio form
    python3 -c 'import torch_geometric' || return "$CANNOT_RUN"
    load_benchmark && build exact gae bench.data && train exact exact cuda --steps "$steps" || return 1
    [[ -f $input.allx ]] || featureless=(--featureless)
    ms=$(median_step_ms exact)
    for form in "" --sparse-adjacency; do
        theirs=$(python3 "$here/peers/on_device.py" "$peer_device" "$here/peers/pyg_gae.py" "$input" --loss exact \
            --steps "$steps" "${featureless[@]}" ${form:+"$form"} | figure step_ms) || continue
        best=$(printf '%s\n' "$best" "$theirs" | sort -g | head -n 1)
    done
    [[ $best != inf ]] || return 1
    ratio=$(awk -v a="$best" -v b="$ms" 'BEGIN { printf "%.1f", a / b }')
    say "the exact step on $graph: $ms ms. PyTorch Geometric: $best ms, $ratio times as long" \
        "(target 10: $(verdict "$ratio" 10))"
}

check_million() {
    ours gpu-decoder --nodes "$many" | tee decoder.json || return 1
    say "the decoder on $many nodes has $(figure needed_share_of_peak <decoder.json) of the FP32 peak"
    ours gae-synth --nodes "$many" --edges $((5 * many)) --output large && ours gae-load large --output large.data &&
        build million gae large.data && train million million cuda --steps 3 || return 1
    say "the exact step on $many nodes: $(median_step_ms million) ms"
    build batches default large.data --set pair_model=false --set node_rows=never &&
        batch_nodes=$((many / 4)) train batches batches cuda --steps 5 || return 1
    say "a step of default.json on two batches of $((many / 4)) nodes: $(median_step_ms batches) ms"
}

"check_$check"
