#!/usr/bin/env bats
# Training on batches, stopping at convergence, and keeping within a limit on memory.
load helpers
load unattended

DEFAULT=$ROOT/configs/default.json

# model NAME CONFIG SETTING...: NAME.meta for NAME.h5.
model() {
    local setting settings=()
    for setting in "${@:3}"; do settings+=(--set "$setting"); done
    gae-build --config "$2" "${settings[@]}" --data "$1.h5" --output "$1.meta"
}

# A collection of 64 graphs that differ only in their ids, and in features.csv the same features for each.
copies() {
    mkdir copies
    awk 'BEGIN { for (g = 10; g < 74; g++) { file = "copies/" g ".csv"; print "source,target" >file
        for (n = 0; n < 16; n++) {
            printf "n%d,n%d\n", 100 * g + n, 100 * g + (n + 1) % 16 >file
            if (n % 3 == 0) printf "n%d,n%d\n", 100 * g + n, 100 * g + (n + 5) % 16 >file
            printf "n%d,%d,%d,%d\n", 100 * g + n, n % 2, n % 3, n % 5 >"features.csv" }
        close(file) } }'
    sed -i '1i id,a,b,c' features.csv
}

same_embeddings() {
    gae-eval --checkpoint "$1" --data m.h5 --embeddings one.npy
    gae-eval --checkpoint "$2" --data m.h5 --embeddings other.npy
    npy_close one.npy other.npy
}

# peak_megabytes COMMAND...
peak_megabytes() {
    must env time -o peak -f %M "$@" >&2
    echo $(($(<peak) / 1024))
}

@test "batches: where each is like the whole graph, every optimizer takes the whole graph's steps" {
    copies
    gae-load copies --features features.csv --val 0 --test 0 --output m.h5
    for optimizer in adam momentum rmsprop sgd; do
        model m "$GAE_CONFIG" optimizer=$optimizer weight_decay=0.01
        train m "source-$optimizer" --steps 1
        options=(--steps 8 --restore "source-$optimizer" --anchor 50)
        train m "whole-$optimizer" "${options[@]}"
        exits 0 train m "$optimizer" "${options[@]}" --batch-nodes 256
        says "2 batches of about 256 nodes, and a pass over the graph takes 2 steps"
        same_losses "$optimizer" "whole-$optimizer"
        same_embeddings "$optimizer" "whole-$optimizer"
    done
}

@test "batches: a pass moves each node's row as a step on the whole graph does, and a step only the rows that it touches" {
    copies
    gae-load copies --val 0 --test 0 --output m.h5
    model m "$ROOT/configs/linear.json" optimizer=sgd learning_rate=300
    train m whole --steps 3
    train m passes --steps 12 --batch-nodes 128
    same_embeddings passes whole
    model m "$ROOT/configs/linear.json"
    train m adam --steps 2 --batch-nodes 128 --save-every-steps 1
    for step in 1 2; do gae-run "adam/model.ckpt-$step" --fetch linearae/layer_1/weights --output "$step.npy"; done
    exits 1 cmp -l 1.npy 2.npy
    [ "$(awk '{ print int(($1 - 129) / 64) }' <<<"$output" | uniq | wc -l)" = 256 ]
}

