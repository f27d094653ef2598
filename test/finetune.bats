#!/usr/bin/env bats
# Fine-tuning: frozen weights, a learning rate of its own, the anchor, and make compare.
load helpers

INPUT=linearae/layer_1/weights

# old/ is a model of graph a; new.h5 and new.meta are for graph b.
pretrained() {
    graph a && graph b 2
    prepared old a "${1:-$GAE_CONFIG}"
    train old old --steps 20
    gae-load b --output new.h5
    gae-build --like old --data new.h5 --output new.meta
}

# distance CKPT CKPT NAME: the largest difference of a weight.
distance() {
    jq -s 'map(flatten) | transpose | map(.[0] - .[1] | fabs) | max' <(values "$1" "$3") <(values "$2" "$3")
}

@test "finetune: frozen weights keep their bytes, also after a resume that does not repeat the option" {
    pretrained
    exits 0 train new run --restore old --freeze sparse --steps 3 && says "'$W0' is frozen"
    train new run --steps 6
    [ "$(values run "$W0")" = "$(values old "$W0")" ]
    [ "$(values run "$W1")" != "$(values old "$W1")" ]
    refuses "another --freeze" train new run --freeze "$W1" --steps 7
    refuses "another --freeze" train new run --restore old --steps 7
    refuses "matches none" train new other --restore old --freeze wieghts
    refuses "nothing to train" train new other --restore old --freeze weights
    [ ! -e other ]
}

@test "finetune: the next run does not inherit the tuning" {
    pretrained
    train new first --restore old --freeze sparse --learning-rate 0.5 --anchor 9 --steps 1
    train new built --restore first --steps 2
    gae-train --meta first/model.ckpt-1.meta --data new.h5 --dir saved --restore first --steps 2
    cmp built/model.ckpt-2.data* saved/model.ckpt-2.data*
}

@test "finetune: the learning rate is the option's, else the config's for fine-tuning" {
    config c.json '.finetune_learning_rate = 0.002'
    pretrained c.json
    # Adam's first step moves a weight by the learning rate.
    train new usual --restore old --steps 1
    holds <(distance old usual "$W1") '. - 0.002 | fabs < 1e-5'
    train new given --restore old --steps 1 --learning-rate 0.04
    holds <(distance old given "$W1") '. - 0.04 | fabs < 1e-4'
    refuses "another --learning-rate" train new given --steps 2 --learning-rate 0.05
    exits 2 train new zero --learning-rate 0
}

@test "finetune: the anchor holds restored weights back, leaves fresh ones free, and lessens the drift" {
    pretrained
    train new free --restore old --steps 60
    train new held --restore old --steps 60 --anchor 1000
    holds <(distance old free "$W0" && distance old held "$W0") '.[1] >= 0 and .[1] < .[0] / 5' --slurp
    for run in free held; do gae-eval --checkpoint "$run" --data new.h5 --source old --output "$run.json"; done
    holds <(cat free.json held.json) 'map(.drift.cosine.mean) | .[0] != null and .[0] < .[1] and .[1] > 0.95' --slurp

    train new start --restore old --reinit "$W1" --seed 1 --steps 0
    train new partly --restore old --reinit "$W1" --seed 1 --steps 60 --anchor 1000
    holds <(distance start partly "$W1" && distance start partly "$W0") '.[1] >= 0 and .[1] < .[0] / 5' --slurp
    refuses "this run has none" train new scratch --anchor 1
}

@test "finetune: an anchored run resumes without its source, with or without .meta files, and after a rename" {
    pretrained "$ROOT/configs/default.json"
    train new whole --restore old --steps 6
    train new parts --restore old --steps 2
    train new bare --restore old --steps 2 --no-meta
    rm -r old
    mkdir renamed && gae-rename parts renamed/ --add-prefix night/
    for run in parts bare renamed; do train new "$run" --steps 6; done
    cmp whole/model.ckpt-6.data* parts/model.ckpt-6.data*
    cmp whole/model.ckpt-6.data* bare/model.ckpt-6.data*
    [ "$(values renamed "night/$INPUT")" = "$(values whole "$INPUT")" ]
}

@test "finetune: large anchors are stored once, and go with a renamed or a final checkpoint" {
    graph g && prepared m g/edges.csv "$ROOT/configs/linear.json"
    gae-build --config "$ROOT/configs/linear.json" --set latent=400 --set anchor=5 --data m.h5 --output m.meta
    train m old --steps 2
    train m whole --restore old --steps 6 --save-every-steps 2
    train m other --restore old --steps 1 --anchor 50
    train m parts --restore old --steps 0
    train m parts --steps 2
    (($(stat -c %s whole/model.ckpt-4.meta) < $(stat -c %s old/model.ckpt-2.meta) + 1000))
    mkdir renamed && gae-rename parts renamed/ --add-prefix night/
    gae-resave parts final
    [ ! -e final/anchor.h5 ] # its .meta has them
    cp -r parts mixed && cp other/anchor.h5 mixed/
    refuses "is that of another run" train m mixed --steps 6
    for run in parts renamed final; do
        train m "$run" --steps 6
        diff <(tensors whole | jq -c '[.[].sha256] | sort') <(tensors "$run" | jq -c '[.[].sha256] | sort')
    done
    rm parts/anchor.h5
    refuses "bring back the run's anchor.h5" train m parts --steps 7
}

