#!/usr/bin/env bats
# What released versions stored still works, and what a later one stores is refused. fixtures/README.md has the files.
# Other processors and later kernels round differently, so stored results are met within a tolerance.
load helpers
load unattended

NEWER=$ROOT/test/fixtures/newer

# released NAME: a copy of that release's files, here.
released() {
    cp -r "$ROOT/test/fixtures/$1"/. .
}

# same_scores A B: A has every key of B, and its numbers. k-means may settle elsewhere after a change in the last digit.
same_scores() {
    holds "$1" '. as $new | $old[0] | [paths(type != "object" and type != "array") as $path
        | [getpath($path), ($new | getpath($path))]
        | (map(type) | .[0] == .[1]) and ((.[0] | type) != "number" or $path[0] == "clustering" or (.[0] - .[1] | fabs < 1e-3))]
        | length > 20 and all' --slurpfile old "$2"
}

# same_dataset A B [H5DUMP_OPTION]
same_dataset() {
    diff <(h5dump "${@:3}" "$1" | sed 1d) <(h5dump "${@:3}" "$2" | sed 1d)
}

# same_embeddings A B. h5diff alone would pass over arrays of another shape.
same_embeddings() {
    same_dataset "$1" "$2" --onlyattr
    h5diff --delta 1e-4 "$1" "$2"
}

# ends_as_expected RUN
ends_as_expected() {
    same_losses "$1/checkpoints" "expected/$1"
    same_scores "$1/metrics.json" "expected/$1/metrics.json"
}

# from_the_future FILE...: our collections in these graphs get format version 9.
from_the_future() {
    LC_ALL=C sed -i 's/"format_version":1,/"format_version":9,/' "$@"
}

# refused_by_name FILE VERSION COMMAND...: it fails, says why, and changes no file.
refused_by_name() {
    local before status=1
    before=$(snapshot .)
    [[ $3 != gae ]] || status=2
    exits "$status" "${@:3}"
    says "$1'" "format version $2" "hint: upgrade"
    [ "$(snapshot .)" = "$before" ]
}

@test "first release: a run resumes, with the model that it began with" {
    released first_release
    exits 0 gae pretrain DATA=graph STEPS=8 RUN=run
    says "resuming from step 3"
    same_losses run/checkpoints .
    [ "$(steps_in run/checkpoints)" = "3 8" ]
    gae finetune CKPT=run DATA=graph STEPS=2
    [ "$(values runs/finetune/restored "$W0")" = "$(values run "$W0")" ]
}

@test "second release: a stopped run resumes, by its first command or without its inputs" {
    released second_release
    cp -r stopped alone
    exits 0 gae pretrain DATA=old RUN=stopped STEPS=20
    says "resuming from step 11"
    ends_as_expected stopped
    rm -r old
    gae retrain resave evaluate RUN=alone
    diff -r stopped/final alone/final
}

@test "second release: a finished run is left as it is, and goes on with more steps" {
    released second_release
    command=(gae finetune CKPT=stopped DATA=new RUN=tuned BUILD_FLAGS='--set keep=last')
    before=$(snapshot tuned/final)
    "${command[@]}" STEPS=10
    [ "$(snapshot tuned/final)" = "$before" ]
    exits 0 "${command[@]}" STEPS=15
    says "resuming from step 10"
    ends_as_expected tuned
}

@test "second release: a weighted, preprocessed collection resumes from checkpoints without a .meta" {
    released second_release
    exits 0 gae pretrain DATA=subjects RUN=collection STEPS=6 CONFIG=configs/vgae.json TRAIN_FLAGS='--no-meta --no-summaries' \
        LOAD_FLAGS='--top-k 2 --weighted --matrix-features --standardize --val 0.2 --test 0.2'
    says "resuming from step 3"
    ends_as_expected collection
}

@test "second release: checkpoints and an export give the stored scores and embeddings" {
    released second_release
    gae-eval --checkpoint tuned --data tuned/dataset.h5 --source tuned/restored --output metrics.json --embeddings tuned.h5
    same_scores metrics.json tuned/metrics.json
    same_embeddings tuned.h5 tuned/embeddings.h5
    gae-eval --checkpoint exported --data tuned/dataset.h5 --embeddings exported.h5
    same_embeddings exported.h5 tuned/embeddings.h5
    gae-eval --checkpoint collection --data collection/dataset.h5 --output metrics.json --embeddings collection.h5
    same_scores metrics.json collection/metrics.json
    same_embeddings collection.h5 collection/embeddings.h5
}

@test "second release: its checkpoints fine-tune as they did, with their split, columns and preprocessing" {
    released second_release
    gae finetune CKPT=stopped DATA=new RUN=again STEPS=10 BUILD_FLAGS='--set keep=last'
    same_dataset again/dataset.h5 tuned/dataset.h5
    holds again/restored/restore.json '.input_rows | .restored == 5 and .fresh == 1'
    same_losses again/checkpoints tuned/checkpoints
    same_scores again/metrics.json tuned/metrics.json
    gae finetune CKPT=collection DATA=subjects RUN=subjects-again STEPS=2
    same_dataset subjects-again/dataset.h5 collection/dataset.h5
}

