#!/usr/bin/env bats
# The encoders, decoders, losses and optimizers, through the shipped configs.
load helpers

losses() {
    jq -s 'map(.loss)' "$1/metrics.jsonl"
}

# same_losses DIR DIR
same_losses() {
    holds <(losses "$1" && losses "$2") 'transpose | length > 2 and all(.[0] / .[1] - 1 | fabs < 1e-4)' --slurp
}

@test "models: every shipped config builds without a warning and learns to predict links" {
    ((${#AUTOENCODERS[@]} >= 10))
    gae-synth --nodes 300 --edges 1500 --features 40 --classes 6 --output g
    for file in "${AUTOENCODERS[@]}"; do
        exits 0 prepared m g "$file"
        [[ $output != *warning* ]]
        rm -rf run
        train m run --steps 60 --no-summaries 2>/dev/null
        holds <(gae-eval --checkpoint run --data m.h5 --json) '.link_prediction.test.auc > 0.72'
    done
}

@test "models: nothing leaks, since a uniformly random graph with random features scores near 0.5 under every config" {
    awk -v nodes=600 -v edges=5000 -v folder=. -f "$ROOT/test/random_graph.awk"
    for file in "${AUTOENCODERS[@]}"; do
        prepared m edges.csv "$file" --features features.csv --test 0.3
        rm -rf run
        train m run --steps 40 --no-summaries 2>/dev/null
        # With 1,500 pairs of each kind, the standard error is 0.011.
        holds <(gae-eval --checkpoint run --data m.h5 --json) '.link_prediction.test.auc - 0.5 | fabs < 0.04'
    done
}

@test "models: a resumed run ends with the same bytes, and the bodies of the fused ops give the same losses" {
    graph g
    for name in default maskgae vgnae fastgae; do
        jq '.subgraph_nodes = 60' "$ROOT/configs/$name.json" >c.json
        prepared m g c.json
        rm -rf whole parts unfused
        train m whole --steps 6
        train m parts --steps 2 && train m parts --steps 6
        cmp whole/model.ckpt-6.data* parts/model.ckpt-6.data*
        train m unfused --steps 6 --no-fusion
        same_losses whole unfused
    done
}

@test "models: the embeddings are free of dropout, masking and noise" {
    graph g
    config plain.json '.variational = true'
    config noisy.json '.variational = true | .feature_dropout = 0.5 | .hidden_dropout = 0.5 | .edge_mask = 0.5'
    prepared plain g plain.json && prepared noisy g noisy.json
    train plain a --steps 3
    train noisy b --restore a --steps 0 --seed 5
    gae-eval --checkpoint a --data plain.h5 --embeddings a.npy
    gae-eval --checkpoint b --data plain.h5 --embeddings b.npy
    cmp a.npy b.npy
}

@test "models: auto picks the loss by size, and says which" {
    graph small
    gae-synth --nodes 10001 --edges 30000 --features 8 --classes 2 --output large
    config c.json '.loss = "auto"'
    exits 0 prepared small small c.json && says "with the exact loss, since"
    exits 0 prepared large large c.json && says "with the sampled loss, since the data has more than"
    train small run --steps 1
    exits 0 gae-build --like run --data large.h5 --output like.meta && says "with the sampled loss"
}

@test "models: the exact loss of a collection stays within each graph" {
    graph g
    mkdir copies
    for copy in a b c; do cp g/edges.csv "copies/$copy.csv"; done
    prepared one g/edges.csv "$GAE_CONFIG" --val 0 --test 0
    exits 0 prepared many copies "$GAE_CONFIG" --val 0 --test 0 && says "within each graph"
    train one single --steps 5
    train many triple --steps 5
    same_losses single triple
}

@test "models: each optimizer lowers the loss, and keeps TensorFlow's slots" {
    graph g
    for pair in sgd: momentum:Momentum rmsprop:RMSProp,RMSProp_1 adam:Adam,Adam_1; do
        config c.json ".optimizer = \"${pair%:*}\""
        prepared m g c.json
        train m "${pair%:*}" --steps 20
        holds <(losses "${pair%:*}") 'length == 20 and 0 < .[-1] and .[-1] < .[0]'
        holds <(tensors "${pair%:*}") 'keys | map(select(startswith($w + "/")) | ltrimstr($w + "/")) | join(",") == $slots' \
            --arg w "$W0" --arg slots "${pair#*:}"
    done
}

@test "models: training stops early, at the same step however often it is resumed" {
    graph g
    config c.json '.keep = "best" | .patience = 3 | .validate_every = 2 | .steps = 5000'
    prepared m g c.json
    exits 0 train m whole && says "stopped early"
    holds whole/metrics.jsonl '.[-1].step == (map(select(.val_auc)) | max_by(.val_auc, -.step).step) + 6' --slurp
    train m parts --steps 3 && train m parts
    exits 0 train m parts --steps 9000 && says "nothing to do" "stopped early"
    gae-resave whole a && gae-resave parts b
    diff -r a b
}

@test "models: fewer hops lower mean_of_last, unless it is set too" {
    graph g
    gae-load g --output m.h5
    build() { gae-build --config "$ROOT/configs/default.json" --data m.h5 --set node_rows=never "$@"; }
    exits 0 build --set hops=2 --output short.meta && says "mean_of_last is lowered to 3"
    build --set hops=2 --set mean_of_last=3 --output spelt.meta
    cmp short.meta spelt.meta
    build --set hops=5 --output long.meta
    build --set hops=5 --set mean_of_last=4 --output spelt.meta
    cmp long.meta spelt.meta
    refuses "mean_of_last is more than" build --set mean_of_last=4 --set hops=2 --output m.meta
}

@test "models: choices that do not go together are refused, and keys without effect are named" {
    graph g
    gae-load g --output m.h5
    build() { gae-build --config "$GAE_CONFIG" --data m.h5 --output m.meta "$@"; }
    refuses "scores sampled pairs only" build --set decoder=mlp
    refuses "no hidden layers" build --set encoder=linear
    refuses "mean_of_last is more than" build --set encoder=normalised --set mean_of_last=3
    refuses "degree_column needs" build --set degree_column=true
    refuses "stopping early" build --set patience=2
    refuses "'edge_mask' has the bad value 1" build --set edge_mask=1
    refuses "unknown key 'hop'" build --set hop=2
    refuses "has no value" build --set hops
    [ ! -e m.meta ]
    exits 0 build --set hops=2 && says "'hops' has no effect without the linear or the normalised or the sage encoder"
    train m run --steps 0
    refuses "other weights" gae-build --like run --data m.h5 --output like.meta --set variational=true
    exits 0 build --set optimizer=sgd --set epsilon=0.1 && says "'epsilon' has no effect"
    custom=(--set encoder=custom --set 'operations=["a = project 16", "b = dropout a 0.5", "mean = propagate b"]')
    refuses "not from 'hidden'" build "${custom[@]}"
    exits 0 build "${custom[@]}" --set 'hidden=[]' --set hidden_dropout=0.2 && says "'hidden_dropout' has no effect"
}

@test "models: gae-build does not write over the checkpoint whose nodes it keeps" {
    graph g && prepared m g "$GAE_CONFIG" --no-features && train m run --steps 0
    before=$(snapshot run)
    refuses run/model.ckpt-0.meta gae-build --config "$GAE_CONFIG" --data m.h5 --keep-nodes run --output run/model.ckpt-0.meta
    [ "$(snapshot run)" = "$before" ]
}

@test "models: the default config reaches its AUC on Cora and Citeseer" {
    needs_test_data
    ! is_sanitized || skip "too slow under the sanitizers"
    for goal in cora:0.955 citeseer:0.962; do
        gae pretrain DATA="$DATASETS/${goal%:*}" RUN="${goal%:*}" &>/dev/null
        holds "${goal%:*}/metrics.json" ".link_prediction.test.auc >= ${goal#*:}"
    done
}
