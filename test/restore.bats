#!/usr/bin/env bats
load helpers

pretrained() {
    graph g && graph h 2 && prepared old g && prepared new h
    train old source --steps 5
}

# Run the command of the hint line that has this text.
follow_hint() {
    local line
    line=$(grep -F -m 1 -- "$1" <<<"$output")
    bash -c "${line#hint: *: }"
}

@test "restore: both heads of a variational model without hidden layers follow their columns" {
    local edges=$ROOT/data/example/edges.csv features=$ROOT/data/example/features.csv
    awk -F, -v OFS=, '{ first = $2; $2 = $3; $3 = first; print }' "$features" >swapped.csv
    prepared old "$edges" "$ROOT/configs/vgnae.json" --features "$features"
    prepared new "$edges" "$ROOT/configs/vgnae.json" --features swapped.csv
    train old source --steps 2
    train new run --restore source --steps 0
    for head in layer_1 log_std; do
        [ "$(values run "vgnae/$head/weights")" = "$(values source "vgnae/$head/weights" | jq -c '[.[1], .[0]] + .[2:]')" ]
    done
}

@test "restore: takes the weights, with a fresh optimizer at step 0" {
    pretrained
    before=$(snapshot source)
    train new run --restore source --steps 0
    [ "$(tensors run '*/weights')" = "$(tensors source '*/weights')" ]
    [ "$(values run global_step) $(values run beta1_power) $(values run "$W0/Adam" | jq 'flatten | unique == [0]')" = "0 0.9 true" ]
    holds run/restore.json '.restored == [$a, $b] and (.fresh | length) == 7 and (.unused | length) == 7' --arg a "$W0" --arg b "$W1"
    [ "$(snapshot source)" = "$before" ]
}

@test "restore: --keep-optimizer takes slots and beta powers too, and needs them" {
    pretrained
    train new run --restore source --keep-optimizer --steps 0
    exits 1 gae-ckpt diff source run
    says "1 of 9 tensors differ" global_step
    gae-rename source bare/ --drop-optimizer
    train new fresh --restore bare --steps 1
    refuses "no Adam variable" train new kept --restore bare --keep-optimizer
}

@test "restore: a missing weight shows near names, and both remedies work" {
    pretrained
    gae-rename source moved/ --add-prefix old/
    refuses "has no weight '$W0'" train new run --restore moved --steps 0
    says "'old/$W0'" "--strip-prefix old/"
    [ ! -e run ]
    follow_hint "other names"
    follow_hint "renamed copy"
    train new second --restore renamed --steps 0
    gae-ckpt diff run second
    [ "$(tensors run '*/weights')" = "$(tensors source '*/weights')" ]
}

@test "restore: another shape is refused with both shapes, and --reinit works" {
    pretrained
    config narrow.json '.latent = 8' && prepared narrow h narrow.json
    refuses "has shape [32, 16], but the model's has shape [32, 8]" train narrow run --restore source --steps 0
    follow_hint --reinit
    holds run/restore.json '.restored == [$a] and (.fresh | index($b))' --arg a "$W0" --arg b "$W1"
}

@test "restore: unnamed features of another width are refused, and all three remedies work" {
    pretrained
    graph wide 3 26 && prepared wide wide
    for remedy in "same vocabulary" "afresh" "pretrain"; do
        rm -rf run
        refuses "expects 24 feature columns, but the data has 26" train wide run --restore source --steps 0
        follow_hint "$remedy"
    done
    train wide aligned --restore source --steps 0 --align-features
    [ "$(values aligned "$W0" | jq -c '.[:24]')" = "$(values source "$W0" | jq -c .)" ]
}

@test "restore: named features are matched by name, also when evaluating" {
    { echo 'a b c d e f' && cat "$GRAPHS/features.txt"; } >old.txt
    awk '{ print $6, $1, $3, (NR == 1 ? "g" : 0.5) }' old.txt >new.txt
    awk '{ print $6, $5, $4, $3, $2, $1 }' old.txt >mirrored.txt
    for name in old new mirrored; do prepared "$name" "$GRAPHS/edges.txt" "$GAE_CONFIG" --features "$name.txt"; done
    train old source --steps 5
    exits 0 train new run --restore source --steps 0
    says "matched 3 of the data's 4 feature columns by name"
    [ "$(values run "$W0" | jq -c '.[:3]')" = "$(values source "$W0" | jq -c '[.[5, 0, 2]]')" ]
    holds run/restore.json '.input_rows == {matched_by: "name", restored: 3, fresh: 1, unused: 3}'
    gae-eval --checkpoint source --data old.h5 --embeddings old.npy
    gae-eval --checkpoint source --data mirrored.h5 --embeddings mirrored.npy
    npy_close old.npy mirrored.npy
}

