# gae-run, on graphs that TensorFlow wrote. test/interop compares each op, and more models, with TensorFlow itself.

load helpers
load graph_runs

MUL_ADD=$TF/graph_mul_add/model_ex1
REGRESSION=$TF/graph_regression/params.ckpt
PREDICTION=dense_1/BiasAdd
LOSS=mean_squared_error/value

# table.csv: y = x^2 in 300 rows. The network takes 100 at a time.
table() {
    awk 'BEGIN { print "x,y"; for (i = 0; i < 300; i++) print i / 150 - 1 "," (i / 150 - 1) ^ 2 }' >table.csv
    ROWS=(--feed Placeholder=@table.csv:x --feed Placeholder_1=@table.csv:y --batch-size 100)
    TRAINING=("$REGRESSION" "${ROWS[@]}" --target GradientDescent --fetch "$LOSS")
}

@test "gae-run reproduces every run that TensorFlow recorded" {
    local expected replayed=0
    for expected in "$TF"/*/expected.json; do
        jq -e '.runs | length > 0' "$expected" >/dev/null || continue
        replays "${expected%/*}"
        replayed=$((replayed + 1))
    done
    ((replayed >= 8))
}

@test "gae-run reproduces the recorded runs of published models" {
    needs_test_data
    local case
    for case in "$GAE_TEST_DATA"/tf/public/{half_plus_two,regression}_*; do replays "$case"; done
    case=$GAE_TEST_DATA/tf/public/half_plus_two_tf214_snappy
    [[ $(gae-run "$case" --fetch Variable) == "\"$case/assets/foo.txt\"" ]]
    refuses "'ParseExampleV2'" gae-run "$case" --signature regress_x_to_y --feed 'inputs=["x"]'
    exits 0 gae-run "$GAE_TEST_DATA/tf/public/mtcnn_pnet/pnet-3000000"
    says "not supported" QueueDequeueManyV2 /device:GPU:0
}

@test "the reference autoencoders, run as TensorFlow wrote them, give their next losses" {
    local fixture
    for fixture in "$REFERENCE"/*; do continues "$fixture" "$fixture/edges.txt" --features "$fixture/features.mtx"; done
}

@test "TensorFlow's autoencoder of Cora gives its next losses" {
    needs_test_data
    continues "$GAE_TEST_DATA/reference/fixtures/cora_gae_tf1" "$DATASETS/cora/ind.cora"
}

@test "with nothing to fetch, gae-run describes the model" {
    gae-run "$REGRESSION.meta" --json >about.json
    holds about.json '(.inputs | keys) == ["Placeholder", "Placeholder_1"] and .inputs.Placeholder.dtype == "float32"
        and .variables["dense/kernel"].shape == [1, 10] and .variables["dense/kernel"].trainable
        and .train_ops == ["GradientDescent"] and .unsupported_ops == []
        and (.ops | keys) == $tf[0].graph.op_types and ([.ops[]] | add) == $tf[0].graph.node_count' \
        --slurpfile tf "$TF/graph_regression/expected.json"
    exits 0 gae-run "$TF/saved_model/savedModel_dir" --nodes
    says tag-orli "signature signature-orli" "input_x1" "float32 [3]" "save/restore_all"
}

@test "a SavedModel goes by tags, and a signature by alias or tensor name" {
    local model=$TF/saved_model_tf2/savedModel_dir
    gae-run "$model/saved_model.pb" --tags tag-orli --signature signature-orli --feed 'input_x1=[1,2,3]' \
        --feed 'Placeholder_1:0=[3,2,1]' --json >all.json
    holds all.json '[.[]] == [[5, 5, 5]]'
    refuses "--tags tag-orli" gae-run "$model" --tags serve
    refuses "it has 'signature-orli'" gae-run "$model" --signature serving_default
    refuses "add --signature signature-orli" gae-run "$model" --feed 'input_x1=[1,2,3]' --fetch add_1
    refuses "add --feed input_x2=JSON" gae-run "$model" --feed 'input_x1=[1,2,3]'
    refuses "not a SavedModel" gae-run "$MUL_ADD" --tags serve
}

@test "any tensor can be fed, and only what is needed runs" {
    [[ $(gae-run "$MUL_ADD" --feed mul=2 --fetch v4) == 22.0 ]]
    [[ $(gae-run "$MUL_ADD" --feed v1=.5 --feed v2=True --feed vx=1 --fetch v4) == 1.5 ]]
    holds <(gae-run "$MUL_ADD" --feed mul=nan --fetch v4:0 --fetch vx --json) '. == {"v4:0": "nan", "vx": 20}'
}

@test "each kind of file gives the same feed" {
    gae-run "$MUL_ADD" --feed 'v1=[[1, 2.5], [3, 4]]' --fetch v1 --fetch v1:0 --output a.npy --output a.csv
    printf '\xef\xbb\xbf"first";"second"\r\n1;2,5\r\n3;4\r\n' >excel.csv
    printf ',a,b\n0,1,2.5\n1,3,4\n' >pandas.csv
    printf 'id,a,b\nx,1,2.5\ny,3,4\n' | gzip >'with:colon.csv.gz'
    echo '{"other": 1, "v": [[1, 2.5], [3, 4]]}' >a.json
    gae-run "$TF/graph_regression" --fetch dense/kernel --output kernel.npy
    gae-ckpt export "$REGRESSION" weights.h5
    gae-ckpt export "$REGRESSION" weights.npz
    local source
    for source in a.npy a.csv excel.csv pandas.csv with:colon.csv.gz:a,b with:colon.csv.gz:2-3 a.json:v; do
        holds <(gae-run "$MUL_ADD" --feed "mul=@$source" --fetch v4 --json) '.v4 == [[21, 22.5], [23, 24]]'
    done
    for source in weights.h5:/dense/kernel weights.npz:dense/kernel; do
        gae-run "$MUL_ADD" --feed "mul=@$source" --fetch mul --output again.npy
        cmp again.npy kernel.npy
    done
    refuses "'dense_1/bias'" gae-run "$MUL_ADD" --feed mul=@weights.h5 --fetch v4
    refuses "line 2, column 1: 'x' is not a number" gae-run "$MUL_ADD" --feed mul=@with:colon.csv.gz --fetch v4
    refuses "line 2, column 1: 'n0' is not a number" gae-run "$MUL_ADD" --feed "mul=@$ROOT/test/fixtures/tables/book.xlsx" --fetch v4
    refuses "uneven" gae-run "$MUL_ADD" --feed 'mul=[[1], [2, 3]]' --fetch v4
    refuses "put @ before" gae-run "$MUL_ADD" --feed mul=a.npy --fetch v4
    refuses "which int64 cannot hold" gae-run "$TF/graph_global_step/log/checkpoints" --feed global_step=1.5 --fetch global_step
    refuses "'a.npy'" gae-run "$MUL_ADD" --feed mul=@a.npy --fetch v4 --output a.npy
}

@test "batches give the predictions and the mean loss of all rows" {
    table
    local fetches=(--fetch "$PREDICTION" --fetch "$LOSS" --fetch dense/bias --json)
    gae-run "$REGRESSION" "${ROWS[@]}" "${fetches[@]}" --all-steps >parts.json
    gae-run "$REGRESSION" "${ROWS[@]}" "${fetches[@]}" --shuffle >whole.json
    holds parts.json "$CLOSE"' [.[]] | [(.[0] | add), (.[1] | add / 3), .[2][0]] | close([$whole[0][]])' --slurpfile whole whole.json
    holds <(gae-run "$MUL_ADD" --feed 'v1=[1,2,3,4,5]' --feed v2=2 --fetch mul --batch-size 2 --json) '.mul == [2, 4, 6, 8, 10]'
    head -n 251 table.csv >uneven.csv
    refuses "the last 50 of 250" gae-run "$REGRESSION" --feed Placeholder=@uneven.csv:x --fetch "$PREDICTION" --batch-size 100
    head -n 9 table.csv >short.csv
    refuses "give them equally many" gae-run "$REGRESSION" --feed Placeholder=@table.csv:x --feed Placeholder_1=@short.csv:y \
        --fetch "$LOSS" --batch-size 4
}

@test "each epoch takes every row once, in a new order that keeps the feeds together" {
    table
    gae-run "$REGRESSION" "${ROWS[@]}" --fetch Placeholder --fetch Placeholder_1 --shuffle --epochs 2 --all-steps --json >rows.json
    holds rows.json "$CLOSE"' (.Placeholder | flatten) as $x | ($x[:300] | unique | length) == 300 and ($x[:300] | sort) == ($x[300:] | sort)
        and $x[0] != $x[300] and (.Placeholder_1 | flatten | close($x | map(. * .)))'
}

@test "a fetch beside a target has its value from before the update" {
    table
    gae-run "${TRAINING[@]}" --fetch dense_1/bias --fetch dense_1/bias/read --steps 2 --all-steps --json --save after >steps.json
    holds steps.json '.["dense_1/bias"] as $b | $b[0] == $start and $b[1] != $start and $b[1] != $after and .["dense_1/bias/read"] == $b' \
        --argjson start "$(values "$REGRESSION" dense_1/bias)" --argjson after "$(values after dense_1/bias)"
}

@test "--dir resumes to the result of an undisturbed run" {
    table
    local options=("${TRAINING[@]}" --shuffle --save-every-steps 4)
    gae-run "${options[@]}" --steps 30 --dir whole >expected
    gae-run "${options[@]}" --steps 10 --dir parts
    exits 75 gae-run "${options[@]}" --steps 30 --dir parts --time-limit 0.000001
    gae-run "${options[@]}" --steps 30 --dir parts --save out/model >actual
    cmp expected actual
    diff <(tensors whole) <(tensors out/model)
    exits 0 gae-run "${options[@]}" --steps 30 --dir parts --save out/model
    says "reached already"
    refuses "another graph, checkpoint, target, seed, feed or batching" gae-run "${options[@]}" --steps 40 --dir parts --seed 1
    exits 2 gae-run "${options[@]}" --steps 30
}

@test "--save never replaces a checkpoint unasked, nor its source at all" {
    cp -r "$TF/graph_mul_add" own
    chmod -R u+w own
    gae-run own --save own/next
    [[ $(gae-ckpt latest own) == own/next ]]
    refuses "already exists" gae-run own/model_ex1 --save own/next
    refuses "is the source" gae-run own/model_ex1 --save own/model_ex1 --force
}

@test "each classic mistake gets its remedy" {
    table
    refuses "'dense_1/BiasAdd'" gae-run "$REGRESSION" --fetch dense1/BiasAdd
    refuses "has 1 output" gae-run "$REGRESSION" --fetch "$PREDICTION:1"
    refuses "add --feed Placeholder_1=JSON" gae-run "$REGRESSION" --fetch "$LOSS"
    says "'Placeholder'" "shape [100, 1]"
    refuses "lacks an axis" gae-run "$REGRESSION" --feed 'Placeholder=[1, 2]' --fetch "$PREDICTION"
    refuses "shapes [2] and [3] do not fit" gae-run "$MUL_ADD" --feed 'v1=[1,2]' --feed 'v2=[1,2,3]' --fetch v4
    cp "$REGRESSION.meta" alone.meta
    refuses "variable 'dense/bias' is not initialised" gae-run alone.meta --fetch dense/bias
    says --init --checkpoint
    [[ $(gae-run alone.meta --init --fetch dense_1/bias) == '[0.0]' ]]
    gae-rename "$REGRESSION" old/x --replace dense_1=head
    refuses "lacks the key 'dense_1/bias'" gae-run alone.meta --checkpoint old --fetch dense_1/bias
    says "'head/bias'" gae-rename --init-missing
    gae-run alone.meta --checkpoint old --init-missing --fetch dense_1/bias --fetch dense/bias --json >mixed.json
    holds mixed.json '[.[]] == [[0], $kept]' --argjson kept "$(values "$REGRESSION" dense/bias)"
    refuses "no .meta file" gae-run "$TF/v2_dtypes"
    exits 0 gae-run "$TF/v1_sharded" --fetch global_step
    says "'/device:CPU:1'; that is ignored"
}
