#!/usr/bin/env bats
# A graph without features that changes from night to night, and the job that follows it.
load helpers
load unattended

INPUT=linearae/layer_1/weights
SMALL=(--set pair_model=false --set latent=16)

# 300 nodes in 15 random groups. A third of the pairs of a group are in old.csv, and some others, among the first 150
# nodes, in day.csv. new.csv adds a node with three edges to each group.
write_graph() {
    awk 'BEGIN {
        srand(1)
        print "id,label" >"labels.csv"
        for (i = 0; i < 300; i++) {
            group[i] = int(15 * rand())
            print "n" i ",c" group[i] % 3 >"labels.csv"
            if (++size[group[i]] <= 3) print "new" group[i] ",n" i >"arrivals.csv"
            for (j = 0; j < i; j++) {
                draw = group[j] == group[i] ? rand() : 1
                if (draw < 0.33) print "n" i ",n" j >"old.csv"
                else if (draw < 0.55 && i < 150) print "n" i ",n" j >"day.csv"
            }
        }
    }'
    cat old.csv arrivals.csv >new.csv
}

# pretrain_small DIR SEED
pretrain_small() {
    gae-load old.csv --output old.h5
    gae-build --config "$ROOT/configs/default.json" "${SMALL[@]}" --data old.h5 --output old.meta
    train old "$1" --steps 40 --seed "$2" --threads 1
}

# cosines A.csv B.csv: for each id that begins with "new", the cosine of its two embeddings without the degree column.
cosines() {
    awk -F, '/^new/ && NR == FNR { row[$1] = $0 }
        /^new/ && NR != FNR {
            split(row[$1], a); ab = aa = bb = 0
            for (k = 2; k < NF; k++) { ab += a[k] * $k; aa += a[k] ^ 2; bb += $k ^ 2 }
            print ab / sqrt(aa * bb)
        }' "$1" "$2"
}

@test "nights: new nodes start from their neighbours, and stay close to them" {
    write_graph && pretrain_small old 1
    exits 0 gae finetune CKPT=old DATA=new.csv STEPS=30 THREADS=1 BUILD_FLAGS='--set keep=last'
    says "15 new ones start from their neighbours"
    for checkpoint in old runs/finetune/restored runs/finetune/final; do
        gae-eval --checkpoint $checkpoint --data runs/finetune --embeddings "${checkpoint##*/}.embedded.csv"
    done
    holds <(cosines old.embedded.csv restored.embedded.csv) 'length == 15 and min > 0.99' --slurp
    holds <(cosines old.embedded.csv final.embedded.csv) 'length == 15 and min > 0.95' --slurp
    # The new rows are the shortest, and are still short after training.
    values runs/finetune/final $INPUT | jq -c '[flatten | _nwise(16) | map(. * .) | add | sqrt] | sort' >lengths.json
    holds lengths.json '.[14] > 0 and .[14] < .[157] / 12'
}

@test "nights: one day's edges are of the same nodes, and the absent ones keep their rows" {
    write_graph && pretrain_small old 1
    exits 0 gae finetune CKPT=old DATA=day.csv STEPS=10 THREADS=1 RUN=day TRAIN_FLAGS='--anchor 0' \
        CONFIG=default BUILD_FLAGS="${SMALL[*]} --set keep=last"
    says "keeping the learnt rows of"
    holds day/restored/restore.json '(has("fresh_because") | not) and .input_rows.restored > 290 and .input_rows.unused == 0'
    echo n290,n275 >absent.csv
    gae-load absent.csv --val 0 --test 0 --output absent.h5
    for checkpoint in old day; do
        gae-eval --checkpoint $checkpoint --data absent.h5 --same-nodes --embeddings $checkpoint.embedded.csv
    done
    diff <(cut -d, -f1-16 old.embedded.csv) <(cut -d, -f1-16 day.embedded.csv)
    gae embed CKPT=day DATA=old.csv THREADS=1
    holds runs/embed/metrics.json '.link_prediction.test.auc > 0.9'

    gae finetune CKPT=old DATA=day.csv STEPS=0 THREADS=1 RUN=lean BUILD_FLAGS=--drop-absent-nodes
    holds lean/restored/restore.json '.input_rows.unused > 140'
}

@test "nights: two unrelated models show no likeness" {
    write_graph && pretrain_small one 1 && pretrain_small two 2
    gae-eval --checkpoint two --source one --data old.h5 --output drift.json
    holds drift.json '.drift.cosine.mean | fabs < 0.15'
}

