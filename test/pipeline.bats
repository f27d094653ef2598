#!/usr/bin/env bats
load helpers
load unattended

# Modification times too: a stage that is up to date must not write.
stamps() {
    find "$1" -type f ! -path '*/logs/*' -printf '%p %T@\n' | sort
}

@test "make: the demo pretrains, fine-tunes, and says where the outputs are" {
    exits 0 gae demo STEPS=20
    says "link prediction, test" "synthetic" runs/demo/finetune/embeddings.h5
    for file in dataset.h5 model.meta embeddings.h5 logs/train.log restored/restore.json checkpoints/checkpoint final/model.ckpt.meta; do
        [ -s "runs/demo/finetune/$file" ]
    done
    holds runs/demo/finetune/metrics.json '.link_prediction.test.auc > 0.85'
}

@test "make: bare goals take the demo graphs in order, even under -j; other checkpoints need DATA" {
    gae -j4 pretrain finetune CKPT=runs/pretrain STEPS=2
    holds runs/finetune/metrics.json '.nodes == 1500'
    exits 2 gae finetune CKPT="$REFERENCE/small_gae_tf1" RUN=other
    says "DATA is missing"
}

@test "make: fine-tuning leaves its source alone, inherits its split and can be repeated" {
    graph a && graph b 2
    gae pretrain DATA=a RUN=first STEPS=5 SEED=4 CONFIG="$VGAE_CONFIG" LOAD_FLAGS='--test 0.2'
    before=$(stamps first)
    gae finetune CKPT=first DATA=b RUN=second STEPS=5
    mv second/final alone && rm -r second
    gae finetune CKPT=alone DATA=a RUN=third STEPS=5
    [ "$(stamps first)" = "$before" ]
    cmp first/dataset.h5 third/dataset.h5
    holds third/restored/restore.json '.restored | length == 3'
    holds third/metrics.json '.link_prediction.possibly_seen_before == false'
    gae finetune CKPT=first DATA=a RUN=resplit STEPS=1 SEED=5
    holds resplit/metrics.json .link_prediction.possibly_seen_before
}

@test "make: fine-tunes and embeds from TensorFlow's checkpoints, with or without slots and a .meta" {
    case=$REFERENCE/small_gae_tf2
    gae-rename "$case" bare/ --drop-optimizer --replace _1_vars=_3_vars
    [ ! -e bare/model.ckpt.meta ]
    for source in "$case/model.ckpt.index" bare; do
        gae finetune CKPT="$source" DATA="$case/edges.txt" FEATURES="$case/features.mtx" STEPS=3 FORCE=1
        [ "$(values runs/finetune/restored '*sparse*weights')" = "$(values "$case" "$W0")" ]
    done
    gae embed CKPT=bare DATA="$case/edges.txt" FEATURES="$case/features.mtx" EVAL_FLAGS='--embeddings e.npy'
    npy_close e.npy "$case/embeddings.npy"
}

