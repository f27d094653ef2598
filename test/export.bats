# gae-export. test/interop has TensorFlow load what it writes.

load helpers

@test "an export gives the evaluator's embeddings, and is a checkpoint like any other" {
    graph g
    gae pretrain DATA=g STEPS=5 RUN=run
    gae export CKPT=run OUT='my model' EXPORT_FLAGS='--tags serve,cpu'
    gae-eval --checkpoint run --data run/dataset.h5 --embeddings expected.npy
    gae-run 'my model' --tags cpu,serve --data run/dataset.h5 --all-edges --output served.npy
    npy_close served.npy expected.npy
    gae-eval --checkpoint 'my model' --data run/dataset.h5 --embeddings again.npy
    cmp again.npy expected.npy
    gae-run 'my model' --json >about.json
    holds about.json '(.signatures | keys) == ["embed", "score", "score_links", "score_pairs", "serving_default"] and .train_ops == []
        and (.ops | keys | any(test("Apply|Random")) | not) and (.variables | to_entries | length > 0 and all(.value.trainable != (.key | startswith("pair_model"))))'
    gae finetune CKPT='my model' DATA=g STEPS=2 RUN=tuned
    holds tuned/restored/restore.json '.restored | length > 0'
}

@test "an export says what it takes and how many hops, and gae-run feeds it plain edges and columns" {
    printf '%s\n' source,target 0,1 1,2 2,0 2,3 3,4 4,5 5,3 1,0 4,4 >edges.csv
    printf '%s\n' 'id,Size (cm),age' 0,1500,3 1,,4 2,1700,5 3,90,1 4,70,2 5,80,1 >nodes.csv
    gae-load edges.csv --features nodes.csv --val 0 --test 0 --output d.h5
    gae-build --config "$ROOT/configs/default.json" --set hops=2 --set pair_steps=2 --data d.h5 --output m.meta
    gae-train --meta m.meta --data d.h5 --dir run --steps 2
    exits 0 gae-export run models/1
    says "'embed' takes has_row, column_size__cm_, column_age, edges" "within 3 hops" "the autoencoder's scores alone"
    gae-export run models/2 --json >about.json
    holds about.json '.hops == {embeddings: 3} and .columns.column_size__cm_ == "Size (cm)"
        and .signatures.score.outputs == ["autoencoder_scores"] and .directory == "models/2"'
    local request=(models/1 --signature embed --feed 'has_row=[true, true, true, true, true, true]'
        --feed 'column_size__cm_=[1500, "nan", 1700, 90, 70, 80]' --feed column_age=@nodes.csv:age)
    gae-eval --checkpoint run --data d.h5 --embeddings expected.npy
    gae-run "${request[@]}" --feed edges=@edges.csv --output served.npy
    npy_close served.npy expected.npy
    refuses "must be row numbers of the nodes" gae-run "${request[@]}" --feed 'edges=[[0, 6]]'
}

@test "an export says when text, or a classifier on base, cannot be served from plain inputs" {
    local example=$ROOT/data/example
    awk -F, 'NR == 1 { print "id,sweet,description" } NR > 1 { print $1 "," $2 ",a food called " $1 }' \
        "$example/features.csv" >text.csv
    exported() {
        gae-load "$example/edges.csv" --features text.csv --labels "$example/labels.csv" --output d.h5 "${@:2}"
        gae-build --config "$GAE_CONFIG" --data d.h5 --output m.meta
        gae-train --meta m.meta --data d.h5 --dir "$1" --steps 1
        exits 0 gae-export "$1" "$1.saved" --json
    }
    exported hashed && says "hashing text cannot be put inside" column_description_hashed
    exported scaled --standardize && says "no signature takes plain edges and columns"
    gae-run scaled.saved --json >about.json
    holds about.json '.signatures | keys == ["score_pairs", "serving_default"]'
    gae-classify --checkpoint base --data d.h5 --inputs embeddings --folds 2 --save on_base
    refuses "without embeddings" gae-export on_base never
}

@test "the export of a classifier predicts as its checkpoint does" {
    graph g
    gae-load g --output d.h5
    gae-build --config "$GAE_CONFIG" --data d.h5 --output m.meta
    gae-train --meta m.meta --data d.h5 --dir run --steps 2
    gae-classify --checkpoint run --data d.h5 --folds 2 --save classifier --predictions expected.csv
    exits 0 gae-export classifier saved && says "'predict' takes" "for one node's prediction"
    gae-predict --checkpoint saved --data d.h5 --predictions again.csv
    cmp again.csv expected.csv
    mv classifier run/
    exits 0 gae-export run encoder && says "export 'run/classifier'"
}

@test "a model that TensorFlow trained is exported for any graph" {
    local fixture=$REFERENCE/small_vgae_tf1
    gae-export "$fixture" saved
    gae-load "$fixture/edges.txt" --features "$fixture/features.mtx" --val 0 --test 0 --output tf.h5
    gae-run saved --data tf.h5 --output served.npy
    npy_close served.npy "$fixture/embeddings.npy"
}

@test "gae-export replaces only an earlier export, and only when told to" {
    gae-export "$REFERENCE/small_gae_tf1" saved
    refuses "already holds a SavedModel" gae-export "$REFERENCE/small_gae_tf2" saved
    refuses "is the source" gae-export saved saved --force
    gae export CKPT="$REFERENCE/small_gae_tf2" OUT=saved/ FORCE=1
    [[ $(values saved "$W1") == "$(values "$REFERENCE/small_gae_tf2" "$W1")" && $(ls -A) == saved ]]
    touch saved/notes.txt
    refuses "already holds 'notes.txt'" gae-export "$REFERENCE/small_gae_tf1" saved --force
    refuses "not a list of tags" gae-export "$REFERENCE/small_gae_tf1" other --tags a,,b
    refuses "graph_mul_add" gae-export "$TF/graph_mul_add" other
    [[ $(ls -A) == saved ]]
}

@test "gae-export fills the folder that the shell is in, and a private folder stays private" {
    mkdir here && mkdir -m 700 private
    (cd here && gae-export "$REFERENCE/small_gae_tf1" . && gae-export "$REFERENCE/small_gae_tf2" . --force &&
        [ "$(ls -A)" = $'saved_model.pb\nvariables' ] && [ "$(values . "$W1")" = "$(values "$REFERENCE/small_gae_tf2" "$W1")" ])
    gae-export "$REFERENCE/small_gae_tf1" private
    [ "$(stat -c %a private)" = 700 ]
}
