# Dense networks from gae-build. test/interop compares their names and training with tf.layers.

load helpers
load graph_runs

CONFIG=$ROOT/configs/regression.json

@test "a checkpoint without its .meta goes on in the rebuilt network as it did in TensorFlow" {
    local expected=$TF/graph_regression/expected.json
    cp "$TF"/graph_regression/params.ckpt.{index,data-*} .
    refuses gae-build gae-run params.ckpt
    gae-build --config "$CONFIG" --output net.meta
    jq '.runs[0].feeds' "$expected" >x.json
    jq '.runs[1].feeds' "$expected" >xy.json
    gae-run net.meta --checkpoint params.ckpt --feed x=@x.json:Placeholder:0 --fetch dense_1/BiasAdd:0 --json >output.json
    holds output.json "$CLOSE"' .[] | close($tf[0].runs[0].fetches["dense_1/BiasAdd:0"])' --slurpfile tf "$expected"
    gae-run net.meta --checkpoint params.ckpt --feed x=@xy.json:Placeholder:0 --feed y=@xy.json:Placeholder_1:0 \
        --target train_op --fetch loss --steps 10 --all-steps --json >losses.json
    holds losses.json "$CLOSE"' .loss | close([$tf[0].runs[1:11][].fetches[]])' --slurpfile tf "$expected"
}

@test "a classifier learns from a table" {
    awk 'BEGIN { print "a,b,class"; for (i = 0; i < 200; i++) { a = sin(i); b = cos(2.3 * i); print a "," b "," (a * b > 0) } }' >xor.csv
    gae-build --config "$CONFIG" --set inputs=2 --set 'layers=[16, 2]' --set loss=softmax --set optimizer=adam \
        --set learning_rate=0.03 --output net.meta
    local rows=(--feed 'x=@xor.csv:a,b' --feed y=@xor.csv:class --batch-size 32)
    gae-run net.meta --init "${rows[@]}" --shuffle --epochs 40 --target train_op --save trained/
    gae-run trained "${rows[@]}" --fetch accuracy --fetch classes --json >scores.json
    holds scores.json '.accuracy > 0.9 and (.classes | length) == 200'
}

@test "mistakes in a dense network are named" {
    local build=(gae-build --config "$CONFIG" --output net.meta --set)
    refuses "'twice/kernel' already exists" "${build[@]}" 'layers=[{"units": 1, "name": "twice"}, {"units": 1, "name": "twice"}]'
    refuses "'new/kernel' does not exist" "${build[@]}" 'layers=[{"units": 1, "name": "new", "reuse": true}]'
    refuses "cannot be shared as [3, 3]" "${build[@]}" 'layers=[3, {"units": 3, "reuse": "auto"}]'
    refuses "layer 2: key 'units' has the bad value 0" "${build[@]}" 'layers=[3, 0]'
    refuses "nearest known key is 'activation'" "${build[@]}" activaton=tanh
    graph g
    exits 2 gae pretrain DATA=g CONFIG="$CONFIG"
    says "train it with gae-run"
    [[ ! -e net.meta ]]
}
