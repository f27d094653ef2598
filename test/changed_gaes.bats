# Models that TensorFlow trained with changed code. Each expected.txt has TensorFlow's embeddings, to five decimals.
load helpers
load changed_gaes

@test "changed: other activations, depths and names give TensorFlow's embeddings" {
    load_case --features "$CASES/x.csv"
    for case in tanh_hidden three_layers other_names unnamed_placeholders; do
        embeds_as "$case" "$CASES/$case"
        says "checked it against that graph"
    done
}

@test "changed: the form of the adjacency matrix is stated, and an option sets it for good" {
    load_case --features "$CASES/x.csv"
    exits 0 gae-eval --checkpoint "$CASES/row_normalised" --data d.h5
    says "assuming D^-1/2 (A + I) D^-1/2" "--adjacency"
    embeds_as row_normalised "$CASES/row_normalised" --adjacency row
    gae finetune CKPT="$CASES/row_normalised" DATA=d.h5 STEPS=0 BUILD_FLAGS='--adjacency row' RUN=run
    embeds_as row_normalised run
    refuses "records its own model" gae-eval --checkpoint run --adjacency plain
    exits 2 gae-eval --checkpoint run --adjacency rows
}

@test "changed: an option in the wrong variable is refused before training, and the hint has the right one" {
    load_case --features "$CASES/x.csv"
    exits 2 "$ROOT/bin/gae" finetune CKPT="$CASES/row_normalised" DATA=d.h5 EVAL_FLAGS=--adjacency=row RUN=run
    says "move it to BUILD_FLAGS"
    [ ! -e run/checkpoints ]
    exits 2 "$ROOT/bin/gae" embed CKPT="$CASES/row_normalised" DATA=d.h5 BUILD_FLAGS='--adjacency row'
    says "go in EVAL_FLAGS"
}

@test "changed: a retrained checkpoint records how the data was prepared, which TensorFlow's does not" {
    load_case --features "$CASES/x.csv" --normalize-rows --standardize
    exits 0 gae-eval --checkpoint "$CASES/tanh_hidden" --data d.h5 --steps 2 --save saved --embeddings first.csv
    [[ $output != *preprocessing* ]]
    load_case --features "$CASES/x.csv" --like saved
    gae-eval --checkpoint saved --data d.h5 --embeddings second.csv
    tables_agree first.csv second.csv
}

@test "changed: an export and a fine-tuned run keep the model, and the run has the source's variables" {
    load_case --features "$CASES/x.csv"
    gae-export "$CASES/tanh_hidden" exported
    embeds_as tanh_hidden exported
    gae finetune CKPT="$CASES/tanh_hidden" DATA=d.h5 STEPS=2 RESTORE_FLAGS='--keep-optimizer --anchor 1' RUN=one
    gae finetune CKPT=one DATA=d.h5 STEPS=2 RUN=two
    tensors "$CASES/tanh_hidden" >theirs.json && tensors two >ours.json
    holds ours.json 'keys == ($theirs[0] | keys + ["global_step"])' --slurpfile theirs theirs.json
}

@test "changed: without a .meta the paper's model is assumed aloud, and a config says otherwise" {
    load_case --features "$CASES/x.csv"
    without_meta tanh_hidden
    exits 0 gae-eval --checkpoint bare --data d.h5
    says "warning: " "assumed to be the paper's, with 1 ReLU layer" "--config"
    cat >tanh.json <<'END'
{"encoder": "custom", "latent": 4, "operations": ["a = project 8", "b = propagate a", "c = tanh b", "w = weight 8 4",
 "d = matmul c w", "mean = propagate d"]}
END
    refuses "has no weight 'custom/weight_1'" gae-eval --checkpoint bare --data d.h5 --config tanh.json
    hinted "under other names, add"
    embeds_as tanh_hidden bare --config tanh.json "${WORDS[@]}"
    gae-export bare exported --config tanh.json "${WORDS[@]}"
    embeds_as tanh_hidden exported
    gae embed CKPT=bare DATA=d.h5 CONFIG=tanh.json EVAL_FLAGS="${WORDS[*]} --embeddings made.csv"
    tables_agree made.csv "$CASES/tanh_hidden/expected.txt"
}