@test "nights: a run whose graph shrank or whose score fell is held back, unless it is accepted" {
    write_graph
    nightly=("$ROOT/pipelines/cron/nightly.sh" models DATA=edges.csv STEPS=20 THREADS=1 BUILD_FLAGS="${SMALL[*]}"
        LOAD_FLAGS='--val 0.3')
    cp old.csv edges.csv
    must "${nightly[@]}"
    first=$(readlink models/latest)
    head -n 400 old.csv >edges.csv
    refuses "the graph shrank from $(wc -l <old.csv) edges to 400" "${nightly[@]}"
    says "held back" ACCEPT=1
    awk 'BEGIN { srand(2); for (i = 0; i < 1000; i++) print "n" int(300 * rand()) ",n" int(300 * rand()) }' >edges.csv
    refuses "the validation AUC fell" "${nightly[@]}"
    [ "$(readlink models/latest)" = "$first" ]
    exits 0 "${nightly[@]}" ACCEPT=1
    [[ $output != *"AUC fell"* && $(readlink models/latest) != "$first" ]]
    [ "$(grep -c 'training from step 0' models/latest/logs/train.log)" = 1 ]
}

@test "nights: the classifier is fitted, or carried without labels, and the run gets its predictions" {
    write_graph
    nightly=("$ROOT/pipelines/cron/nightly.sh" models DATA=edges.csv STEPS=20 THREADS=1 BUILD_FLAGS="${SMALL[*]}")
    cp old.csv edges.csv
    wrap gae-classify 'echo "${GAE_MEMORY-none}" >>limits'
    GAE_BIN=$PWD/bin must "${nightly[@]}" LABELS=labels.csv CLASSIFY=1 CLASSIFY_FLAGS='--folds 2' MEMORY=3G
    [ "$(sort -u limits)" = 3G ]
    holds models/latest/classifier/metrics.json '.classifier.accuracy > 0.9'
    [ "$(wc -l <models/latest/predictions.csv)" -gt 290 ]
    first=$(realpath models/latest)
    saved=$(tensors "$first/classifier")

    cp new.csv edges.csv
    must "${nightly[@]}"
    mv "$first" first
    [ "$(tensors models/latest/classifier)" = "$saved" ]
    awk -F, '/^new/ { right += $2 == "c" substr($1, 4) % 3 } END { exit right < 14 }' models/latest/predictions.csv

    must "${nightly[@]/#models/others}" CKPT=first/classifier
    cmp others/latest/predictions.csv models/latest/predictions.csv

    must "${nightly[@]/#models/third}" CKPT=first
    cmp third/latest/predictions.csv models/latest/predictions.csv
    gae predict CKPT=models/latest THREADS=1
    gae-predict --checkpoint models/latest --predictions direct.csv
    cmp runs/predict/predictions.csv models/latest/predictions.csv
    cmp direct.csv models/latest/predictions.csv

    rm models/latest/classifier/model.ckpt.index
    refuses "the classifier in" "${nightly[@]}" STEPS=1
}

@test "nights: a file that ends in mid-line, or a loss of edges after growth, is held back" {
    write_graph
    nightly=("$ROOT/pipelines/cron/nightly.sh" models DATA=edges.csv STEPS=0 THREADS=1 BUILD_FLAGS="${SMALL[*]}")
    cp old.csv edges.csv
    must "${nightly[@]}"
    head -c -2 new.csv >edges.csv
    refuses "DATA ends in the middle of a line" "${nightly[@]}"
    cp new.csv edges.csv
    must "${nightly[@]}"
    cp old.csv edges.csv
    refuses "though it had always grown" "${nightly[@]}"
}

@test "nights: renamed columns and a fresh encoder are held back, and told of even when they are accepted" {
    write_graph
    nightly=("$ROOT/pipelines/cron/nightly.sh" models DATA=old.csv STEPS=0 THREADS=1 BUILD_FLAGS='--set latent=16' FEATURES=people.csv)
    awk -F, 'NR == 1 { print "id,age,town" } NR > 1 { print $1 "," 20 * substr($2, 2) + NR % 9 ",t" NR % 3 }' labels.csv >people.csv
    must "${nightly[@]}" LABELS=labels.csv CLASSIFY=1 CLASSIFY_FLAGS='--folds 2 --inputs features'
    sed -i 1s/age/years/ people.csv
    refuses "missing or constant: 'age'" "${nightly[@]}"
    exits 0 "${nightly[@]}" ACCEPT=1
    says "is published, but" "'age'"
    holds models/latest/predict/metrics.json '.warnings | any(test("missing or constant.*age"))'
    sed -i 1s/.*/id,a,b/ people.csv
    exits 0 "${nightly[@]}" ACCEPT=1 CLASSIFY=0
    says "the encoder was started afresh"
}