@test "batches: every shipped autoencoder and every kind of graph learns on them" {
    gae-synth --nodes 1200 --edges 7000 --features 32 --classes 6 --output g
    gae-load g --output m.h5
    for config in "${AUTOENCODERS[@]}"; do
        model m "$config" pair_model=false node_rows=never
        rm -rf run
        train m run --steps 60 --batch-nodes 300 --no-summaries
        holds run/metrics.jsonl 'last.val_auc > 0.8' --slurp
    done
    awk -F, 'NR == 1 { print $0 ",weight,time"; next } { print $0 "," 1 + NR % 3 "," NR }' g/edges.csv >timed.csv
    awk -F, 'NR > 1 && $1 % 2 != $2 % 2 { print ($1 % 2 ? $1 "," $2 : $2 "," $1) }' g/edges.csv >sides.csv
    for kind in 'g --directed' 'timed.csv --weighted --time-column time' 'sides.csv --bipartite'; do
        read -ra words <<<"$kind"
        gae-load "${words[@]}" --output m.h5
        model m "$DEFAULT" latent=16 pair_steps=20 node_rows=always
        rm -rf whole run
        train m whole --steps 30 --no-summaries
        train m run --steps 60 --batch-nodes 700 --no-summaries
        holds run/metrics.jsonl '(map(.val_auc // 0) | max) > ($whole | map(.val_auc // 0) | max) - 0.04' --slurp --slurpfile whole whole/metrics.jsonl
    done
}

