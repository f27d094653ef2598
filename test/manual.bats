#!/usr/bin/env bats
# The manual is true: its commands run as they stand, and its links and options exist.
# interop/test_tensorflow_errors.py runs docs/tensorflow-errors.md.
load helpers

PAGES=("$ROOT/README.md" "$ROOT"/docs/{,contributing/}*.md)

# blocks LANGUAGE PAGE: the lines of its fenced blocks.
blocks() {
    sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`/!p}" "$2"
}

# follow: run the commands on standard input as a user in a checkout would, and leave what they print in $output.
# Our programs are not on the PATH at first.
# `make setup` would change this machine, and `make test` is what runs us.
follow() {
    mkdir bin
    ln -s "$ROOT/bin/gae" "$BIN"/gae-* bin
    ln -s "$ROOT/data" "$ROOT/configs" "$ROOT/test" .
    cat - >commands
    exits 0 env PATH="${PATH#*:}" ROOT="$ROOT" bash -euc '
        make() {
            command make --dry-run -f "$ROOT/Makefile" "$@" >/dev/null
            [[ $1 != setup ]] || shift
            [[ $1 == test ]] || command make -f "$ROOT/Makefile" "$@"
        }
        source commands'
}

# The last digits of a score depend on the processor, and so, rarely, does a count of wins.
without_scores() {
    sed -E 's/[-+]?[0-9]+\.[0-9]+(e-[0-9]+)?/#/g; s/ [0-9] of [0-9]$//'
}

# printed_what_is_shown PAGE: $output has the lines of the page's text blocks, in their order.
printed_what_is_shown() {
    without_scores <<<"$output" >printed
    blocks text "$1" | grep -vxF ... | without_scores >shown
    exits 1 diff --minimal shown printed # the commands print more than the page shows
    exits 1 grep '^<' <<<"$output"
}

# follow_guide NAME: a guide asks for our programs on the PATH.
follow_guide() {
    follow < <(echo "export PATH=$PWD/bin:\$PATH" && blocks sh "$ROOT/docs/guide-$1.md")
}

@test "manual: the README's commands run, and leave what it says" {
    follow < <(blocks sh "$ROOT/README.md")
    says "link prediction, test" runs/demo/finetune/report.html
    holds runs/demo/finetune/metrics.json '.link_prediction.test.auc > 0.85'
    for file in final/model.ckpt.index embeddings.h5 report.html; do [ -s "runs/new/$file" ]; done
    holds runs/new/restored/restore.json '.restored | length > 0'
    holds runs/new/metrics.json '.link_prediction.test.auc > 0.7'
}

@test "manual: the tutorial's commands run in order, and print what it shows" {
    follow < <(blocks sh "$ROOT/docs/tutorial.md")
    printed_what_is_shown "$ROOT/docs/tutorial.md"
    [ "$(wc -l <shown)" -gt 30 ]
    cd runs/tutorial
    holds old/metrics.json '.link_prediction.test.auc > 0.9 and .node_classification.accuracy > 0.85'
    holds new/metrics.json '.link_prediction.test.auc > 0.9 and .node_classification.accuracy > 0.85'
    holds new/metrics.json '.drift.weights.relative_change > 0'
    awk -F, 'NR == 2 { near = $3 } NR == 3 { far = $3 } END { exit !(near > 0 && far < 0) }' scored.csv
    [ "$(wc -l <embeddings.csv)" = 41 ]
    [ "$(values new/checkpoints global_step)" = 200 ]
    [ -s embedded/embeddings.h5 ]
    [ -s exported/saved_model.pb ]
}

@test "manual: the guide to links from base" {
    follow_guide links
    printed_what_is_shown "$ROOT/docs/guide-links.md"
    for run in links tuned; do
        holds "runs/$run/metrics.json" '.link_prediction.test | .auc > 0.85 and .edges == 20'
        [ "$(wc -l <"runs/$run/best.csv")" = 21 ]
    done
    [ "$(grep -cE '^(apple|basil),' each.csv)" = 6 ]
    awk -F, 'NR == 2 { near = $3 } NR == 3 { far = $3 } END { exit !(near > 0 && far < 0) }' scored.csv
}

@test "manual: the guide to recommendations" {
    follow_guide recommendations
    printed_what_is_shown "$ROOT/docs/guide-recommendations.md"
    cut -d, -f1,2 data/example/shop/purchases.csv >bought
    for run in shop shop-later; do
        holds "runs/$run/metrics.json" '.recommendation.test | .recall_at_20 > 1.5 * .baselines.popularity.recall_at_20'
        cut -d, -f1,2 "runs/$run/lists.csv" >listed
        [ "$(wc -l <listed)" = $((120 * 5 + 1)) ]
        exits 1 grep -xFf bought listed
    done
    sed -n 's/^\(.*\),camping,.*/tent,target,\1,/p' data/example/shop/products.csv >camping
    [ "$(grep -cFf camping similar.csv)" = 3 ]
}

@test "manual: the guide to many graphs" {
    follow_guide many-graphs
    printed_what_is_shown "$ROOT/docs/guide-many-graphs.md"
    holds runs/cohort/metrics.json '.graph_classification.accuracy > 0.65'
    [ "$(wc -l <runs/cohort/subjects.csv)" = 35 ]
    gae-ckpt verify runs/each/models/sub-34
}

@test "manual: the guide to a graph that grows each night" {
    follow_guide nightly
    [ "$output" = "$(blocks text "$ROOT/docs/guide-nightly.md")" ] # a night that succeeds prints nothing
    cd runs/nightly/models/latest
    holds restored/restore.json '.restored | length > 0'
    holds classifier/metrics.json '.classifier.accuracy > 0.85'
    [ "$(wc -l <predictions.csv)" = 62 ]
}

@test "manual: the guide to your own TensorFlow GAE" {
    follow_guide tensorflow
    says "recognised a GAE of 2 weights" "may include edges seen before" "$W0" "$W1"
    npy_close runs/same/z.npy "$REFERENCE/small_gae_tf1/embeddings.npy"
    holds runs/tuned/metrics.json '.drift.weights.relative_change > 0'
    [ -s runs/exported/saved_model.pb ]
}

@test "manual: the guide to a graph larger than memory" {
    follow_guide large-graphs
    printed_what_is_shown "$ROOT/docs/guide-large-graphs.md"
    holds runs/large/model/metrics.json '.link_prediction.test.auc > 0.8'
    [ "$(wc -l <runs/large/classes/predictions.csv)" = 3001 ]
    [ "$(wc -l <runs/large/links.csv)" = 11 ]
}

@test "manual: the commands of every guide that has no test above run" {
    for page in "$ROOT"/docs/guide-*.md; do
        name=$(basename "$page" .md) name=${name#guide-}
        [ -n "$(blocks sh "$page")" ]
        ! grep -qxF "    follow_guide $name" "$BATS_TEST_FILENAME" || continue
        mkdir "$SCRATCH/$name" && cd "$SCRATCH/$name"
        follow_guide "$name"
    done
}

# prose PAGE: its lines outside fenced blocks.
prose() {
    sed '/^```/,/^```$/d' "$1"
}

# matches REGEX: each match in standard input, of which there may be none.
matches() {
    grep -oP -- "$1" || (($? == 1))
}

# anchors PAGE: as GitHub derives them from the headings.
anchors() {
    prose "$1" | sed -n 's/^#\+ //p' | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

@test "manual: every link and anchor resolves, and the README lists every page" {
    links=0
    for page in "${PAGES[@]}"; do
        while IFS='#' read -r path anchor; do
            links=$((links + 1))
            target=${path:+${page%/*}/$path}
            target=${target:-$page}
            [ -e "$target" ] || echo "$page: no file $path"
            [ -z "$anchor" ] || anchors "$target" | grep -xF -- "$anchor" >/dev/null || echo "$page: no heading $path#$anchor"
        done < <(prose "$page" | matches '\]\(\K(?!https?:)[^)]+')
        [[ $page == */README.md ]] || grep -qF "(${page#"$ROOT"/})" "$ROOT/README.md" || echo "$page: not in the README"
    done >faults
    diff faults /dev/null
    ((links > 50))
}

# Prints "PROGRAM OPTION" for each option in a page's code that follows a program's name or stands in its *_FLAGS.
options_given() {
    { sed -n '/^```sh$/,/^```$/p' "$1" | sed -e ':join' -e '/\\$/{N;s/\\\n//;bjoin' -e '}' && prose "$1" | matches '`[^`]+`'; } | awk '
        BEGIN {
            split("LOAD load BUILD build RESTORE train TRAIN train EVAL eval RENAME rename EXPORT export", pair)
            for (i = 1; i in pair; i += 2) taker[pair[i] "_FLAGS"] = "gae-" pair[i + 1]
        }
        {
            program = ""
            count = split($0, word, /[] `='"'"'"()[]+/)
            for (i = 1; i <= count; i++) {
                sub(/^bin\//, "", word[i])
                if (word[i] ~ /^gae-[a-z]+$/) program = word[i]
                else if (word[i] ~ /_FLAGS$|^[|;&]/) program = taker[word[i]]
                else if (program && word[i] ~ /^--[a-z][a-z0-9-]*$/) print program, word[i]
            }
        }'
}

# Prints the same for every option that a program's help lists.
options_taken() {
    local program command
    for program in "$BIN"/gae-*; do
        {
            must "$program" --help
            [[ $program != */gae-ckpt ]] || for command in list show verify diff latest export import; do gae-ckpt "$command" --help; done
        } | grep -oP -- '^ +(--help, )?\K--[a-z0-9-]+' | sed "s/^/${program##*/} /"
        echo "${program##*/} --help"
    done
}

@test "manual: every option that it gives a program is one of that program's" {
    options_taken >taken
    for page in "${PAGES[@]}"; do options_given "$page"; done | sort -u >given
    [ "$(wc -l <given)" -gt 50 ]
    exits 1 grep -vxFf taken given
}

@test "manual: every option that the reference pages name by itself is some program's" {
    options_taken | cut -d' ' -f2 >known
    printf '%s\n' --cpus-per-task --gpus{,-per-node,-per-task} --gres --mpi --ntasks{,-per-node} --signal >>known # Slurm's
    echo --map-by >>known # mpirun's
    for page in batch checkpoints classifier configs data evaluation finetuning pipeline running tensorboard tensorflow-errors tutorial; do
        prose "$ROOT/docs/$page.md" | matches '`\K--[a-z0-9-]+'
    done | sort -u >named
    [ "$(wc -l <named)" -gt 100 ]
    exits 1 grep -vxFf known named
}
