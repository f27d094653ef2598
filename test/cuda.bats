# The CUDA back end. Its own sources run here under the emulation in test/cuda/shim.
load helpers
load unattended

EMULATED=$BUILD_FOLDER/emulated
# Every tensor is then an allocation of its own, full of NaN, and there are no CUDA graphs.
export GAE_GPU_POOL=0 OMP_NUM_THREADS=1
unset CUDA_VISIBLE_DEVICES

# on_gpu NAME DIR OPTION...
on_gpu() {
    must "$EMULATED/gae-train" --meta "$1.meta" --data "$1.h5" --dir "$2" --device cuda "${@:3}"
}

small_model() {
    graph g
    prepared m g "$@"
}

same_steps() {
    holds "$1/metrics.jsonl" '[[.[].loss], [$other[].loss]] | transpose | length == $steps and all(.[0] / .[1] - 1 | fabs < 1e-4)' \
        --slurp --slurpfile other "$2/metrics.jsonl" --argjson steps "$3"
}

# small_default NAME INPUT [LOAD_OPTION...]: the default config, with a pair network that is soon trained.
small_default() {
    must jq '.latent = 8 | .pair_steps = 4 | .node_rows = "never"' "$ROOT/configs/default.json" >small.json
    prepared "$1" "$2" small.json "${@:3}"
}

# per_step FILTER NAME: the filter holds of the emulation's counts for a step, as they are from the third to the fifth.
per_step() {
    for steps in 3 5; do
        rm -rf counted
        GAE_GPU_POOL=1 GAE_SHIM_TALLY=$steps.json on_gpu "$2" counted --steps $steps 2>/dev/null
    done
    holds 5.json "with_entries(.value = (.value - \$before[0][.key]) / 2) | $1" --slurpfile before 3.json
}

# agrees NAME [OPTION...]: ten steps, all on the GPU, give the CPU's losses and embeddings.
agrees() {
    rm -rf cpu gpu
    train "$1" cpu --steps 10 "${@:2}"
    on_gpu "$1" gpu --steps 10 --log-placement "${@:2}" 2>log
    grep -E 'placement: .*Loss\): cuda' log
    [[ $(<log) != *"): cpu"* ]] || { grep '): cpu' log && return 1; }
    same_steps cpu gpu 10
    gae-eval --checkpoint cpu --data "$1.h5" --embeddings cpu.npy
    "$EMULATED/gae-eval" --checkpoint gpu --data "$1.h5" --embeddings gpu.npy --device cuda
    npy_close gpu.npy cpu.npy
}

@test "every kernel agrees with the reference, whatever the order of its threads" {
    "$EMULATED/gpu-compare" --level 1 >forward
    GAE_SHIM_ORDER=reverse GAE_GPU_POOL=1 "$EMULATED/gpu-compare" --level 1 >backward
    diff forward backward
    [[ $(grep -c 'results agree' forward) -ge 12 ]]
}

@test "batches of every kind take their steps on the GPU, and a graph larger than the card gets them unasked" {
    gae-synth --family blocks --directed --nodes 120 --edges 500 --features 8 --output arcs
    gae-synth --family two-sided --bipartite --nodes 120 --edges 500 --features 0 --output sides
    small_default directed arcs --directed && agrees directed --batch-nodes 30
    small_default two sides --bipartite && agrees two --batch-nodes 30
    train two source --steps 1 && agrees two --batch-nodes 30 --restore source
    gae-synth --nodes 6000 --edges 20000 --features 8 --output large
    small_default large large
    refuses "memory" on_gpu large whole --steps 2 --gpu-memory-fraction 0.003 --batch-nodes 0
    exits 0 on_gpu large chosen --steps 2 --gpu-memory-fraction 0.003
    says "each step trains on 2 batches" "with cuda kernels"
    exits 0 "$EMULATED/gae-eval" --checkpoint chosen --data large.h5 --device cuda --gpu-memory-fraction 0.001
    says "embeds the whole graph on the CPU" "link prediction, test"
}

@test "the kernels agree beyond their largest batches" {
    ! is_sanitized || skip "too slow under the sanitizers"
    exits 0 "$EMULATED/gpu-compare" --level 2
    says "66000 nodes"
}

@test "ten steps of each config run wholly on the GPU and agree with the CPU" {
    gae-synth --nodes 60 --edges 200 --features 24 --classes 3 --output g
    gae-load g --output m.h5
    for config in "${AUTOENCODERS[@]}"; do
        echo "$config"
        must jq 'if .pair_model then .pair_steps = 4 else . end' "$config" >c.json
        gae-build --config c.json --data m.h5 --output m.meta
        GAE_GPU_POOL=1 agrees m
    done
}

