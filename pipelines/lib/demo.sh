# shellcheck shell=bash
# The two synthetic graphs of `make demo` and of a bare `make pretrain`. They share one feature space.

declare -A SET RECORDED # filled by settings.sh

# generate_demo_graph first|second DIR
generate_demo_graph() {
    local size=(--nodes 2000 --edges 8000 --seed 1)
    [[ $1 == first ]] || size=(--nodes 1500 --edges 4000 --seed 2)
    rm -f -- "$2"/.gae-tmp-*
    "$BIN/gae-synth" "${size[@]}" --features 256 --classes 6 --output "$2" --json >/dev/null || exit
}

use_demo_settings() {
    local key
    for key in DATA FEATURES LABELS CKPT; do
        ! is_given "$key" ||
            fail "the demo makes its own graphs and takes no $key" "use '$LAUNCHER pretrain' or '$LAUNCHER finetune'"
    done
    SET[kind]=${GOAL#demo-}
    if [[ ${SET[kind]} == pretrain ]]; then
        SET[demo]=first SET[RESTORE_FLAGS]=''
        say "== Pretraining on a synthetic graph"
    else
        SET[demo]=second SET[CKPT]=${RUN%/*}/pretrain SET[CONFIG]=''
        say $'\n'"== Fine-tuning that model on a second one"
    fi
}

# Without DATA: the first graph to pretrain on, and the second for a checkpoint that came from the first.
choose_demo_graph() {
    [[ -z ${SET[FEATURES]}${SET[LABELS]} ]] || fail "FEATURES and LABELS need DATA" "add DATA=edges.csv"
    if [[ ${SET[kind]} == pretrain ]]; then
        SET[demo]=first
    elif grep -qsx demo=first "${SOURCE_PREFIX%/*}/../settings"; then
        SET[demo]=second
    else
        fail "DATA is missing" "name the graph for '${SET[CKPT]}': DATA=edges.csv, for example"
    fi
    say "no DATA given; using the ${SET[demo]} synthetic demo graph"
}
