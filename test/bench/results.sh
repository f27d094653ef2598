#!/usr/bin/env bash
# results.sh [TABLE]...: the tables of docs/results.md, through make. The runs stay under runs/results/, or $RESULTS, so
# the same command goes on after a stop. Needs jq, and the published data in $GAE_TEST_DATA/datasets.
set -euo pipefail
shopt -s inherit_errexit
root=$(cd "$(dirname "$0")/../.." && pwd)
data=${GAE_TEST_DATA:?must name the folder of published data}/datasets
runs=${RESULTS:-runs/results}
TABLES=(links classes transfer graphs leaks)

# each_seed GOAL RUN [VARIABLE=value]...
each_seed() {
    make -f "$root/Makefile" "$1" RUN="$runs/$2" SEEDS=0-4 THREADS=1 QUIET=1 "${@:3}"
}

# shellcheck disable=SC2016 # jq's variables
CELL='def three: . * 1000 | round | fabs | tostring | ("000" + .)[-4:] | .[:1] + "." + .[1:];
      def cell: (add / length) as $mean | (map((. - $mean) * (. - $mean)) | add / (length - 1) | sqrt) as $std |
          " \(if $mean < 0 then "-" else "" end)\($mean | three) ± \($std | three) |";'

# cell RUN PATH: the mean and the standard deviation of a score.
cell() {
    jq --slurp --join-output "$CELL map($2) | cell" "$runs/$1"/seed-?/metrics.json
}

# planetoid_table PATH NAME LOAD_FLAGS CONFIG...
planetoid_table() {
    local config graph row
    printf '| Config | Cora | Citeseer |\n|---|---|---|\n'
    for config in "${@:4}"; do
        row="| \`$config\` |"
        for graph in cora citeseer; do
            each_seed pretrain "$2/$config-$graph" DATA="$data/$graph" CONFIG="$root/configs/$config.json" LOAD_FLAGS="$3"
            row+=$(cell "$2/$config-$graph" "$1")
        done
        echo "$row"
    done
}

links() {
    planetoid_table .link_prediction.test.auc links '' default link gae vgae gae-sampled fastgae linear vgnae maskgae
}

classes() {
    planetoid_table .node_classification.accuracy classes '--val 0 --test 0' classify default gae
}

# transfer_row TITLE NAME FROM TO [VARIABLE=value]...
transfer_row() {
    local source
    source=transfer/$(basename "$3" .mat)
    each_seed pretrain "$source" DATA="$data/$3"
    each_seed compare "transfer/$2" CKPT="$runs/$source" DATA="$data/$4" "${@:5}"
    jq --raw-output --arg title "$1" "$CELL"' .scores.test_auc |
        "| \($title) |" + ([.scratch, .restored, .finetuned, .gain] | map(.values | cell) | add) + " \(.wins) of 5 |"' \
        "$runs/transfer/$2/compare.json"
}

transfer() {
    local acm=citation_domains/acmv9.mat dblp=citation_domains/dblpv7.mat school
    printf '| | From scratch | Restored only | Fine-tuned | Gain | Better in |\n|---|---|---|---|---|---|\n'
    transfer_row 'ACMv9 to DBLPv7' dblp "$acm" "$dblp"
    transfer_row 'The same, a tenth of the training edges' dblp-tenth "$acm" "$dblp" LOAD_FLAGS='--val 0.05 --test 0.865'
    transfer_row 'Twitch, ENGB to PTBR' ptbr twitch/ENGB twitch/PTBR RESTORE_FLAGS=--align-features
    for school in Cornell Texas Washington; do
        transfer_row "WebKB, Wisconsin to $school" "$school" webkb/wisconsin "webkb/${school,}"
    done
}

graphs() {
    local config
    printf '| Config | MUTAG |\n|---|---|\n'
    for config in default classify gae; do
        each_seed pretrain "graphs/$config" DATA="$data/mutag" CONFIG="$root/configs/$config.json" LOAD_FLAGS='--val 0 --test 0'
        echo "| \`$config\` |$(cell "graphs/$config" .graph_classification.accuracy)"
    done
}

leaks() {
    local file config
    mkdir -p "$runs/leaks"
    awk -v nodes=2000 -v edges=10000 -v folder="$runs/leaks" -f "$root/test/random_graph.awk"
    printf '| Config | Test AUC |\n|---|---|\n'
    for file in "$root"/configs/*.json; do
        grep -q '"encoder"' "$file" || continue
        config=$(basename "$file" .json)
        each_seed pretrain "leaks/$config" DATA="$runs/leaks/edges.csv" FEATURES="$runs/leaks/features.csv" CONFIG="$file"
        echo "| \`$config\` |$(cell "leaks/$config" .link_prediction.test.auc)"
    done
}

for table in "${@:-${TABLES[@]}}"; do
    [[ " ${TABLES[*]} " == *" $table "* ]] || { echo "no table '$table'; choose from: ${TABLES[*]}" >&2 && exit 2; }
    printf '\n%s\n\n' "$table"
    "$table"
done
