#!/usr/bin/env bats
# What all programs' command lines share, and the page that shows them.
load helpers

@test "options: every program has help with a purpose, examples and statuses, and takes --json" {
    for source in "$ROOT"/src/cmd/*/; do
        program=gae-$(basename "$source")
        exits 0 "$program" --help
        says "Usage: $program" "Examples:" "Exit status:" "See also:"
        [[ $output != *"(null)"* && $(sed -n '3,4p' <<<"$output") == [A-Z]*. ]]
        [[ $program == gae-@(ckpt|parquet) ]] || says "  --json "
        grep -q "^| \`$program\`" "$ROOT/docs/programs.md"
        gae help | grep -w -- "$program"
    done
    exits 2 gae-ckpt lst
    says "unknown command 'lst'" "list, show, verify"
}

@test "options: an operand may be given as --checkpoint or --output, but not twice" {
    graph g && prepared m g && train m run --steps 1
    gae-resave run by-place
    [ "$(gae-resave --output by-name --dir run --json | jq -r .directory)" = by-name ]
    diff -r by-place by-name
    gae-rename --output renamed/ by-name --add-prefix old/
    holds <(gae-ckpt export --checkpoint=renamed weights.npz --only "old/$W1" --json) '. == {file: "weights.npz", tensors: 1}'
    holds <(gae-ckpt import weights.npz --output imported/ --json) '. == {prefix: "imported/model.ckpt"}'
    [ "$(values imported "old/$W1")" = "$(values run "$W1")" ]
    gae-export --output exported --checkpoint run
    [ -s exported/saved_model.pb ]
    exits 2 gae-export run other --output again
    says "DIR is given twice"
    exits 2 gae-export run --outptu again
    says "did you mean --output?"
    exits 2 gae-export run --output
    says "--output needs a value: DIR"
}

@test "options: both spellings of one thing do the same" {
    gae-synth --nodes 20 --edges 30 --features 7 --output a
    gae-synth --nodes 20 --edges 30 --feature-columns 7 --output b --json >synth.json
    diff -r a b
    holds synth.json '. == {directory: "b", nodes: 20, edges: 30}'
    prepared m a
    gae-build --config "$GAE_CONFIG" --data m.h5 --output n.meta --json >build.json
    holds build.json '.output == "n.meta" and .fingerprint == $f' --arg f "$(gae-build --config "$GAE_CONFIG" --data m.h5 --fingerprint)"
    [ "$(gae-run --meta m.meta --list-nodes)" = "$(gae-run m.meta --nodes)" ]
}

@test "options: gae-compare counts no run twice, and takes --edge-loss only where it has an effect" {
    mkdir seed-0 seed-1
    exits 2 gae-compare seed-* ./seed-0/
    says "'seed-0' and './seed-0/' are one run"
    exits 2 gae-compare seed-0 --edge-loss 0.1
    says "--edge-loss goes with --against"
}

@test "options: the commands of docs/programs.md run" {
    sed -n '/^```sh$/,/^```$/{/^```/!p}' "$ROOT/docs/programs.md" >commands.sh
    PATH=$PATH:$ROOT/bin bash -e commands.sh
    holds metrics.json '.link_prediction.test.auc > 0.6'
    [ -s runs/compare/compare.json ]
}