@test "restore: features that share no name, or none at all, are refused" {
    { echo 'a b c d e f' && cat "$GRAPHS/features.txt"; } >old.txt
    sed '1y/abcdef/uvwxyz/' old.txt >new.txt
    for name in old new; do prepared "$name" "$GRAPHS/edges.txt" "$GAE_CONFIG" --features "$name.txt"; done
    prepared bare "$GRAPHS/edges.txt"
    train old source --steps 1
    refuses "none of the data's 6 feature columns" train new run --restore source
    refuses "the data has none" train bare run --restore source
    refuses "none of the data's 6 feature columns" gae-eval --checkpoint source --data new.h5
}

@test "restore: a featureless model's rows follow their node ids" {
    printf 'b c\nc d\n' >old.txt && printf 'a d\nd b\n' >new.txt
    for name in old new; do prepared "$name" "$name.txt" "$GAE_CONFIG" --val 0 --test 0; done
    train old source --steps 2
    train new run --restore source --steps 0
    [ "$(values run "$W0" | jq -c '.[1:]')" = "$(values source "$W0" | jq -c '[.[0, 2]]')" ]
}

@test "restore: --only chooses, and restoring nothing or matching nothing is an error" {
    pretrained
    train new run --restore source --steps 0 --only '*sparse*'
    holds run/restore.json '.restored == [$a]' --arg a "$W0"
    refuses "nothing would be restored" train new none --restore source --reinit weights
    refuses "matches none" train new none --restore source --reinit decoder
    refuses "matches none" train new none --restore source --map "nothing=$W0"
}

@test "like: rebuilds TensorFlow's models under any scope and numbering" {
    case=$REFERENCE/small_vgae_tf1
    gae-load "$case/edges.txt" --features "$case/features.mtx" --val 0 --test 0 --output m.h5
    gae-rename "$case" moved/ --regex 'convolution_1_=convolution_9_' --regex 'convolution_2_=convolution_10_' \
        --replace sparse_1=sparse_5 --replace gcnmodelvae=模型/net --drop-optimizer
    gae-build --like moved --data m.h5 --output m.meta
    train m run --restore moved --steps 0
    gae-eval --checkpoint run --data m.h5 --embeddings e.npy
    npy_close e.npy "$case/embeddings.npy"
    gae-ckpt list run 模型/net/graphconvolution_10_vars/weights/Adam_1
}

@test "like: asks which of several models is meant, and says when there is none" {
    case=$REFERENCE/small_gae_tf1
    gae-load "$case/edges.txt" --features "$case/features.mtx" --output m.h5
    gae-rename "$case" two/ --regex '^gcnmodelae(.*)/Adam$=second\1' && rm two/*.meta
    refuses "several models" gae-build --like two --data m.h5 --output m.meta
    gae-build --like two --scope second --data m.h5 --output m.meta
    # A config takes the weights of its own names, which are the other model's.
    config c.json ".hidden = [$(values two "$W0" | jq '.[0] | length')] | .latent = $(values two "$W1" | jq '.[0] | length')"
    refuses "are not in the scope 'second'" gae-eval --checkpoint two --data m.h5 --config c.json --scope second
    gae-eval --checkpoint two --data m.h5 --config c.json --scope second --embeddings mapped.npy \
        --map "second/${W0#*/}=$W0" --map "second/${W1#*/}=$W1"
    gae-eval --checkpoint two --data m.h5 --scope second --embeddings named.npy
    cmp mapped.npy named.npy
    refuses "holds no GAE" gae-build --like "$TF/v2_plain" --data m.h5 --output m.meta
}

@test "a renamed checkpoint of ours still evaluates, resumes and fine-tunes" {
    pretrained
    gae-rename source moved/ --regex '.*sparse_1_vars/weights$=input' --map "$W1=output" --add-prefix 旧/
    [ "$(gae-eval --checkpoint moved --data old.h5 --json)" = "$(gae-eval --checkpoint source --data old.h5 --json)" ]
    gae finetune CKPT=moved DATA=h STEPS=2
    train old moved --steps 9
    train old source --steps 9
    [ "$(values moved 旧/input)" = "$(values source "$W0")" ]
}

@test "restore: a pattern may end in TensorFlow's :0, and a name in a hint is one word for the shell" {
    graph g && prepared m g && train m old --steps 1
    exits 0 train m new --restore old --reinit "$W1:0" --freeze "$W0:0" --steps 1
    says "restored 1 of 2 weights" "'$W0' is frozen"
    gae-rename "$REFERENCE/small_gae_tf1" odd/ --replace 'gcnmodelae=a;b' && rm -f odd/*.meta
    refuses "--scope 'a;b'" gae-eval --checkpoint odd --data m.h5 --scope other
}

@test "restore: features that only one side has are named as the cause, and not matched by position" {
    graph g && prepared m g && train m old --steps 1
    prepared bare g "$GAE_CONFIG" --no-features
    refuses "FEATURES=FILE" train bare new --restore old
    [[ $output != *--align-features* ]]
    train bare featureless --steps 1
    refuses "--no-features" gae-eval --checkpoint featureless --data m.h5
    exits 0 gae-load g --like featureless --output like.h5 && says "trained without features"
}
