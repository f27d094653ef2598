#!/usr/bin/env bats
load helpers

plain_dataset() {
    gae-load "$GRAPHS/edges.txt" --features "$GRAPHS/features.txt" --labels "$GRAPHS/labels.txt" --output "$@"
}

@test "load: counts follow their definitions" {
    printf 'source,target\na,b\nb,a\nb,c\nc,c\nd,d\na,b\n' >edges.csv
    printf 'id,x,y\na,1,0\nb,0,0\nc,2,3\nd,0,1\ne,1,1\n' >features.csv
    printf 'id,label\na,red\nb,blue\nc,\n' >labels.csv
    gae-load edges.csv --features features.csv --labels labels.csv --val 0 --test 0 --output d.h5 --json >counts.json
    holds counts.json '[.nodes, .edges, .self_loops, .feature_columns, .feature_nonzeros, .classes, .isolated_nodes] == [5, 2, 2, 2, 6, 2, 2]'
    [ "$(h5_values d.h5 /nodes/id | xargs)" = "a b c d e" ]
    [ "$(h5_values d.h5 /edges/train | xargs)" = "0 1 1 2" ]
    [ "$(h5_values d.h5 /labels | xargs)" = "1 0 -1 -1 -1" ]
    [ "$(h5_values d.h5 /features/data | xargs)" = "1 2 3 1 1 1" ]
}

@test "load: MATLAB files, MatrixMarket and text give the same dataset" {
    plain_dataset plain.h5
    for mat in dense sparse v73; do
        gae-load "$GRAPHS/$mat.mat" --output mat.h5
        cmp plain.h5 mat.h5
    done
    gae-load "$GRAPHS/adjacency.mtx" --first-id 0 --features "$GRAPHS/features_array.mtx" --labels "$GRAPHS/labels.txt" --output mtx.h5
    cmp plain.h5 mtx.h5
}

@test "load: Planetoid pickles give that graph too, with their public split" {
    plain_dataset plain.h5
    for input in ind.protocol0 ind.protocol2 ind.protocol5.graph; do
        gae-load "$GRAPHS/$input" --output planetoid.h5
        for part in /edges /features /labels; do h5diff plain.h5 planetoid.h5 "$part"; done
        [ "$(h5_values planetoid.h5 /public_split/train | wc -l)" = 9 ]
        diff <(h5_values planetoid.h5 /public_split/test) "$GRAPHS/ind.protocol2.test.index"
    done
}

@test "load: a pickle that names another global is refused, and nothing runs" {
    cp "$GRAPHS"/ind.protocol2.* .
    printf '\x80\x02cos\nmkdir\nU\x03ran\x85R.' >ind.protocol2.graph
    refuses "os.mkdir" gae-load ind.protocol2 --output d.h5
    [ ! -e ran ]
    [ ! -e d.h5 ]
}

@test "load: an edge list reads the same however it was saved" {
    gae-load "$GRAPHS/edges.txt" --output plain.h5
    tr ' ' , <"$GRAPHS/edges.txt" >body
    { echo 'From,To' && cat body; } >header.csv
    { printf '\xef\xbb\xbfone;other\r\n' && sed 's/,/;/;s/$/\r/' body; } >windows.csv
    { echo '# a comment' && tac body | sed 's/\(.*\),\(.*\)/\2\t\1/'; } | gzip >reversed.tsv.gz
    { echo 'weight,target,source' && sed 's/\(.*\),\(.*\)/0.5,"\1","\2"/' body; } >quoted.csv
    { echo 'My graph,' && echo && cat header.csv; } | iconv -t UTF-16 >titled.csv
    { head -n 9 body | gzip && head -c 99 /dev/zero && tail -n +10 body | gzip && head -c 9 /dev/zero; } >padded.gz
    for file in *.csv *.gz; do
        gae-load "$file" --output variant.h5
        cmp plain.h5 variant.h5
    done
}

@test "load: without ids, integer nodes index the feature rows and keep that order" {
    printf '3 1\n1 0\n' >edges.txt
    printf '0.5,0\n0,1.5\n2.5,0\n0,3.5\n4.5,0\n' >features.csv
    gae-load edges.txt --features features.csv --val 0 --test 0 --output d.h5
    [ "$(h5_values d.h5 /nodes/id | xargs)" = "0 1 2 3 4" ]
    [ "$(h5_values d.h5 /edges/train | xargs)" = "0 1 1 3" ]
    echo '7 0' >>edges.txt
    refuses "an edge names node 7" gae-load edges.txt --features features.csv --output e.h5
}

@test "load: ids stay text" {
    printf 'from,to\n007,7\n7,99999999999999999999\n' >edges.csv
    gae-load edges.csv --val 0 --test 0 --output d.h5
    [ "$(h5_values d.h5 /nodes/id | xargs)" = "007 7 99999999999999999999" ]
}