@test "so do those of graphs with two sides, direction or time, and of collections" {
    gae-synth --family attachment --nodes 60 --edges 200 --features 0 --directed --times --output arcs
    gae-synth --family two-sided --nodes 60 --edges 200 --features 0 --bipartite --output sides
    mkdir many
    for graph in $(seq 20); do seq 8 | awk '{ print $1 - 1 "," $1 % 8 }' >"many/$graph.csv"; done
    for input in 'arcs/edges.csv --directed --time-column time' 'sides/edges.csv --bipartite' 'many --directed'; do
        read -ra words <<<"$input"
        small_default m "${words[@]}"
        agrees m
    done
    per_step '.launches == 2 and .waits == 2 and .uploaded == 0' m
    prepared m arcs/edges.csv "$GAE_CONFIG" --directed
    agrees m
}

@test "so do a classifier's steps, for each kind of label" {
    graph g && small_default m g
    # The head starts at its optimum. A constant column's gradient is then mere rounding, which Adam makes a full step of.
    gae-build --config small.json --set latent=3 --set degree_column=false --data m.h5 --output m.meta
    train m enc --steps 0
    for task in single multi regression; do
        awk -F'[,-]' -v task=$task 'NR == 1 { print; next } { print $1 "," $3 } task == "multi" && !$3 { print $1 ",9" }' \
            g/labels.csv >labels.csv
        gae-load g/edges.csv --features g/features.mtx --labels labels.csv --output labelled.h5
        for device in cpu cuda; do
            rm -rf "$device"
            GAE_GPU_POOL=1 must "$EMULATED/gae-classify" --checkpoint enc --data labelled.h5 --task $task --save $device \
                --output $device.json --inputs embeddings --no-smoothing --folds 2 --steps 10 --learning-rate 0.02 \
                --device $device --log-placement 2>log
            gae-eval --checkpoint $device --data m.h5 --embeddings $device.npy
        done
        grep -q '(ApplyAdam): cuda' log
        exits 1 grep '): cpu' log
        holds cuda.json '.classifier.chosen.encoder_steps == 10'
        npy_close cuda.npy cpu.npy
    done
}

@test "so do the other optimizers, a sampled subgraph, dense features, none, and fine-tuning" {
    graph g
    for change in '.optimizer = "sgd"' '.optimizer = "momentum"' '.optimizer = "rmsprop"' \
        '.loss = "subgraph" | .subgraph_nodes = 40'; do
        config c.json "$change"
        prepared m g c.json
        agrees m
    done
    awk 'BEGIN { srand(1); for (n = 0; n < 120; n++) for (c = 1; c <= 150; c++)
        printf "%s%s", rand() < 0.2 ? 0 : rand() - 0.5, c < 150 ? "," : "\n" }' >dense.csv
    prepared m g/edges.csv "$GAE_CONFIG" --features dense.csv
    agrees m
    small_default m g/edges.csv --features dense.csv
    agrees m
    prepared m g "$GAE_CONFIG" --no-features
    agrees m
    mv cpu source
    agrees m --restore source --anchor 3
}

@test "a run moves between CPU and GPU, and on the GPU a stop changes no byte" {
    small_model "$VGAE_CONFIG"
    train m cpu --steps 9
    train m mixed --steps 3
    exits 0 on_gpu m mixed --steps 6
    says "with cuda kernels" "differ in the last digits"
    train m mixed --steps 9
    same_steps cpu mixed 9

    on_gpu m whole --steps 13
    on_gpu m parts --steps 4
    GAE_GPU_POOL=1 GAE_SHIM_ORDER=reverse on_gpu m parts --steps 13
    cmp {whole,parts}/model.ckpt-13.data-00000-of-00001
}

@test "a step is a graph or two, copies nothing to the GPU and only its losses back" {
    graph g && small_default m g
    per_step '.launches == 2 and .waits == 2 and .kernels < 60 and .uploaded == 0 and .downloaded <= 16' m
    prepared m g
    per_step '.launches == 1 and .waits == 1 and .instantiations + .allocations == 0 and .uploaded == 0 and .downloaded <= 8' m
    GAE_GPU_GRAPHS=0 per_step '.launches == .kernels and .waits == 1' m
}

@test "a graph that CUDA will not update is made again, and an update that is lost is noticed" {
    graph g && small_default m g
    on_gpu m plain --steps 4
    GAE_GPU_POOL=1 GAE_SHIM_UPDATES=refused on_gpu m refused --steps 4
    cmp {plain,refused}/model.ckpt-4.data-00000-of-00001
    GAE_GPU_POOL=1 GAE_SHIM_UPDATES=lost refuses "disagrees with the CPU" on_gpu m lost --steps 4
}

