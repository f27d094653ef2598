#!/usr/bin/env bats
# Published graphs and checkpoints, read in place from $GAE_TEST_DATA.
load helpers

counts_as_published() {
    gae-load "$DATASETS/$2" "${@:3}" --output d.h5 --json >counts.json
    holds counts.json '. as $ours | ["nodes", "edges", "self_loops", "isolated_nodes"] +
        if $name == "pubmed" then [] else ["feature_columns", "feature_nonzeros", "classes"] end | all($ours[.] == $all[0][$name][.])' \
        --arg name "$1" --slurpfile all "$DATASETS/expected.json"
}

@test "real graphs load with their published counts" {
    needs_test_data
    counts_as_published cora cora/ind.cora
    counts_as_published citeseer citeseer
    counts_as_published pubmed pubmed/ind.pubmed --no-features
    counts_as_published dblpv7 citation_domains/dblpv7.mat
    counts_as_published blogcatalog blogcatalog/blogcatalog.mat
    counts_as_published wiki_vote wiki_vote/wiki-Vote.txt
    counts_as_published email_enron email_enron/email-Enron.txt.gz
    counts_as_published netscience netscience/netscience.mtx
}

@test "TensorFlow's GAE on Cora continues with TensorFlow's losses" {
    needs_test_data
    matches_tensorflow "$GAE_TEST_DATA/reference/fixtures/cora_gae_tf1" "$DATASETS/cora/ind.cora"
}

@test "the paper's models reach the paper's AUC on Cora and Citeseer, over five seeds" {
    needs_test_data
    [[ -z ${GAE_BIN-} ]] || skip "too slow under the sanitizers"
    for goal in cora:0.900 citeseer:0.880; do
        name=${goal%:*}
        for config in "$GAE_CONFIG" "$VGAE_CONFIG"; do
            for seed in 0 1 2 3 4; do
                gae pretrain DATA="$DATASETS/$name/ind.$name" CONFIG="$config" SEED="$seed" RUN="run-$seed" FORCE=1 &>/dev/null
            done
            holds <(cat run-*/metrics.json) "map(.link_prediction.test.auc) | length == 5 and add / 5 >= ${goal#*:}" --slurp
        done
    done
}

@test "a model from ACMv9 fine-tunes on DBLPv7" {
    needs_test_data
    [[ -z ${GAE_BIN-} ]] || skip "too slow under the sanitizers"
    gae pretrain DATA="$DATASETS/citation_domains/acmv9.mat" RUN=acm STEPS=30
    gae finetune CKPT=acm DATA="$DATASETS/citation_domains/dblpv7.mat" STEPS=30
    holds runs/finetune/metrics.json '.link_prediction.test.auc > 0.75'
}

@test "published checkpoints list with TensorFlow's dtypes, shapes and hashes" {
    needs_test_data
    lists_as_expected "$GAE_TEST_DATA"/tf/public/*/
}