@test "load: text ids with more columns are an edge list, and doubtful readings are mentioned" {
    printf 'a,b,1\nb,c,1\nc,B,0\n' >edges.csv
    exits 0 gae-load edges.csv --val 0 --test 0 --output d.h5
    says "4 nodes" "weights, are not used" "'B' is also spelt"
    printf '1 2\n2 3\n' >edges.txt && printf '0.5\n1.5\n2.5\n3.5\n' >features.txt
    exits 0 gae-load edges.txt --features features.txt --val 0 --test 0 --output d.h5
    says "--first-id 1"
    head -n 3 features.txt >three.txt
    gae-load edges.txt --features three.txt --val 0 --test 0 --output d.h5
    [ "$(h5_values d.h5 /nodes/id | xargs)" = "1 2 3" ]
}

@test "load: the seed decides the split, and --val 0 --test 0 holds nothing out" {
    graph g
    gae-load g --output a.h5 --json >a.json
    gae-load g --output b.h5 --seed 1
    gae-load g --output c.h5 --val 0 --test 0 --json >c.json
    holds a.json '.edges == 500 and .val_edges > 10 and .test_edges > 30 and .synthetic'
    holds c.json '.train_edges == 500'
    exits 1 cmp a.h5 b.h5
    exits 2 gae-load g --output d.h5 --val 0.5 --test 0.5
}

@test "load: missing, empty, cut and corrupt inputs are named, and the old output stays" {
    plain_dataset d.h5
    cp d.h5 before.h5
    refuses "'nowhere.csv': No such file" gae-load nowhere.csv --output d.h5
    : >empty.csv
    refuses "'empty.csv' is empty" gae-load empty.csv --output d.h5
    printf '1,2\n2,3\n3' >cut.csv
    refuses "'cut.csv' line 3" gae-load cut.csv --output d.h5
    gzip <"$GRAPHS/edges.txt" >cut.gz
    truncate -s 100 cut.gz
    refuses "'cut.gz' is truncated" gae-load cut.gz --output d.h5
    head -n 30 "$GRAPHS/features_array.mtx" >cut.mtx
    refuses "'cut.mtx' is truncated" gae-load "$GRAPHS/edges.txt" --features cut.mtx --output d.h5
    sed '5s/^[^ ]*/NaN/' "$GRAPHS/features.txt" >nan.txt
    refuses "'nan.txt' line 5, column 1" gae-load "$GRAPHS/edges.txt" --features nan.txt --output d.h5
    head -c -20 "$GRAPHS/dense.mat" >cut.mat
    refuses "'cut.mat' is truncated" gae-load cut.mat --output d.h5
    cp "$GRAPHS/dense.mat" flipped.mat && flip flipped.mat 300
    refuses "'flipped.mat' is corrupt" gae-load flipped.mat --output d.h5
    cp "$GRAPHS"/ind.protocol2.* . && truncate -s 200 ind.protocol2.allx
    refuses "'ind.protocol2.allx'" gae-load ind.protocol2 --output d.h5
    rm ind.protocol2.allx
    refuses "'ind.protocol2.allx' is missing" gae-load ind.protocol2 --output d.h5
    printf '0,1\n1,2\n0,2\n' >triangle.csv
    refuses "too dense to split" gae-load triangle.csv --output d.h5
    printf '0,1,1\n1,0,0\n1,0,0\n0,0,1\n' >matrix.csv
    refuses "adjacency matrix" gae-load matrix.csv --output d.h5
    refuses "one of the inputs" gae-load triangle.csv --output triangle.csv
    cmp d.h5 before.h5
    [ -z "$(find . -name '.gae-tmp*')" ]
}

@test "synth: is seeded, exact and labelled synthetic" {
    graph a 1 && graph b 1 && graph c 2
    diff -r a b
    exits 1 cmp a/edges.csv c/edges.csv
    grep -q synthetic a/features.mtx
    [ "$(sort -u a/edges.csv | wc -l)" = 501 ]
    exits 2 gae-synth --nodes 4 --edges 7 --output d
    exits 2 gae-synth --family lattice --nodes 40 --edges 70 --output d
    gae-synth --family grid --nodes 120 --edges 150 --features 0 --output a
    gae-load a --output a.h5 --json >a.json
    holds a.json '.nodes == 120 and .edges == 150 and .feature_columns == 0 and .synthetic'
}

@test "every program has help, a version, and status 2 for wrong usage" {
    for program in gae-load gae-synth gae-build gae-train gae-resave gae-eval gae-rename gae-ckpt; do
        exits 0 "$program" --help
        says "Usage: $program" "Examples:"
        exits 0 "$program" --version
        exits 2 "$program"
        exits 2 "$program" --no-such-option
    done
    exits 2 gae-train --step 5
    says "did you mean --steps?"
}