@test "a validation moves the embeddings alone, and the best step is saved from the GPU's own copy" {
    graph g
    export GAE_GPU_POOL=1
    for every in 1 8; do
        config c.json ".validate_every = $every | .keep = \"best\" | .learning_rate = 0.3"
        prepared m g c.json --no-features
        GAE_SHIM_TALLY=$every.json on_gpu m every-$every --steps 8
    done
    best=$(jq -s 'max_by(.val_auc).step' every-1/metrics.jsonl)
    ((best > 1 && best < 8))
    # Seven more embeddings of 120 x 16, and one more checkpoint of two weights with two slots each.
    holds 1.json '.uploaded == $once[0].uploaded and
        .downloaded - $once[0].downloaded == 7 * 4 * 120 * 16 + 3 * 4 * (120 * 32 + 32 * 16)' --slurpfile once 8.json
    on_gpu m short --steps "$best"
    cmp {every-1,short}/"model.ckpt-$best.data-00000-of-00001"
}

@test "dense features take 8 bytes a cell, with dropout and with the loss that reconstructs them" {
    gae-synth --nodes 1000 --edges 1000 --features 0 --output g
    for columns in 64 128; do
        awk -v columns=$columns 'BEGIN { for (i = 1; i <= 1000 * columns; i++) printf "%d%s", 1 + i * i % 7, i % columns ? "," : "\n" }' >x.csv
        must jq '.latent = 2 | .hops = 1' "$ROOT/configs/sage.json" >c.json
        prepared m g/edges.csv c.json --features x.csv
        GAE_GPU_POOL=1 GAE_SHIM_TALLY=$columns.json on_gpu m run-$columns --steps 2
    done
    # Beside its cells, a column has a row of weights, with slots and gradients.
    holds 128.json '(.peak - $half[0].peak) / 64 | . > 4 * 1000 and . <= 8 * 1000 + 100' --slurpfile half 64.json
}

@test "the pair network is trained while the GPU takes its steps, to the CPU's bits" {
    graph g && small_default m g
    OMP_NUM_THREADS=2 train m cpu --steps 24
    OMP_NUM_THREADS=2 on_gpu m gpu --steps 24
    pair_network() { tensors "$1" | jq -e 'with_entries(select(.key | test("^pair_model/") and (test("join") | not))) | select(length > 1)'; }
    for step in 20 24; do diff <(pair_network cpu/model.ckpt-$step) <(pair_network gpu/model.ckpt-$step); done
    holds <(values gpu/model.ckpt-20 pair_model/join) '[., $cpu] | transpose | all(.[0] - .[1] | fabs < 1e-3)' \
        --argjson cpu "$(values cpu/model.ckpt-20 pair_model/join)"

    # The steps end long before this network does. A stop then saves the run as it began.
    gae-build --config small.json --set pair_steps=1000000 --data m.h5 --output m.meta
    "$EMULATED/gae-train" --meta m.meta --data m.h5 --dir stopped --device cuda --steps 12 2>log 3>&- &
    STARTED=$!
    wait_for_job grep -q 'step 12/12' log
    kill -TERM "$STARTED"
    stops_with 75
    grep -q 'stopped and saved at step 0 of 12' log
    on_gpu m start --steps 0
    cmp {start,stopped}/model.ckpt-0.data-00000-of-00001
}

@test "ranks each take a card and a share of the loss, or all stay on the CPU" {
    needs_mpi
    allow_any_ranks
    export GAE_GPU_POOL=1
    mkdir bin && cp "$EMULATED"/{gae-train,libgae-cuda.so} "$BINARIES/libgae-openmpi.so" bin/
    gae-synth --nodes 60 --edges 200 --features 24 --classes 3 --output g
    local trainer=(bin/gae-train --meta m.meta --data m.h5 --dir ranks --steps 4)
    for change in '.loss = "exact"' '.loss = "subgraph" | .subgraph_nodes = 40' '.loss = "sampled" | .decoder = "mlp"' '.loss = "sampled"'; do
        rm -rf one ranks
        config c.json "$change" && prepared m g c.json
        train m one --steps 4
        CUDA_VISIBLE_DEVICES=4,5 exits 0 mpirun -n 3 "${trainer[@]}" --device cuda </dev/null
        says "rank 0 is using cuda:0" "rank 1 is using cuda:1" "rank 2 is using cuda:0"
        [[ $output != *"not divided"* ]]
        same_steps one ranks 4
    done
    rm -r ranks
    exits 0 mpirun -n 1 "${trainer[@]}" --device auto : \
        -n 1 env CUDA_VISIBLE_DEVICES= "${trainer[@]}" --device auto </dev/null
    says "using the CPU: only 1 of the 2 ranks"
    same_steps one ranks 4
}