@test "batches: a run that is killed at random ends with the same bytes, whatever the memory is then" {
    gae-synth --nodes 600 --edges 3000 --features 0 --output g && gae-load g --output m.h5
    model m "$DEFAULT" latent=16 pair_steps=5 steps=60 validate_every=5
    options=(--save-every-steps 7 --max-to-keep 2 --threads 1)
    begun=${EPOCHREALTIME//[!0-9]/}
    train m whole "${options[@]}" --batch-nodes 100
    lasts=$((${EPOCHREALTIME//[!0-9]/} - begun))
    [ "$(values whole global_step)" = 180 ] # three steps for each of the config's
    RANDOM=3
    for _ in 1 2 3 4 5; do
        delay=$((lasts * (20 + RANDOM % 30) / 100)) status=0
        timeout -s KILL "$((delay / 1000000)).$(printf %06d $((delay % 1000000)))" \
            "$BIN/gae-train" --meta m.meta --data m.h5 --dir run "${options[@]}" --batch-nodes 100 || status=$?
        [[ $status == @(0|137) ]]
    done
    train m run "${options[@]}" --batch-nodes 100
    same_run run whole
    train m paused "${options[@]}" --batch-nodes 100 --steps 14
    train m paused "${options[@]}" --memory 1G
    diff <(tensors paused) <(tensors whole)
}

@test "batches: --batch-nodes is refused if it is tiny, and warns if a run has begun otherwise" {
    graph g && prepared m g
    exits 2 train m tiny --batch-nodes 1
    says "at least 16"
    train m whole --steps 1
    train m batches --steps 1 --batch-nodes 30
    step=1
    for asked in "whole 0 0" "whole 500 0" "whole 30 1" "batches 30 0" "batches 20 1" "batches 0 1"; do
        read -r run nodes warns <<<"$asked"
        exits 0 train m "$run" --steps $((++step)) --batch-nodes "$nodes"
        [ "$(awk '/--batch-nodes has no effect/ { n++ } END { print n + 0 }' <<<"$output")" = "$warns" ]
    done
}

@test "batches: ranks sum their gradients, read no dataset, and resume on any number" {
    needs_mpi
    allow_any_ranks
    gae-synth --nodes 600 --edges 3000 --features 8 --output g && gae-load g --output m.h5 && cp m.h5 rank0.h5
    for rows in never always; do
        model m "$DEFAULT" latent=16 pair_steps=5 node_rows=$rows
        rm -rf source one mixed
        train m source --steps 1
        options=(--restore source --batch-nodes 100 --threads 1)
        train m one --steps 12 "${options[@]}"
        mpirun -n 2 sh -c 'exec gae-train --data "rank$OMPI_COMM_WORLD_RANK.h5" "$@"' sh --meta m.meta --dir mixed --steps 4 "${options[@]}" </dev/null
        train m mixed --steps 8 --threads 1
        cp mixed/model.ckpt-4.meta mixed/model.ckpt-8.meta # as TensorFlow leaves it: the record is behind the weights
        exits 0 mpirun -n 3 gae-train --meta m.meta --data m.h5 --dir mixed --steps 12 --threads 1 </dev/null
        says "1 of its ranks have nothing to do"
        diff <(tensors one) <(tensors mixed)
    done
    exits 0 mpirun -n 2 gae-train --meta m.meta --data m.h5 --dir mixed --steps 12 </dev/null
    says "nothing to do"
    model m "$DEFAULT" latent=16 pair_model=false batches_above=1000
    exits 0 mpirun -n 3 gae-train --meta m.meta --data m.h5 --dir three --steps 20 --threads 1 </dev/null
    says "each step trains on 3 batches"
    holds three/metrics.jsonl 'last.val_auc > 0.7' --slurp
}

@test "convergence: the default stops once it gains no more, also after a pause, and STEPS is honoured" {
    gae-synth --nodes 2000 --edges 20000 --features 32 --classes 4 --output g
    inputs=(DATA=g LOAD_FLAGS='--val 0.3' BUILD_FLAGS='--set pair_model=false --set node_rows=never' THREADS=1)
    exits 0 gae pretrain "${inputs[@]}" RUN=whole
    step=$(values whole/checkpoints global_step)
    says "converged at step $step"
    ((step < 150))
    exits 0 gae pretrain "${inputs[@]}" RUN=whole
    says "nothing to do"
    gae pretrain "${inputs[@]}" RUN=paused STEPS=15
    gae pretrain "${inputs[@]}" RUN=paused
    cmp whole/final/model.ckpt.meta paused/final/model.ckpt.meta
    [ "$(values paused/checkpoints global_step)" = "$step" ]
    gae pretrain "${inputs[@]}" RUN=paused STEPS=150
    [ "$(values paused/checkpoints global_step)" = 150 ]
    holds whole/metrics.json '.link_prediction.val.auc > $long[0].link_prediction.val.auc - 0.003' --slurpfile long paused/metrics.json
    gae-build --config "$DEFAULT" --set latent=4 --set pair_model=false --set node_rows=never --set steps=140 \
        --data whole/dataset.h5 --output fixed.meta
    gae-train --meta fixed.meta --data whole/dataset.h5 --dir fixed
    [ "$(values fixed global_step)" = 140 ]
}

@test "memory: a graph that does not fit goes through the pipeline within MEMORY, and spilling changes no result" {
    ! is_sanitized || skip "too slow under the sanitizers"
    gae-synth --nodes 30000 --edges 90000 --features 64 --classes 4 --output g
    inputs=(DATA=g STEPS=6 BUILD_FLAGS='--set latent=384 --set pair_steps=30 --set node_rows=never' RUN=run)
    mkdir scratch
    (($(TMPDIR=$PWD/scratch peak_megabytes "$ROOT/bin/gae" pretrain "${inputs[@]}" MEMORY=170M) <= 170))
    grep 'each step trains on 2 batches' run/logs/train.log
    grep 'the pair model looks three steps far' run/logs/train.log
    [ -z "$(ls -A scratch)" ]
    (($(peak_megabytes gae-eval --checkpoint run --output free.json --embeddings free.h5) > 200))
    cmp free.h5 run/embeddings.h5
    diff free.json run/metrics.json
    holds free.json '.link_prediction.test.auc > 0.8'
    TMPDIR=$PWD/missing refuses "set TMPDIR" gae-eval --checkpoint run --embeddings none.h5 --memory 100M
    refuses "leave out --batch-nodes" gae-train --meta run/model.meta --data run/dataset.h5 --dir whole --memory 170M --batch-nodes 0
}

@test "memory: the forecast is within a fifth of the peak" {
    ! is_sanitized || skip "too slow under the sanitizers"
    gae-synth --nodes 30000 --edges 150000 --features 0 --output g && gae-load g --output m.h5
    for config in default vgae; do
        model m "$ROOT/configs/$config.json" pair_model=false latent=96 loss=sampled validate_every=1
        train m "$config" --steps 0
        options=(--meta m.meta --data m.h5 --dir "tuned-$config" --restore "$config" --anchor 1 --steps 3 --batch-nodes 0)
        refuses "needs about" gae-train "${options[@]}" --memory 64M
        [[ $output =~ needs\ about\ ([0-9.]+)\ GB ]]
        peak=$(peak_megabytes gae-train "${options[@]}")
        # A run may plan to fill 85% of what it is allowed.
        awk -v asked="${BASH_REMATCH[1]}" -v peak="$peak" 'BEGIN { share = 0.85 * asked * 1e9 / (peak * 2^20); print share
            exit share < 0.8 || share > 1.2 }'
    done
}

@test "memory: the forecast takes little itself, for a dense graph or a model that is far too large" {
    ! is_sanitized || skip "too slow under the sanitizers"
    gae-synth --nodes 1000 --edges 350000 --features 4 --output g && gae-load g --val 0 --test 0 --output m.h5
    model m "$DEFAULT" latent=8 pair_model=false
    peak=$(peak_megabytes gae-train --meta m.meta --data m.h5 --dir run --steps 1)
    ((peak < 60))
    model m "$GAE_CONFIG" 'hidden=[8192]' latent=8192
    TMPDIR=$PWD/missing refuses "needs about" train m wide --memory 200M
}

@test "memory: a limit that makes no sense is refused" {
    graph g
    exits 2 gae pretrain DATA=g MEMORY=4
    says "MEMORY=500M"
    exits 2 gae-load g --output m.h5 --memory 4X
    says "is not an amount of memory"
    GAE_MEMORY=1M exits 2 gae-load g --output m.h5
    says "GAE_MEMORY" "64M or more"
}

@test "pair model: a near network is known by its weights, and scores and finds links about as well" {
    gae-synth --family cliques --nodes 1000 --edges 5000 --features 0 --output g && gae-load g --output m.h5
    for reach in near far; do
        model m "$DEFAULT" latent=8 pair_steps=100 pair_reach=$reach
        train m $reach --steps 1
        gae-eval --checkpoint $reach --data m.h5 --output $reach.json --node-links $reach.csv --top-k 5 --recall 0.95
    done
    holds near.json '.link_prediction.test | .auc > $far[0].link_prediction.test.auc - 0.015 and .auc > .autoencoder.auc' --slurpfile far far.json
    gae-eval --checkpoint near --data m.h5 --node-links exact.csv --top-k 5 --nodes <(echo id && seq 0 99) --exact
    ((100 * $(grep -cxFf <(cut -d, -f1,2 exact.csv) <(cut -d, -f1,2 near.csv)) > 85 * $(wc -l <exact.csv)))
    train m tuned --restore near --steps 1 # with the config's far reach again
    head -2 near.csv | cut -d, -f1,2 >pair.csv
    for run in near tuned; do
        gae-eval --checkpoint $run --data m.h5 --pairs pair.csv --pair-statistics $run-statistics.csv
        awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "low_return_8") at = i } NR == 2 { print $at != 0 }' $run-statistics.csv
    done >sees_far
    [ "$(xargs <sees_far)" = '0 1' ]
}

@test "saving: many checkpoints are pruned and listed as few are" {
    graph g && prepared m g
    train m run --steps 100 --save-every-steps 1 --max-to-keep 40 --no-summaries
    [ "$(listed_in run)" = "$(seq 61 100 | xargs)" ]
    [ "$(steps_in run)" = "$(seq 61 100 | xargs)" ]
    [ "$(find run -name 'model.ckpt-*' | wc -l)" = 120 ]
}

@test "the trial of node rows is left out where it would not fit" {
    gae-synth --nodes 12000 --edges 24000 --features 2 --output graph
    gae-load graph --output graph.h5
    exits 0 gae-build --config "$ROOT/configs/default.json" --data graph.h5 --output model.meta --memory 64M
    says "too little memory to try them"
}
