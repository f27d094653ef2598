# Loaded by every bats file. Each test runs in an empty folder of its own, with the programs on PATH.

ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
PATH=${GAE_BIN:-$ROOT/bin}:$PATH
TF=$ROOT/test/fixtures/tf
REFERENCE=$ROOT/test/fixtures/reference
GRAPHS=$ROOT/test/fixtures/graphs
GAE_CONFIG=$ROOT/configs/gae.json
VGAE_CONFIG=$ROOT/configs/vgae.json
W0=gcnmodelae/graphconvolutionsparse_1_vars/weights
W1=gcnmodelae/graphconvolution_1_vars/weights

setup() {
    SCRATCH=$(mktemp -d)
    cd "$SCRATCH" || return
}

teardown() {
    rm -rf "$SCRATCH"
}

needs_test_data() {
    [[ -n ${GAE_TEST_DATA-} ]] || skip "GAE_TEST_DATA does not name the folder of published data"
    DATASETS=$GAE_TEST_DATA/datasets
}

# exits STATUS COMMAND...: leaves stdout and stderr together in $output.
exits() {
    local wanted=$1 status=0
    shift
    output=$("$@" 2>&1) || status=$?
    echo "$output"
    [[ $status == "$wanted" ]] || { echo "status $status, not $wanted: $*" && return 1; }
}

# says TEXT...: the last output has each.
says() {
    local text
    for text; do [[ $output == *"$text"* ]] || { echo "missing from the output: $text" && return 1; }; done
}

# refuses TEXT COMMAND...: status 1, that text and a hint.
refuses() {
    local text=$1
    shift
    exits 1 "$@" && says "$text" "hint: "
}

# holds FILE FILTER [JQ_OPTION...]: the jq filter is true.
holds() {
    jq -e "${@:3}" "$2" "$1" >/dev/null || { echo "not true of $1: $2" && head -c 2000 "$1" && return 1; }
}

gae() {
    "$ROOT/bin/gae" "$@"
}

# graph DIR [SEED [FEATURES]]
graph() {
    gae-synth --nodes 120 --edges 500 --features "${3:-24}" --classes 3 --seed "${2:-1}" --output "$1" 2>/dev/null
}

# config FILE FILTER: the paper's GAE, changed by a jq filter.
config() {
    jq "$2" "$GAE_CONFIG" >"$1"
}

# prepared NAME INPUT [CONFIG [LOAD_OPTION...]]: NAME.h5 and NAME.meta.
prepared() {
    gae-load "$2" --output "$1.h5" "${@:4}" >/dev/null
    gae-build --config "${3:-$GAE_CONFIG}" --data "$1.h5" --output "$1.meta"
}

# train NAME DIR OPTION...
train() {
    gae-train --meta "$1.meta" --data "$1.h5" --dir "$2" "${@:3}"
}

# Names, sizes and contents of everything under a folder, logs aside.
snapshot() {
    (cd "$1" && find . -type f ! -path '*/logs/*' -print0 | sort -z | xargs -0 sha256sum)
}

tensors() {
    gae-ckpt list --sha256 --json "$@" | jq -S .tensors
}

# values CKPT NAME
values() {
    gae-ckpt show --json "$1" "$2" | jq -c '.tensors[].values'
}

# h5_values FILE DATASET: one value on each line.
h5_values() {
    h5dump -y -w 1 -d "$2" "$1" | sed -n '/DATA {/,/}/p' | sed '1d;$d;s/^ *//;s/,$//;s/\\000//g;s/^"\(.*\)"$/\1/' | grep .
}

# npy_close A B: float32 arrays agree within 1e-4 of the largest value.
npy_close() {
    paste <(od -An -v -w4 -f -j128 "$1") <(od -An -v -w4 -f -j128 "$2") | awk '
        function abs(x) { return x < 0 ? -x : x }
        NF != 2 { bad = 1 }
        { if (abs($2) > most) most = abs($2); if (abs($1 - $2) > worst) worst = abs($1 - $2) }
        END { print "difference " worst " of " most; exit bad || !most || worst > 1e-4 * most }'
}

# matches_tensorflow FIXTURE LOAD_ARGUMENT...: its embeddings and, for a GAE, its next ten losses.
matches_tensorflow() {
    gae-load "${@:2}" --val 0 --test 0 --output tf.h5
    gae-eval --checkpoint "$1" --data tf.h5 --embeddings before.npy
    npy_close before.npy "$1/embeddings.npy"
    [[ $1 != *vgae* ]] || return 0
    gae-build --like "$1" --data tf.h5 --output tf.meta
    rm -rf next
    train tf next --restore "$1" --keep-optimizer --steps 10
    holds next/metrics.jsonl '[[.[].loss], $tf[0].next_losses] | transpose | length == 10 and all(.[0] / .[1] - 1 | fabs < 1e-4)' \
        --slurp --slurpfile tf "$1/expected.json"
    gae-eval --checkpoint next --data tf.h5 --embeddings after.npy
    npy_close after.npy "$1/embeddings_after.npy"
}

# lists_as_expected CASE...: every tensor has TensorFlow's dtype, shape and hash.
lists_as_expected() {
    local case
    for case; do
        echo "$case"
        diff <(tensors "$case/$(jq -r .prefix "$case/expected.json")") <(jq -S '.tensors | map_values(del(.head))' "$case/expected.json")
    done
}

# flip FILE OFFSET
flip() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 16)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# wait_for COMMAND...: poll until it succeeds.
wait_for() {
    local tries
    for ((tries = 0; tries < 3000; tries++)); do
        ! "$@" 2>/dev/null || return 0
        sleep 0.02
    done
    return 1
}