@test "ops without a GPU kernel run on the CPU, and the placement says so" {
    small_model "$ROOT/configs/gae-sampled.json"
    exits 0 train m cpu --steps 4 --log-placement
    says "(GaePairLoss): cpu"
    exits 0 on_gpu m gpu --steps 4 --no-fusion --log-placement
    says "(Unique): cpu, as it has no GPU kernel" "(Softplus): cuda" "(Shape): host" "(Identity): view"
    same_steps cpu gpu 4
}

@test "gae-run trains a graph of TensorFlow's on the GPU, and saves what it trained" {
    awk 'BEGIN { print "x,y"; for (i = 0; i < 200; i++) print i / 100 - 1 "," (i / 100 - 1) ^ 2 }' >table.csv
    for device in cpu cuda; do
        exits 0 "$EMULATED/gae-run" "$TF/graph_regression" --feed Placeholder=@table.csv:x --batch-size 100 --steps 4 \
            --feed Placeholder_1=@table.csv:y --target GradientDescent --save "$device/m" --device "$device" --log-placement
        says "(ApplyGradientDescent): $device"
        gae-run "$device/m" --fetch dense/kernel --output "$device.npy"
    done
    npy_close cuda.npy cpu.npy
}

@test "devices are chosen among the visible ones" {
    small_model
    CUDA_VISIBLE_DEVICES=3,5 exits 0 on_gpu m second --steps 1 --device cuda:1
    says "using cuda:1, emulated GPU 1"
    exits 0 on_gpu m auto --steps 1 --device auto
    says "using cuda:0"
    refuses "only 1 GPU is visible" on_gpu m run --device cuda:1
    CUDA_VISIBLE_DEVICES='' refuses "no GPU is visible" on_gpu m run
    GAE_SHIM_DRIVER=12040 refuses "it is for CUDA 12.4" on_gpu m run
    for device in gpu cuda: cuda:-1 cuda:x; do
        refuses "there is no device '$device'" on_gpu m run --device "$device"
    done
    CUDA_VISIBLE_DEVICES='' exits 0 on_gpu m run --steps 1 --device auto
    says "using the CPU: no GPU is visible"
}

@test "without the library, or with one that cannot load, cuda is refused and auto uses the CPU" {
    small_model
    cp "$BINARIES/gae-train" .
    EMULATED=. refuses "make cuda" on_gpu m run
    EMULATED=. exits 0 on_gpu m run --steps 1 --device auto
    says "using the CPU: the CUDA back end is not built"
    echo text >libgae-cuda.so
    EMULATED=. refuses "cannot load the CUDA back end" on_gpu m run --steps 2
    exits 0 ldd "$BINARIES"/gae-*
    says libhdf5
    [[ $output != *libcu[bd]* ]]
}

@test "a device that disagrees with the CPU is refused" {
    small_model
    GAE_SHIM_WRONG=1 refuses "disagrees with the CPU" on_gpu m run
    says "self-check" MatMul
    GAE_SHIM_WRONG=1 exits 0 on_gpu m run --steps 1 --device auto
    says "using the CPU: self-check"
}

@test "running out of GPU memory names the need and the cap, and the run can go on" {
    gae-synth --nodes 3000 --edges 6000 --features 24 --output g
    gae-load g --output m.h5
    gae-build --config "$ROOT/configs/default.json" --set pair_model=false --set node_rows=never --data m.h5 --output m.meta
    train m run --steps 1
    GAE_GPU_POOL=1 refuses "out of GPU memory: at least" on_gpu m run --steps 2 --gpu-memory-fraction 0.00390625
    says "the cap is 4.00 of the GPU's 1024 MiB" "raise --gpu-memory-fraction"
    exits 2 on_gpu m run --gpu-memory-fraction 1.5
    exits 0 train m run --steps 2
    says "resuming from step 1"
}

@test "a CUDA call that fails is an error, or comes too late to matter" {
    small_model "$ROOT/configs/gae-sampled.json"
    export GAE_GPU_POOL=1
    GAE_SHIM_TALLY=tally.json on_gpu m good --steps 3
    local calls refusals=0 stride=${GAE_TEST_FAULT_STRIDE:-71}
    calls=$(jq .calls tally.json)
    for ((call = 1; call <= calls; call += call < 16 ? 1 : stride)); do
        rm -rf run
        GAE_SHIM_FAIL=$call run on_gpu m run --steps 3
        echo "call $call: status $status: $output"
        if ((status == 1)); then
            says "emulated failure" "hint: "
            refusals=$((refusals + 1))
        else
            [ "$status" = 0 ]
            cmp {good,run}/model.ckpt-3.data-00000-of-00001
        fi
    done
    ((refusals > 3 * calls / 4 / stride))
}
