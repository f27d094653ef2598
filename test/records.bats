#!/usr/bin/env bats
# docs/records.md specifies what the programs really write: the same collections, keys and types.
load helpers

PAGE=$ROOT/docs/records.md

# Prints "SECTION KEY TYPE" for each key of the page's tables, and for each type that it may have.
specified() {
    awk -F' *[|] *' '/^## / { section = substr($0, 4) }
        section ~ /^(gae\/|store)/ && $2 ~ /^`/ {
            gsub(/`/, "", $2)
            keys = split($2, key, ", "); types = split($3, type, " or ")
            for (k = 1; k <= keys; k++) for (t = 1; t <= types; t++) print section, key[k], type[t]
        }' "$PAGE"
}

# document COLLECTION META: a collection's JSON follows its name within a few bytes of protobuf.
document() {
    LC_ALL=C grep -azoP "(?s)$1"'.{2,16}?\K(?=\{")(\{(?:[^{}"]++|"(?:[^"\\]++|\\.)*+"|(?1))*+\})' "$2" | tr '\0' '\n'
}

# written SECTION: the same lines for the documents on standard input. Keys that vary get the page's words for them.
written() {
    jq -r --arg section "$1" '
        def each($prefix; $section):
            to_entries[] | (($prefix + .key)
                | sub("^heads[.][a-z]+$"; "heads.HEAD") | sub("[.]inputs[.][a-z_]+$"; ".inputs.INPUT")
                | sub("^telling_columns[.].*"; "telling_columns.NAME") | sub("[.]class_weights[.].*"; ".class_weights.CLASS")) as $key
            | .value
            | if $key == "store" then "\($section) store object", each(""; "store")
              elif $key == "preprocessing.recipe.columns" then .[] | each($key + "[]."; $section)
              elif type == "object" and $key != "config" then each($key + "."; $section)
              else "\($section) \($key) \(type)" end;
        each(""; $section)'
}

# A graph with two sides and times, whose tables have a column of each type and need every option that is recorded.
shop() {
    awk -F, '{ print $0 "," (NR > 1 ? 1 + NR % 3 : "items") }' "$ROOT/data/example/shop/purchases.csv" >purchases.csv
    awk -F, 'NR == 1 { print $0 ",sale,tags,about,size,code"; next }
        { tags = ""; for (i = 0; i < 3; i++) tags = tags "t" (NR * 3 + i) % 150 "|"
          print $1 "," $2 "," (NR % 9 ? $3 * 100 : "gap") "," NR % 2 "," tags "all,a fine " $1 " for " $2 ",\"[1, " NR "]\"," NR }' \
        "$ROOT/data/example/shop/products.csv" >products.csv
    awk -F, '{ print $1 "," (NR == 1 ? "kind" : $2 (NR % 4 ? "" : ";gift")) }' products.csv >kinds.csv
    awk -F, 'NR == 1 { print "customer,visits" } NR > 1 && !seen[$1]++ { print $1 "," NR % 5 }' purchases.csv >customers.csv
    gae-load purchases.csv --bipartite --time-column date --source-column customer --target-column product --weight-column items \
        --repeats sum --features customers.csv --target-features products.csv --feature-id-column 1 \
        --column-type about=text --column-type tags=tags \
        --skip-feature-column code --missing-value gap --labels kinds.csv --label-id-column product --label-column kind \
        --label-side target --label-separator ';' --real-labels --output shop.h5
    gae-build --config "$ROOT/configs/default.json" --data shop.h5 --set pair_steps=1 --output shop.meta
    train shop shop --steps 2
    gae-classify --checkpoint shop --data shop.h5 --inputs embeddings --save shop-classifier
}

# A featureless graph with a split of the user's own, and a classifier that has few labels.
own_split() {
    local edges=$ROOT/data/example/edges.csv
    sed -n '1p;2,9p' "$edges" >val.csv && sed -n '1p;10,19p' "$edges" >test.csv
    printf '%s\n' source,target apple,basil >val-absent.csv && printf '%s\n' source,target pear,basil >test-absent.csv
    sed -n '1,22p' "$ROOT/data/example/labels.csv" >few.csv
    prepared own "$edges" "$GAE_CONFIG" --labels few.csv --val-edges val.csv --test-edges test.csv \
        --val-non-edges val-absent.csv --test-non-edges test-absent.csv
    train own own --steps 3 --no-meta
    gae-classify --checkpoint own --data own.h5 --class-weight balanced --steps 1 --save own-classifier
    train own frozen --restore own --freeze convolution_1 --steps 0
    gae-build --like base --data own.h5 --set node_rows=never --output fresh.meta
    gae-train --meta fresh.meta --data own.h5 --dir fresh --restore base --steps 0
}

other_kinds() {
    gae-synth --nodes 600 --edges 12000 --features 4 --output dense
    prepared large dense "$ROOT/configs/gae-sampled.json" --val 0.5
    gae-build --config "$ROOT/configs/gae-sampled.json" --set keep=best --set min_gain=0.001 --data large.h5 --output large.meta
    train large large --steps 10 --batch-nodes 200
    awk -F, 'NR == 1 { print "id,sweet,juicy"; next } { print $1 "," ($2 > 0.5) "," ($8 > 0.5) }' "$ROOT/data/example/features.csv" >some.csv
    gae-load "$ROOT/data/example/edges.csv" --labels some.csv --output some.h5
    gae-classify --checkpoint base --data some.h5 --inputs degree --folds 2 --save none-classifier
    gae-load "$ROOT/data/example/subjects" --top-k 4 --output subjects.h5
    gae-classify --checkpoint base --data subjects.h5 --inputs degree --folds 2 --save graph-classifier
    gae-load "$ROOT/test/fixtures/changed_gaes/edges.txt" --node-order sorted --output foreign.h5
    gae-build --like "$ROOT/test/fixtures/changed_gaes/featureless" --data foreign.h5 --output foreign.meta
    gae-build --config "$ROOT/configs/regression.json" --set inputs=1 --output dense.meta
    gae-run dense.meta --init --feed 'x=[[1]]' --feed 'y=[[1]]' --target train_op --steps 1 --dir session
}

@test "records: the page has every key that is written, with its type, and none that is not" {
    shop
    own_split
    other_kinds
    for meta in ./*.meta ./*/*.meta; do
        for collection in gae/{model,run,session,graph_sketch,classifier}; do
            ! grep -qaF "$collection" "$meta" || document "$collection" "$meta" | written "$collection"
        done
    done >found
    written gae/run <own/model.ckpt-3.json >>found
    sort -u -o found found
    specified | sort -u >listed
    exits 1 grep -vxFf listed found
    echo 'gae/run ranks' >>found # only MPI gives it
    diff <(cut -d' ' -f1,2 listed | sort -u) <(cut -d' ' -f1,2 found | sort -u)
}

@test "records: the page lists the collections of the sources, and docs/configs.md the keys of a stored config" {
    grep -rhoP '(COLLECTION |", )"\Kgae/[a-z_]+(?=")' "$ROOT/src" | sort -u >defined
    grep -oP '^\| `\Kgae/[a-z_]+' "$PAGE" | sort | diff defined -
    document gae/model "$ROOT/data/base/model.ckpt.meta" | jq -r '.config | keys[]' >keys
    [ "$(wc -l <keys)" -gt 30 ]
    while read -r key; do grep -qF "\`$key\`" "$ROOT/docs/configs.md" || fail "docs/configs.md lacks $key"; done <keys
}