@test "changed: other names without a .meta are refused, with hints that lead to the embeddings" {
    load_case --features "$CASES/x.csv"
    without_meta other_names
    refuses "holds no GAE" gae-eval --checkpoint bare --data d.h5
    says "--config" "--map"
    config narrow.json '.hidden = [8] | .latent = 4'
    refuses "has no weight" gae-eval --checkpoint bare --data d.h5 --config narrow.json
    hinted "under other names, add"
    embeds_as other_names bare --config narrow.json "${WORDS[@]}"
    refuses "does not suit the config's" gae-eval --checkpoint bare --data d.h5 --config "$GAE_CONFIG" "${WORDS[@]}"
}

@test "changed: the .meta of another step serves, and a tensor can be named as the embeddings" {
    load_case --features "$CASES/x.csv"
    mkdir loop && cp "$CASES/tanh_hidden/model.ckpt.meta" loop/m-1.meta
    for part in index data-00000-of-00001; do cp "$CASES/tanh_hidden/model.ckpt.$part" "loop/m-9.$part"; done
    embeds_as tanh_hidden loop
    gae-eval --checkpoint loop --data d.h5 --embedding-tensor gcnmodelae/Tanh:0 --embeddings hidden.csv
    [ "$(head -1 hidden.csv | tr -cd ,)" = ,,,,,,,, ]
    refuses "--embedding-tensor" gae-eval --checkpoint loop --data d.h5 --embedding-tensor gcnmodelae/tanh
    mv loop/m-1.meta loop/m2-1.meta && cp loop/m2-1.meta loop/m-2-1.meta # those of other models
    exits 0 gae-eval --checkpoint loop --data d.h5
    says "by its variables alone"
}

@test "changed: a config's operations are checked" {
    load_case --features "$CASES/x.csv"
    while IFS='|' read -r operations cause; do
        echo "{\"encoder\": \"custom\", \"latent\": 4, \"operations\": [$operations]}" >c.json
        exits 1 gae-build --config c.json --data d.h5 --output m.meta
        says "$cause"
    done <<'END'
"a = project 4"|no operation is named 'mean'
"mean = propagate a"|not the name of an earlier line
"a = project 4", "mean = swish a"|no operation 'swish'
"a = project 4", "w = weight 3 4", "mean = matmul a w"|a weight of 4 rows
"a = project 1", "w = weight 4", "mean = matmul a w"|a matrix, such as "weight 1 4"
"a = project 5", "mean = propagate a"|latent (4) columns
END
}

@test "changed: gae-run feeds unnamed placeholders, sparse or dense, by their roles" {
    load_case --features "$CASES/x.csv"
    for pair in unnamed_placeholders=gcnmodelae/SparseTensorDenseMatMul_2/SparseTensorDenseMatMul three_layers=matmul_5; do
        gae-run "$CASES/${pair%=*}" --data d.h5 --fetch "${pair#*=}" --json >z.json
        jq -r '.[] | to_entries[] | [.key] + .value | @csv' z.json >z.csv
        tables_agree z.csv "$CASES/${pair%=*}/expected.txt"
    done
}

@test "rows: an order that cannot be told is warned of, and can be given by name or by file" {
    load_case
    exits 0 gae-eval --checkpoint "$CASES/first_seen_order" --data d.h5
    says "warning: " "--node-order"
    load_case --node-order first-seen
    embeds_as first_seen_order "$CASES/first_seen_order"
    tr ' ' '\n' <"$CASES/edges.txt" | awk '!seen[$0]++' >order.txt
    load_case --node-order order.txt
    embeds_as first_seen_order "$CASES/first_seen_order"
    cp d.h5 ordered.h5
    load_case --node-order <(cat order.txt)
    cmp ordered.h5 d.h5
    gae-load ordered.h5 --output again.h5
    cmp ordered.h5 again.h5
    echo 11 >>order.txt
    refuses "'11' is repeated" gae-load "$CASES/edges.txt" --node-order order.txt --output no.h5
    refuses "without features" gae-load "$CASES/edges.txt" --features "$CASES/x.csv" --node-order sorted --output no.h5
}