@test "second release: its datasets load again whole, and its inputs give the same split" {
    released second_release
    for run in stopped collection; do
        gae-load "$run/dataset.h5" --output again.h5
        same_dataset again.h5 "$run/dataset.h5"
    done
    gae-load old --output again.h5
    same_dataset again.h5 stopped/dataset.h5
}

@test "second release: each config builds the model that it did" {
    released second_release
    while read -r expected; do
        config=$(jq -r .config <<<"$expected")
        echo "$config"
        digest=$(gae-build --config "$config" --data stopped/dataset.h5 --output trial.meta --fingerprint)
        gae-train --meta trial.meta --data stopped/dataset.h5 --dir "$config.run" --steps 3 --no-summaries
        holds "$config.run/metrics.jsonl" '$digest == $old.digest and ([map(.loss), $old.losses] | transpose
            | length == 3 and all(.[0] / .[1] - 1 | fabs < 1e-4))' --slurp --argjson old "$expected" --arg digest "$digest"
    done <expected/configs.jsonl
    [ "$(find configs -name '*.run' | wc -l)" = 10 ]
    gae-build --config configs/regression.json --output regression.meta
}

SESSION=(gae-run dense.meta --init --feed 'x=[[1, 2], [3, 5]]' --feed 'y=[[1], [2]]' --target train_op --fetch loss --json)

@test "second release: a folder of gae-run resumes" {
    released second_release
    "${SESSION[@]}" --steps 6 --dir session >result 2>log
    grep -q "resuming from 'session/model.ckpt-3'" log
    holds result '.loss / $old[0].loss - 1 | fabs < 1e-4' --slurpfile old expected/session.json
}

@test "newer: a dataset is refused by name" {
    released second_release
    cp "$NEWER/dataset.h5" future.h5
    refused_by_name future.h5 99 gae-load future.h5 --output out.h5
    refused_by_name future.h5 99 gae-build --like tuned --data future.h5 --output out.meta
    refused_by_name future.h5 99 gae-train --meta tuned/model.meta --data future.h5 --dir out
    refused_by_name future.h5 99 gae-eval --checkpoint tuned --data future.h5 --output out.json
    refused_by_name future.h5 99 gae-run exported --data future.h5
    refused_by_name future.h5 99 gae finetune CKPT=stopped DATA=future.h5 RUN=tuned FORCE=1
    cp future.h5 stopped/dataset.h5
    gae-ckpt verify stopped
    exits 2 gae retrain RUN=stopped
    says "stopped/dataset.h5' has format version 99"
    cmp future.h5 stopped/dataset.h5
}

@test "newer: a model is refused by name, and not mistaken for TensorFlow's" {
    released second_release
    from_the_future tuned/model.meta tuned/final/model.ckpt.meta exported/variables/variables.meta collection/checkpoints/meta_graph.pb
    refused_by_name tuned/model.meta 9 gae-train --meta tuned/model.meta --data tuned/dataset.h5 --dir out
    for pair in tuned:model.ckpt.meta exported:variables.meta collection/checkpoints:meta_graph.pb; do
        model=${pair%:*} file=${pair#*:}
        refused_by_name "$file" 9 gae-load new --like "$model" --output out.h5
        refused_by_name "$file" 9 gae-build --like "$model" --data tuned/dataset.h5 --output out.meta
        refused_by_name "$file" 9 gae-train --meta stopped/model.meta --data stopped/dataset.h5 --dir out --restore "$model"
        refused_by_name "$file" 9 gae-eval --checkpoint "$model" --data tuned/dataset.h5 --output out.json
        refused_by_name "$file" 9 gae-export "$model" out
    done
    refused_by_name model.ckpt.meta 9 gae finetune CKPT=tuned DATA=old RUN=stopped FORCE=1
}

@test "newer: a run's newest checkpoint or its record is refused by name, and not skipped as damaged" {
    released second_release
    from_the_future stopped/checkpoints/model.ckpt-11.meta session/model.ckpt-3.meta
    sed -i 's/^{/{"format_version": 9, /' collection/checkpoints/model.ckpt-3.json
    refused_by_name model.ckpt-11.meta 9 gae-train --meta stopped/model.meta --data stopped/dataset.h5 --dir stopped/checkpoints
    refused_by_name model.ckpt-3 9 gae-train --meta collection/model.meta --data collection/dataset.h5 --dir collection/checkpoints
    refused_by_name model.ckpt-3 9 gae-eval --checkpoint collection/checkpoints --data collection/dataset.h5 --output out.json
    refused_by_name session 9 "${SESSION[@]}" --steps 6 --dir session
}

@test "newer: a run's settings are refused by name, even with FORCE=1" {
    released second_release
    sed -i 's/^format=1$/format=9/' stopped/settings
    for goal in retrain resave evaluate; do refused_by_name stopped/settings 9 gae "$goal" RUN=stopped; done
    refused_by_name stopped/settings 9 gae pretrain DATA=old RUN=stopped FORCE=1
}

@test "newer: a checkpoint's index is refused by name" {
    released second_release
    cp "$NEWER/model.ckpt.index" tuned/final/
    refused_by_name model.ckpt.index 99 gae-ckpt list tuned
    refused_by_name model.ckpt.index 99 gae-rename tuned out/ --add-prefix a/
    refused_by_name model.ckpt.index 99 gae finetune CKPT=tuned DATA=old RUN=stopped FORCE=1
}
