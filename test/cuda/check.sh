#!/usr/bin/env bash
# check.sh [--rehearse] [RESULTS]: everything that only a real GPU can show. It runs from the bundle of `make gpu-check`.
# --rehearse takes tiny sizes, to try the script itself. The status is 1 if a check failed, and else 2 if one could not
# run. A missed speed target is reported, and is no failure.
# shellcheck disable=SC2317 # the checks are called by name
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)

level=3 steps=200 nodes=19717 edges=44324 many=1000000 peer_device=cuda
if [[ ${1-} == --rehearse ]]; then
    level=1 steps=3 nodes=200 edges=600 many=300 peer_device=cpu
    shift
fi
mkdir -p "${1:-gpu-check-results}" && results=$(cd "${1:-gpu-check-results}" && pwd) && work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
: >"$results/summary.txt"

# The bundle's libraries are for our programs alone, not for Python.
with_libraries() {
    LD_LIBRARY_PATH=$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$@"
}

ours() {
    with_libraries "$here/bin/$1" "${@:2}"
}

say() {
    echo "$*" | tee -a "$results/summary.txt" >&3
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

# prepare NAME CONFIG INPUT [LOAD_OPTION...]
prepare() {
    ours gae-load "$3" --output "$1.h5" "${@:4}" &&
        ours gae-build --config "$here/configs/$2.json" --data "$1.h5" --output "$1.meta"
}

# train NAME DIR DEVICE STEPS
train() {
    ours gae-train --meta "$1.meta" --data "$1.h5" --dir "$2" --device "$3" --steps "$4"
}

# This machine may have another version of the toolkit, or have it elsewhere.
check_library() {
    ldd "$here/bin/libgae-cuda.so" | grep 'not found' || return 0
    local toolkit flags
    toolkit=$(dirname "$(realpath "$(command -v nvcc)")")/..
    read -ra flags <"$here/src/nvcc-flags"
    nvcc "${flags[@]}" -arch=native -I"$here/src" -shared "$here"/src/kernels/cuda/*.cu -lcublas \
        -Xlinker -rpath="$toolkit/lib64:$toolkit/lib" -o "$here/bin/libgae-cuda.so"
}

check_kernels() {
    ours gpu-compare --level "$level" | tee first && ours gpu-compare --level "$level" >second && diff first second
}

check_sanitizer() {
    command -v compute-sanitizer || return 2
    local tool status
    for tool in memcheck racecheck initcheck synccheck; do
        GAE_GPU_POOL=0 with_libraries compute-sanitizer --tool "$tool" --error-exitcode 1 "$here/bin/gpu-compare" \
            --level 1 2>&1 | tee findings
        status=$?
        ! grep -qi 'device not supported' findings || return 2
        ((status == 0)) || return 1
    done
}

# Each config goes CPU, GPU, CPU beside a run on the CPU alone; and a GPU run that is stopped ends as one that is not.
check_resume() {
    local config name
    ours gae-synth --nodes $((nodes / 10 + 40)) --edges $((edges / 5)) --features 24 --classes 3 --output small || return
    for config in "$here"/configs/*.json; do
        name=$(basename "$config" .json)
        prepare "$name" "$name" small && train "$name" "$name-cpu" cpu 9 && train "$name" "$name-mixed" cpu 3 &&
            train "$name" "$name-mixed" cuda 6 && train "$name" "$name-mixed" cpu 9 &&
            ours gae-eval --checkpoint "$name-mixed" --data "$name.h5" --device cuda --output "$name.json" &&
            train "$name" "$name-whole" cuda 4 && train "$name" "$name-halves" cuda 2 &&
            train "$name" "$name-halves" cuda 4 && cmp "$name"-{whole,halves}/model.ckpt-4.data-00000-of-00001 || return 1
        paste <(losses "$name-cpu") <(losses "$name-mixed") |
            awk '{ print } ($1 - $2) ^ 2 > (1e-3 * $1) ^ 2 { bad = 1 } END { exit bad || NR != 9 }' || return 1
    done
}

check_decoder() {
    local width share
    for width in 16 128; do
        ours gpu-decoder --nodes "$nodes" --width "$width" | tee decoder.json || return 1
        share=$(figure needed_share_of_peak <decoder.json)
        say "  $(figure gpu <decoder.json), $nodes nodes of width $width: $(figure ms <decoder.json) ms," \
            "$share of the FP32 peak (target 0.4: $(verdict "$share" 0.4))"
    done
}

check_pytorch() {
    local name=Pubmed data=$here/data/ind.pubmed features=() featureless=() ms theirs best=inf ratio form
    if [[ ! -f $data.graph || $peer_device == cpu ]]; then
        name="a synthetic graph of $nodes nodes" data=edges.txt
        ours gae-synth --nodes "$nodes" --edges "$edges" --output like && tail -n +2 like/edges.csv | tr , ' ' >"$data" ||
            return 1
    fi
    [[ -f $data.allx ]] || name+=" without features" features=(--no-features) featureless=(--featureless)
    prepare bench gae "$data" "${features[@]}" && train bench bench cuda "$steps" || return 1
    ms=$(median_step_ms bench)
    say "  the exact step on $name: $ms ms"
    python3 -c 'import torch_geometric' || return 2
    for form in "" --sparse-adjacency; do
        theirs=$(python3 "$here/peers/on_device.py" "$peer_device" "$here/peers/pyg_gae.py" "$data" --loss exact \
            --steps "$steps" "${featureless[@]}" ${form:+"$form"} | figure step_ms) || continue
        best=$(printf '%s\n' "$best" "$theirs" | sort -g | head -n 1)
    done
    [[ $best != inf ]] || return 1
    ratio=$(awk -v a="$best" -v b="$ms" 'BEGIN { printf "%.1f", a / b }')
    say "  PyTorch Geometric: $best ms, $ratio times as long (target 10: $(verdict "$ratio" 10))"
}

check_million() {
    ours gae-synth --nodes "$many" --edges $((5 * many)) --output large && prepare large gae large &&
        train large large-run cuda 3 && ours gpu-decoder --nodes "$many" | tee decoder.json || return 1
    say "  the exact step on $many nodes: $(median_step_ms large-run) ms;" \
        "its decoder has $(figure needed_share_of_peak <decoder.json) of the FP32 peak"
}

exec 3>&1
failed=0 incomplete=0
for check in library kernels sanitizer resume decoder pytorch million; do
    "check_$check" >"$results/$check.log" 2>&1
    case $? in
    0) say "passed: $check" ;;
    2) say "NOT RUN: $check, whose tool is missing or refuses this GPU; see $results/$check.log" && incomplete=2 ;;
    *)
        say "FAILED: $check; see $results/$check.log"
        tail -n 3 "$results/$check.log" >&2
        failed=1
        [[ $check != @(library|kernels) ]] || break
        ;;
    esac
done
exit $((failed ? 1 : incomplete))