@test "rows: a trained model shows which order it had" {
    gae-synth --nodes 300 --edges 1200 --features 4 --classes 4 --seed 1 --output g 2>/dev/null
    tail -n +2 g/edges.csv | shuf --random-source=g/features.mtx >edges.csv
    for order in first-seen sorted; do
        prepared m edges.csv "$GAE_CONFIG" --node-order "$order" --val 0 --test 0
        train m "$order" --steps 60
        gae-eval --checkpoint "$order" --data m.h5 --embeddings expected.csv
        rm "$order"/*.meta
        exits 0 gae embed CKPT="$order" DATA=edges.csv RUN="runs/$order" EVAL_FLAGS='--embeddings z.csv'
        [[ $output != *"give their order"* ]]
        tables_agree z.csv expected.csv
    done
}

@test "rows: a wrong order is warned of where the ids follow the communities" {
    # Four communities of 40 nodes. The other order keeps each node in its community.
    awk 'function draw() { return x = (x + 1) * 16807 % 2147483647 }
        BEGIN { for (i = 0; i < 160; i++) { for (k = 0; k < 4; k++) print i, i - i % 40 + draw() % 40 >"edges.txt"
                                            print int(i / 40), draw(), i } }' | sort -k1,1n -k2,2n | cut -d' ' -f3 >mixed.txt
    gae-load edges.txt --val 0 --test 0 --output d.h5
    for order in sorted mixed.txt; do
        prepared m edges.txt "$GAE_CONFIG" --node-order "$order" --val 0 --test 0
        train m "run-$order" --steps 250 --threads 1
        rm "run-$order"/*.meta
    done
    exits 0 gae-eval --checkpoint run-sorted --data d.h5
    [[ $output != *"warning: the model's 160 rows"* ]]
    exits 0 gae-eval --checkpoint run-mixed.txt --data d.h5
    says "a similar order reaches" "--node-order"
}

@test "rows: those of numbered nodes do not shift when a node is absent or new" {
    grep -vw 5 "$CASES/edges.txt" >fewer.txt
    { cat fewer.txt && echo 36 37; } >turned.txt
    seq 0 35 >all.txt
    gae-load fewer.txt --node-order all.txt --val 0 --test 0 --output d.h5
    gae-eval --checkpoint "$CASES/featureless" --data d.h5 --embeddings expected.csv
    gae embed CKPT="$CASES/featureless" DATA=fewer.txt EVAL_FLAGS='--embeddings z.csv --align-features'
    tables_agree z.csv expected.csv
    gae finetune CKPT="$CASES/featureless" DATA=turned.txt STEPS=0 RUN=one
    gae finetune CKPT=one DATA=fewer.txt STEPS=0 RUN=two
    [ "$(values two "$W0" | jq -c '.[:36]')" = "$(values "$CASES/featureless" "$W0")" ]
}

@test "rows: features for a featureless model get the hint that works" {
    for goal in embed finetune; do
        exits 2 "$ROOT/bin/gae" "$goal" CKPT="$CASES/featureless" DATA="$CASES/edges.txt" FEATURES="$CASES/x.csv"
        says "LOAD_FLAGS=--no-features"
        [[ $output != *--align-features* ]]
    done
    load_case --no-features
    embeds_as featureless "$CASES/featureless"
}

@test "planetoid: the original code's folder, which has no labels, loads" {
    mkdir data && cp "$GRAPHS"/ind.protocol2.{allx,tx,graph,test.index} data/
    gae-load data --json --output d.h5 >bare.json
    gae-load "$GRAPHS/ind.protocol2" --json --output whole.h5 >whole.json
    holds bare.json '.classes == 0 and ([., $whole[0]] | map([.nodes, .edges, .feature_nonzeros]) | .[0] == .[1] and .[0][2] > 0)' \
        --slurpfile whole whole.json
    cp "$GRAPHS/ind.protocol2.ally" data/
    refuses "is missing" gae-load data --output d.h5
}