@test "finetune: step 0 is kept if training only makes the model worse" {
    gae-synth --nodes 400 --edges 2000 --features 40 --classes 6 --output g
    gae pretrain DATA=g STEPS=40
    gae finetune CKPT=runs/pretrain DATA=g STEPS=10 TRAIN_FLAGS='--learning-rate 1000 --anchor 0'
    [ "$(values runs/finetune/final global_step)" = 0 ]
}

@test "finetune: a featureless model follows its nodes by id, and warns when few are left" {
    graph g
    gae pretrain DATA=g/edges.csv STEPS=10
    { head -n 1 g/edges.csv && tail -n +2 g/edges.csv | awk -F, '{ print ($1 < 30 ? "" : "new") $1 "," ($2 < 30 ? "" : "new") $2 }'; } >moved.csv
    exits 0 gae finetune CKPT=runs/pretrain DATA=moved.csv STEPS=2
    says "warning: matched 30 of the data's 120 nodes"
}

@test "finetune: the options work in RESTORE_FLAGS as in TRAIN_FLAGS, and a change is not ignored" {
    graph a && graph b 2
    gae pretrain DATA=a STEPS=5
    gae finetune CKPT=runs/pretrain DATA=b STEPS=5 RUN=one RESTORE_FLAGS='--freeze degree --learning-rate=0.02'
    gae finetune CKPT=runs/pretrain DATA=b STEPS=5 RUN=two TRAIN_FLAGS='--freeze degree --learning-rate=0.02'
    diff -r one/final two/final
    [ "$(values one/checkpoints linearae/degree/weights)" = "$(values runs/pretrain linearae/degree/weights)" ]
    exits 2 gae finetune CKPT=runs/pretrain DATA=b STEPS=5 RUN=one
    says "another --learning-rate" FORCE=1
    gae finetune CKPT=runs/pretrain DATA=b STEPS=5 RUN=one FORCE=1
}

@test "make compare: tabulates the three ways over seeds, on the checkpoint's split" {
    graph a && graph b 2
    gae pretrain DATA=a STEPS=10
    gae compare CKPT=runs/pretrain DATA=b STEPS=10 SEEDS=3 TRAIN_FLAGS='--anchor 2' >table
    exits 0 cat table && says "from scratch" "restored only" "fine-tuned" "test AUC" "over 3 seeds"
    holds runs/compare/compare.json '.runs == ["seed-0", "seed-1", "seed-2"] and .possibly_seen_before == false'
    holds <(cat runs/compare/seed-?/metrics.json) 'map(.link_prediction.test.auc) | (add / 3) as $mean |
        (map((. - $mean) * (. - $mean)) | add / 2 | sqrt) as $std | $all[0].scores.test_auc.finetuned |
        $std > 0 and (.mean - $mean | fabs) < 1e-12 and (.std - $std | fabs) < 1e-12' --slurp --slurpfile all runs/compare/compare.json

    gae pretrain DATA=b STEPS=10 RUN=alone
    gae embed CKPT=runs/pretrain DATA=b
    holds <(cat alone/metrics.json runs/embed/metrics.json) 'map(.link_prediction.test.auc | numbers) ==
        ($all[0].scores.test_auc | [.scratch.values[0], .restored.values[0]])' --slurp --slurpfile all runs/compare/compare.json

    exits 2 gae compare CKPT=runs/pretrain DATA=a STEPS=2 SEEDS=1
    says "other data"
    exits 0 gae compare CKPT=runs/pretrain DATA=a STEPS=2 SEEDS=1 FORCE=1 QUIET=1
    [ -z "$output" ]
}

@test "finetune: no gradient is computed for a frozen weight, and the others train as if its rate were zero" {
    pretrained
    exits 0 train new frozen --restore old --freeze sparse --steps 4 --log-placement
    [[ $output != *"(ReluGrad)"* ]]
    exits 0 train new free --restore old --steps 1 --log-placement && says "(ReluGrad)"
    # gae-run executes the .meta as TensorFlow would, with every update.
    train new start --restore old --freeze sparse --steps 0
    gae-run start --data new.h5 --target train_op --steps 4 --save whole/
    [ "$(tensors whole '*/weights')" = "$(tensors frozen '*/weights')" ]
}