@test "make: a rerun redoes nothing, whatever the timestamps, and a larger STEPS continues" {
    graph g
    gae pretrain DATA=g STEPS=10
    before=$(stamps runs)
    mv g moved && touch moved/* && mv moved g
    exits 0 gae pretrain DATA=g STEPS=10
    says "link prediction"
    [ "$(stamps runs)" = "$before" ]
    rm runs/pretrain/embeddings.h5
    gae pretrain DATA=g STEPS=25
    gae pretrain DATA=g STEPS=25 RUN=whole
    for file in dataset.h5 embeddings.h5 metrics.json final; do diff -r "runs/pretrain/$file" "whole/$file"; done
}

@test "make: each stage runs alone, from the settings in RUN" {
    graph a && graph b 2
    gae pretrain DATA=a STEPS=5
    gae restore CKPT=runs/pretrain DATA=b RUN=staged STEPS=7 SEED=2
    [ ! -e staged/checkpoints ]
    exits 2 gae evaluate RUN=staged
    says "no final checkpoint"
    for stage in restore retrain resave evaluate; do gae "$stage" RUN=staged; done
    gae finetune CKPT=runs/pretrain DATA=b RUN=whole STEPS=7 SEED=2
    diff -r staged/final whole/final
    rm -r a b runs
    gae retrain resave evaluate RUN=staged STEPS=9
    [ "$(values staged/checkpoints global_step)" = 9 ]
}

@test "make: other data, model or seed stops, and FORCE=1 replaces only our files" {
    graph a && graph b 2
    gae pretrain DATA=a STEPS=3 RUN=run
    echo mine | tee run/notes.txt >run/final/notes.txt
    before=$(snapshot run)
    for change in DATA=b SEED=1 CONFIG="$VGAE_CONFIG" LOAD_FLAGS='--val 0.1'; do
        FORCE=1 exits 2 gae pretrain DATA=a STEPS=3 RUN=run "$change"
        says "'run' holds a run with" "RUN=" "FORCE=1"
    done
    exits 2 gae finetune CKPT=run/final DATA=b RUN=run FORCE=1
    says "contains CKPT"
    [ "$(snapshot run)" = "$before" ]
    gae pretrain DATA=b STEPS=2 RUN=run FORCE=1
    [ "$(cat run/notes.txt run/final/notes.txt | xargs)" = "mine mine" ]
    [ "$(cd run/checkpoints && echo ./*.index)" = ./model.ckpt-2.index ]
}

@test "make: bad inputs and a diverging run leave earlier results whole, even with FORCE=1" {
    graph a && graph wide 2 30
    gae pretrain DATA=a STEPS=3 RUN=run
    gae pretrain DATA=wide STEPS=1 RUN=wide-run
    before=$(snapshot run)
    config wild.json '.learning_rate = 1e30'
    for arguments in 'pretrain DATA=missing.csv' 'pretrain DATA=a CONFIG=wild.json' 'finetune DATA=a CKPT=wide-run CONFIG=gae' 'embed DATA=a CKPT=wide-run'; do
        read -ra words <<<"$arguments"
        exits 2 gae "${words[@]}" RUN=run FORCE=1
        says "error: " "hint: " "Error 1"
        [ "$(snapshot run)" = "$before" ]
    done
    exits 2 gae pretrain DATA=missing.csv RUN=new
    [ ! -e new ]
}

@test "make: after a run that diverged, a corrected config needs no FORCE" {
    graph a
    config wild.json '.learning_rate = 1e30'
    exits 2 gae pretrain DATA=a CONFIG=wild.json
    says "not finite"
    gae pretrain DATA=a STEPS=3
    [ "$(values runs/pretrain global_step)" = 3 ]
}

@test "make: spaces, quotes, dollars, colons and Chinese work in every variable" {
    odd=$'a b\'c"d$e:f $(shell touch ran) `touch ran` #%;&*\\图'
    graph "$odd" && cp "$GAE_CONFIG" "$odd/c.json"
    inputs=(DATA="$odd/edges.csv" FEATURES="$odd/features.mtx" LABELS="$odd/labels.csv" CONFIG="$odd/c.json" STEPS=2)
    gae pretrain "${inputs[@]}" RUN="$odd/first"
    gae rename CKPT="$odd/first" OUT="$odd/renamed/" ADD_PREFIX='x$y/'
    printf 'x$y/%s %s\n' "$W0" "$W0" "$W1" "$W1" >'图 $map'
    gae finetune "${inputs[@]}" CKPT="$odd/renamed" RUN="$odd/second" RESTORE_FLAGS="--map '图 \$map'" EVAL_FLAGS='--embeddings "it'\''s: $x.csv"'
    rm -r "$odd/second/restored" "$odd/second/metrics.json"
    gae restore evaluate RUN="$odd/second"
    [ -s "$odd/second/metrics.json" ]
    [ -s "it's: \$x.csv" ]
    [ ! -e ran ]
    HOME=$PWD/$odd gae embed CKPT=\~/second DATA=\~/ RUN=\~/third
    cmp "$odd/second/embeddings.h5" "$odd/third/embeddings.h5"
}

@test "make: variables come from the command line only, and a misspelt one is an error" {
    DATA=missing.csv RUN=elsewhere GAE_ARG_SEED=x gae pretrain STEPS=1
    [ -e runs/pretrain/metrics.json ]
    exits 2 gae pretrain data=cora
    says "unknown variable 'data'"
    exits 2 gae pretrain STEPS=ten
    says "STEPS is 'ten'"
    exits 2 gae rename CKPT=runs/pretrain OUT=renamed/ PREFIX=old/
    says ADD_PREFIX
    exits 0 gae help
    says finetune RESTORE_FLAGS
}

@test "make: wrong EVAL_FLAGS are found before training, and a forgotten DATA is named" {
    graph g
    exits 2 gae pretrain DATA=g STEPS=2 RUN=run EVAL_FLAGS='--top-link links.csv'
    says EVAL_FLAGS "did you mean --top-links"
    exits 2 gae pretrain DATA=g STEPS=2 RUN=run EVAL_FLAGS='--embeddings nodes.xlsx'
    says nodes.xlsx
    [ ! -e run/checkpoints ]
    gae pretrain DATA=g STEPS=2 RUN=run EVAL_FLAGS='--top-links links.csv'
    [ -s links.csv ]
    exits 2 gae pretrain STEPS=4 RUN=run
    says "no DATA is given" "gae retrain resave evaluate STEPS=4 RUN=run"
    gae retrain resave evaluate STEPS=4 RUN=run
    [ "$(values run/checkpoints global_step)" = 4 ]
}

@test "make: SIGTERM reaches the trainer, which saves; the rerun ends as if undisturbed" {
    graph g
    "$ROOT/bin/gae" pretrain DATA=g STEPS=100000000 THREADS=1 RUN=run 2>log 3>&- &
    STARTED=$!
    wait_for_job grep -q 'from step' log
    exits 2 gae pretrain DATA=g RUN=run
    says "another job"
    kill -TERM "$STARTED"
    stops_with 75
    grep -q 'stopped and saved' run/logs/train.log
    goal=$(($(values run global_step) + 3))
    gae pretrain DATA=g STEPS="$goal" RUN=run
    gae pretrain DATA=g STEPS="$goal" THREADS=1 RUN=whole
    diff -r -x logs -x metrics.jsonl -x 'events.*' -x settings run whole
}

@test "a run has a report, a fine-tuned one its drift, and embed retrains on request" {
    graph a
    graph b 2
    gae pretrain DATA=a STEPS=10 RUN=first
    gae finetune CKPT=first DATA=b STEPS=10 RUN=second CONFIG="$ROOT/configs/default.json" BUILD_FLAGS='--set keep=last'
    grep -q '<svg' first/report.html
    holds second/metrics.json '.drift.cosine.mean | . > 0.5 and . < 1'
    gae embed CKPT=first DATA=b RUN=third
    holds third/metrics.json 'has("retraining") | not'
    gae embed CKPT=first DATA=b RUN=third STEPS=3
    holds third/metrics.json 'has("retraining")'
    gae finetune embed CKPT=first DATA=b STEPS=3
    holds runs/embed/metrics.json 'has("retraining") | not'
}

@test "make: embed runs again for a checkpoint that has the same weights, but computes something else" {
    graph a
    for hops in 1 3; do
        gae pretrain DATA=a STEPS=0 THREADS=1 RUN=model FORCE=1 BUILD_FLAGS="--set pair_model=false --set hops=$hops"
        gae embed CKPT=model DATA=a THREADS=1
        h5diff model/embeddings.h5 runs/embed/embeddings.h5 /embeddings
        cp runs/embed/embeddings.h5 "$hops.h5"
    done
    exits 1 h5diff --quiet 1.h5 3.h5 /embeddings
    gae embed CKPT=model DATA=a THREADS=1
    [ "$(grep -c "^# .*gae-eval" runs/embed/logs/evaluate.log)" = 2 ]
}

@test "make: a stage that fails gets one line from Make, and one that is killed is still explained" {
    exits 2 gae pretrain DATA=missing.csv
    says "error: " "Error 1"
    [ "$(grep -cF "***" <<<"$output")" = 1 ]
    wrap gae-synth 'kill -KILL $PPID; exit'
    GAE_BIN=$PWD/bin exits 2 gae pretrain
    says "load] Killed"
}

@test "make: a word that is no target stops the command before anything runs" {
    touch edges.csv
    exits 2 gae pretrain edges.csv
    says "unknown target 'edges.csv'" "DATA=edges.csv"
    [ ! -e runs ]
}

@test "make: help names every target and variable" {
    exits 0 gae help
    names=$(make -f "$ROOT/Makefile" --print-data-base --dry-run help 2>/dev/null |
        sed -nE 's/^(TARGETS|PIPELINE_VARIABLES|INSTALL_VARIABLES) := //p')
    [[ $names == *finetune* && $names == *CKPT* ]]
    for name in $names; do grep -qE "^  ([^ ]+, )*$name([ ,=]|$)" <<<"$output" || { echo "missing: $name" && return 1; }; done
}

@test "make: CONFIG finds a shipped config by name or path, but the user's own file wins" {
    graph g
    gae pretrain DATA=g STEPS=1 RUN=by-path CONFIG="$VGAE_CONFIG"
    for name in vgae configs/vgae.json; do
        gae pretrain DATA=g STEPS=1 RUN=vgae CONFIG="$name"
        cmp by-path/model.meta vgae/model.meta
    done
    mkdir configs && config configs/vgae.json '.latent = 5'
    gae pretrain DATA=g STEPS=1 RUN=own CONFIG=vgae
    tensors own "$W1" | holds /dev/stdin '.[$name].shape == [32, 5]' --arg name "$W1"
    exits 2 gae pretrain DATA=g CONFIG=vgea
    says "CONFIG 'vgea' is neither" " vgae "
}
