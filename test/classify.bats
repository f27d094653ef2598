#!/usr/bin/env bats
# gae-classify, gae-predict, make classify and make predict. interop/test_classifier.py holds them to TensorFlow and
# scikit-learn.
load helpers

# encoder: the graph g/, its dataset m.h5, and a model of it in enc/.
encoder() {
    graph g && prepared m g
    train m enc --steps 20 --threads 1
}

# relabel PROGRAM [LOAD_OPTION...]: labelled.h5, where awk turns each node's class ($2) into what it prints.
relabel() {
    awk -F, 'NR == 1 { srand(1); print "id,label"; next } '"$1" g/labels.csv >labels.csv
    gae-load g/edges.csv --features g/features.mtx --labels labels.csv --output labelled.h5 "${@:2}"
}

# classify DATASET OPTION...: saved/, scores.json and predicted.csv.
classify() {
    gae-classify --checkpoint enc --data "$1" --save saved --output scores.json --predictions predicted.csv --threads 1 "${@:2}"
}

@test "classify: make fits and saves a classifier, and predict repeats it without labels" {
    graph g
    gae pretrain DATA=g CONFIG=gae STEPS=20 THREADS=1
    exits 0 gae classify CKPT=runs/pretrain THREADS=1
    says "chosen: " "always the commonest" "features alone" "degree alone" runs/classify/final/model.ckpt
    holds runs/classify/metrics.json '.classifier | .accuracy > 0.8 and .baselines.majority.accuracy < 0.5 and
        (.confusion | flatten | add) == 120 and (.per_class | length) == 3'
    grep -q 'Confusion matrix' runs/classify/report.html
    [[ $(head -1 runs/classify/predictions.csv) == id,label,probability,p_*,p_*,p_* ]]
    [ "$(wc -l <runs/classify/predictions.csv)" = 121 ]

    before=$(snapshot runs/classify/final)
    exits 0 gae classify CKPT=runs/pretrain THREADS=1
    [[ $output != *"scoring: fit"* && $(snapshot runs/classify/final) == "$before" ]]

    mv runs/pretrain gone
    gae predict CKPT=runs/classify DATA=g/edges.csv FEATURES=g/features.mtx THREADS=1
    holds runs/predict/metrics.json '.classifier | has("accuracy") | not'
    diff <(sort runs/predict/predictions.csv) <(sort runs/classify/predictions.csv)
    exits 2 gae predict CKPT=gone DATA=g RUN=runs/none
    says "holds no classifier"
}

@test "classify: predict runs again for a classifier that has the same weights, but other names for its classes" {
    encoder
    for name in old new; do
        awk -F, -v name="$name" 'NR == 1 { print "id,label"; next } { print $1 "," name $2 }' g/labels.csv >labels.csv
        gae classify CKPT=enc DATA=m.h5 LABELS=labels.csv RUN="$name" THREADS=1 EVAL_FLAGS='--inputs embeddings'
        gae predict CKPT="$name" DATA=g/edges.csv FEATURES=g/features.mtx THREADS=1
        cmp "$name/predictions.csv" runs/predict/predictions.csv
    done
}

@test "classify: it takes the input that tells, where the embeddings do not" {
    encoder
    awk -F, 'NR > 1 { degree[$1]++; degree[$2]++ }
        END { print "id,label"; for (id in degree) print id "," (degree[id] > 7 ? "busy" : "quiet") }' g/edges.csv >labels.csv
    gae-load g/edges.csv --features g/features.mtx --labels labels.csv --output labelled.h5
    classify labelled.h5
    holds scores.json '.classifier | .accuracy > 0.93 and .baselines.features.accuracy < 0.75 and
        (.chosen.inputs | keys | any(test("structure|degree")))'
}

@test "classify: shuffled labels score at chance, also with steps on the labels" {
    encoder
    relabel '{ print $1 "," (rand() < 0.5 ? "a" : "b") }'
    for steps in 0 30; do
        classify labelled.h5 --steps $steps --learning-rate "$((steps > 0))e-1"
        holds scores.json '.classifier | .accuracy < 0.62 and .auc < 0.62'
    done
}

@test "classify: steps on the labels improve an untrained encoder, and the saved one is the tuned one" {
    gae-synth --nodes 400 --edges 1200 --features 60 --classes 4 --output g
    config narrow.json '.hidden = [16] | .latent = 2'
    prepared m g narrow.json
    train m enc --steps 0
    classify m.h5 --inputs embeddings --no-smoothing --folds 2
    mv scores.json frozen.json
    [ "$(tensors saved "$W0")" = "$(tensors enc "$W0")" ]
    classify m.h5 --inputs embeddings --no-smoothing --folds 2 --steps 60 --learning-rate 0.03
    holds scores.json '.classifier | .chosen.encoder_steps > 0 and .accuracy > $frozen[0].classifier.accuracy + 0.1' \
        --slurpfile frozen frozen.json
    [ "$(tensors saved "$W0")" != "$(tensors enc "$W0")" ]
}

@test "classify: a rare class gets a threshold or a weight" {
    encoder
    relabel 'NR == 2 { rare = $2 } { print $1 "," ($2 == rare && rand() < 0.4 ? "fraud" : "fine") }'
    classify labelled.h5
    holds scores.json '.classifier | .chosen.positive_class == "fraud" and .chosen.threshold <= 0.5 and .auc > 0.7'
    classify labelled.h5 --threshold 1
    holds scores.json '.classifier.per_class.fraud.recall == 0 and (.warnings | any(test("commonest class")))'
    classify labelled.h5 --threshold 0.05
    holds scores.json '.classifier.per_class.fraud.recall > 0.7'
    awk -F, 'NR == 1 { column = $4 == "p_fraud" ? 4 : 5 } NR > 1 && ($2 == "fraud") != ($column >= 0.05) { exit 1 }' predicted.csv
    classify labelled.h5 --class-weight balanced
    holds scores.json '.classifier | .per_class.fraud.recall > 0.7 and .chosen.class_weights.fraud > 2'
    refuses "no class 'frod'" classify labelled.h5 --class-weight frod=3
}

@test "classify: several labels are joined by bars, and numbers are a regression" {
    encoder
    relabel 'NR == 2 { twice = $2 } { print $1 "," $2 } $2 == twice { print $1 ",extra" }'
    classify labelled.h5
    holds scores.json '.classifier | .task == "multi" and .micro_f1 > 0.8 and .known_count.micro_f1 > 0.8'
    grep -qE '^[^,]*,([^,]*\|extra|extra\|[^,]*),' predicted.csv

    relabel '!($2 in level) { level[$2] = ++levels } { print $1 "," 100 * level[$2] + rand() }' --real-labels
    classify labelled.h5
    holds scores.json '.classifier | .task == "regression" and .r2 > 0.5 and .baselines.mean.r2 < 0.01'
    [ "$(head -1 predicted.csv)" = id,label ]
    awk -F, 'NR > 1 { sum += $2 } END { exit !(sum / 120 > 150 && sum / 120 < 250) }' predicted.csv
}

@test "classify: the graphs of a collection, and new ones without labels" {
    mkdir known new
    echo graph,label,shape >labels.csv
    for i in {1..24}; do
        awk -v n=$((6 + i % 5)) -v star=$((i % 2)) 'BEGIN { for (k = 1; k < n; k++) print (star ? 0 : k - 1), k }' >"known/g$i.txt"
        echo "g$i,$((i % 3)),$( ((i % 2)) && echo star || echo path)" >>labels.csv
    done
    awk 'BEGIN { for (k = 1; k < 9; k++) { print 0, k >"new/one.txt"; print k - 1, k >"new/two.txt" } }'
    gae classify CKPT=base DATA=known LABELS=labels.csv LOAD_FLAGS='--label-column shape' THREADS=1 EVAL_FLAGS='--folds 3 --inputs structure,degree'
    holds runs/classify/metrics.json '.classifier | .of == "graphs" and .scored == 24 and .accuracy == 1'
    gae predict CKPT=runs/classify DATA=new THREADS=1
    [ "$(cut -d, -f1,2 runs/predict/predictions.csv | xargs)" = "id,label one,star two,path" ]
    gae-predict --checkpoint runs/classify --output own.json
    holds own.json '.warnings | any(test("fitted on some of these graphs"))'
    gae-load new --labels <(printf 'graph,label,shape\none,0,star\ntwo,0,path\n') --like runs/classify --related --output new.h5
    gae-predict --checkpoint runs/classify --data new.h5 --output new.json
    holds new.json '.classifier.accuracy == 1 and (.warnings | any(test("fitted on")) | not)'
    gae predict CKPT=runs/classify DATA=new/one.txt THREADS=1 RUN=lone
    grep -q ^one,star, lone/predictions.csv
}

@test "classify: labels on one graph classify another, after pretraining on both" {
    mkdir both
    gae-synth --nodes 300 --edges 1200 --features 128 --classes 3 --seed 1 --output a
    gae-synth --nodes 240 --edges 700 --features 128 --classes 3 --seed 2 --output b
    for name in a b; do
        sed -E "1!s/[0-9]+/$name&/g" $name/edges.csv >both/$name.csv
        sed "1!s/^/$name/" $name/labels.csv >$name.csv
        grep -v % $name/features.mtx | awk -v name=$name 'NR > 1 { words[$1 - 1] = words[$1 - 1] " word" $2 }
            END { for (node in words) print name node "," words[node] }'
    done | sed '1i id,text' >features.csv
    given=(FEATURES=features.csv THREADS=1)
    gae pretrain DATA=both CONFIG=classify BUILD_FLAGS='--set latent=16' STEPS=20 "${given[@]}"
    gae classify CKPT=runs/pretrain DATA=both/a.csv LABELS=a.csv EVAL_FLAGS='--folds 2' "${given[@]}"
    gae predict CKPT=runs/classify DATA=both/b.csv LABELS=b.csv "${given[@]}"
    holds runs/predict/metrics.json '.classifier | .scored == 240 and .accuracy > 0.8'
    holds runs/predict/metrics.json '.warnings | any(test("fitted on")) | not'
    gae-predict --checkpoint runs/classify --output own.json
    holds own.json '.classifier.head == "chosen" and (.warnings | any(test("fitted on this graph")))'
}

@test "classify: what it refuses leaves nothing behind" {
    encoder
    gae-load g/edges.csv --features g/features.mtx --output bare.h5
    refuses "no node has a label" classify bare.h5
    relabel '{ print $1 ",same" }'
    refuses "the same label" classify labelled.h5
    refuses "--threshold needs two classes" classify m.h5 --threshold 0.3
    refuses "is not a number" classify labelled.h5 --task regression
    relabel '{ print $1 ",17000000" 10 + NR % 50 ".5" }' --real-labels
    refuses "single precision cannot tell apart" classify labelled.h5
    relabel '{ print $1 ",same" }'
    exits 2 classify m.h5 --inputs colour
    exits 1 gae-classify --checkpoint enc --data m.h5 --save enc
    [[ ! -e saved && ! -e scores.json && ! -e predicted.csv ]]

    classify m.h5 --inputs embeddings
    graph other 2 30 && gae-load other --output other.h5
    refuses "expects 24 feature columns" gae-predict --checkpoint saved --data other.h5 --predictions other.csv
    refuses "knows none of these labels" gae-predict --checkpoint saved --data labelled.h5 --predictions other.csv
    [ ! -e other.csv ]
}

@test "classify: predict repeats the scaling that the classifier was fitted with, and refuses another" {
    encoder
    for model in enc "$REFERENCE/small_gae_tf1"; do
        files=(g/edges.csv --features g/features.mtx)
        [[ $model == enc ]] || files=("$model/edges.txt" --features "$model/features.mtx")
        gae-load "${files[@]}" --output plain.h5
        gae-eval --checkpoint "$model" --data plain.h5 --embeddings z.csv
        awk -F, 'NR == 1 { print "id,label" } NR > 1 { print $1 "," ($2 > $3 ? "a" : "b") }' z.csv >labels.csv
        gae-load "${files[@]}" --labels labels.csv --standardize --output scaled.h5
        gae-classify --checkpoint "$model" --data scaled.h5 --save saved --inputs embeddings --folds 2 --predictions predicted.csv
        gae-load "${files[@]}" --like saved --related --output again.h5
        gae-predict --checkpoint saved --data again.h5 --predictions again.csv
        cmp predicted.csv again.csv
        refuses "only one of them has --standardize" gae-predict --checkpoint saved --data plain.h5
    done
    gae-load g --standardize --output scaled.h5
    classify scaled.h5 --folds 2
    graph other 2 && gae-load other --standardize --output other.h5
    refuses "other means and deviations" gae-predict --checkpoint saved --data other.h5
}

@test "classify: on a public split, the other nodes' labels change no prediction" {
    graph g
    mkdir -p ogb/raw ogb/split/public
    tail -n +2 g/edges.csv >ogb/raw/edge.csv
    echo 120 >ogb/raw/num-node-list.csv
    wc -l <ogb/raw/edge.csv >ogb/raw/num-edge-list.csv
    seq 0 59 >ogb/split/public/train.csv
    seq 60 69 >ogb/split/public/valid.csv
    seq 70 119 >ogb/split/public/test.csv
    for others in 0 1; do
        sort -n g/labels.csv | awk -F, -v others=$others '/^[0-9]/ { if (!$1) rare = $2; print ($1 < 60 ? $2 == rare : others) }' >ogb/raw/node-label.csv
        gae-load ogb --output public.h5
        gae-classify --checkpoint "$ROOT/data/base" --data public.h5 --save saved --class-weight balanced --threshold 0.3 \
            --predictions $others.csv --output scores.json
        holds scores.json '.classifier | .chosen.public_split and .scored == 50 and (.chosen.inputs | length > 0)'
    done
    cmp 0.csv 1.csv
}

@test "classify: the neighbours count alike, whatever form of the adjacency matrix the encoder takes" {
    graph g
    for form in symmetric plain; do
        config $form.json ".adjacency = \"$form\""
        prepared m g $form.json
        train m $form --steps 0
        gae-classify --checkpoint $form --data m.h5 --save saved --inputs neighbours --folds 2 --predictions $form.csv
    done
    paste -d, symmetric.csv plain.csv | awk -F, 'NR > 1 && ($2 != $8 || ($3 - $9) ^ 2 > 1e-8) { exit 1 }'
}

@test "classify: a graph is centred if its features have moved, and not if only its mix of classes has" {
    # town NAME SHARE_OF_RICH ADDED_AGE
    town() {
        mkdir "$1"
        awk -v town="$1" -v share="$2" -v older="$3" 'BEGIN {
            srand(100 * share + older)
            print "id,label" >(town "/labels.csv")
            print "id,income,age,height" >(town "/features.csv")
            for (i = 0; i < 400; i++) {
                rich = i < 400 * share
                print town i "," (rich ? "rich" : "poor") >(town "/labels.csv")
                print town i "," rich + rand() + rand() "," older + rand() "," rand() >(town "/features.csv")
                for (k = 1; k <= 2; k++) print town i "," town (i + k) % 400 >(town "/edges.csv")
            }
        }'
        gae-load "$1/edges.csv" --features "$1/features.csv" --labels "$1/labels.csv" --output "$1.h5" "${@:4}"
    }
    town known 0.5 0
    gae-build --config "$ROOT/configs/linear.json" --data known.h5 --output known.meta
    train known enc --steps 0
    classify known.h5 --folds 2
    town richer 0.9 0 --like saved && town older 0.5 1 --like saved
    gae-predict --checkpoint saved --data richer.h5 --output richer.json
    holds richer.json '.classifier | .head == "chosen" and .accuracy > 0.95'
    gae-predict --checkpoint saved --data older.h5 --output older.json
    holds older.json '.classifier | .head == "transfer" and .accuracy > 0.9'
    gae-predict --checkpoint saved --data older.h5 --as-fitted --output older.json
    holds older.json '.classifier.head == "chosen"'
}

@test "classify: new nodes without edges are left to their features, with a warning" {
    gae-synth --nodes 200 --edges 1500 --features 40 --classes 2 --output g
    grep -v % g/features.mtx | awk 'NR > 1 { has[$1 - 1, $2] = 1 }
        END { for (n = -1; n < 200; n++) { row = n < 0 ? "id" : n; for (k = 1; k <= 40; k++) row = row "," (n < 0 ? "w" k : has[n, k] + 0); print row } }' >known.csv
    { cat known.csv && sed '1d; s/^/new/' known.csv; } >all.csv
    gae-load g/edges.csv --features known.csv --labels g/labels.csv --output known.h5
    gae-load g/edges.csv --features all.csv --output all.h5
    for inputs in features neighbours,structure; do
        gae-classify --checkpoint base --data known.h5 --save saved --folds 2 --no-smoothing --inputs $inputs --output own.json
        gae-predict --checkpoint saved --data all.h5 --predictions $inputs.csv --output scores.json
    done
    holds own.json '.warnings == []'
    holds scores.json '.warnings | any(test("200 of the 400 nodes have a degree outside"))'
    diff <(grep ^new features.csv) <(grep ^new neighbours,structure.csv)
    [ "$(grep -v ^new features.csv)" != "$(grep -v ^new neighbours,structure.csv)" ]
}

# two_classes NAME SHARE: a graph in which a node's features and most of its neighbours tell whether it is a fraud.
two_classes() {
    awk -v name="$1" -v share="$2" 'BEGIN {
        srand(1); print "id,label" >name "-labels.csv"; print "id,p,q" >name "-features.csv"
        for (i = 0; i < 600; i++) {
            y[i] = rand() < share; member[y[i], size[y[i]]++] = i
            print name i "," (y[i] ? "fraud" : "ok") >name "-labels.csv"
            print name i "," y[i] + 3 * rand() "," y[i] + 3 * rand() >name "-features.csv"
        }
        for (i = 0; i < 1800; i++) {
            c = y[i % 600]
            print name i % 600 "," name (rand() < 0.6 ? member[c, int(size[c] * rand())] : int(600 * rand())) >name ".csv"
        }
    }'
    gae-load "$1.csv" --features "$1-features.csv" --labels "$1-labels.csv" --no-scaling --output "$1.h5"
}

@test "classify: another mix of classes is not blown up by smoothing" {
    two_classes a 0.3 && two_classes b 0.05
    gae-classify --checkpoint base --data a.h5 --save saved --folds 2 --inputs features,neighbours --output own.json
    holds own.json '.classifier.chosen.smoothing > 0.5'
    gae-predict --checkpoint saved --data b.h5 --predictions b.out.csv --output scores.json
    awk -F, -v frauds="$(grep -c fraud b-labels.csv)" '{ sum += $4 } END { exit !(sum > frauds / 2 && sum < 2 * frauds) }' b.out.csv
    holds scores.json '.classifier.per_class | .fraud.auc == .ok.auc'
}

@test "classify: a few examples give a ranking and a warning, and folds bias no score" {
    encoder
    relabel 'NR == 2 { rare = $2 } $2 != rare { print $1 ",fine" } $2 == rare && ++taken <= 2 { print $1 ",fraud" }'
    classify labelled.h5
    holds scores.json '.classifier.auc > 0.8 and .classifier.baselines.degree.auc == 0.5 and (.warnings[0] | test("only 2: too few"))'
    relabel '{ print $1 "," (NR == 2 ? "lone" : $2) }'
    classify labelled.h5
    holds scores.json '.classifier | .auc > 0.9 and (.per_class.lone | has("auc") | not)'
    relabel 'NR <= 31 { print $1 "," NR % 2 }'
    classify labelled.h5 --folds 10
    holds scores.json '.classifier.baselines.majority.accuracy == 0.5'
}

@test "classify: steps that gain nothing change no score" {
    encoder
    classify m.h5 && mv scores.json plain.json
    classify m.h5 --steps 5 --learning-rate 1e-9
    holds scores.json '(.classifier | del(.chosen.encoder_steps)) == $plain[0].classifier' --slurpfile plain plain.json
}

@test "classify: with several labels, a row of zeros or an empty list is an example, and can be predicted" {
    encoder
    awk -F, 'NR == 1 { print "id,a,b,both"; next } !($2 in n) { n[$2] = ++k }
        { print $1 "," (n[$2] == 1) "," (n[$2] == 2) "," (n[$2] < 3) }' g/labels.csv >wide.csv
    gae-load m.h5 --labels wide.csv --output first.h5
    gae-load first.h5 --output wide.h5
    classify wide.h5 --folds 2
    holds scores.json '.classifier | .scored == 120 and .accuracy > 0.75'
    [ "$(grep -c '^[^,]*,,' predicted.csv)" -gt $(($(grep -c ,0,0,0 wide.csv) / 2)) ]
    gae-predict --checkpoint saved --data wide.h5 --output wide.json
    sed '1s/.*/id,label/; s/,0,0,0/,[]/; s/,1,0,1/,a;both/; s/,0,1,1/,b;both/' wide.csv >lists.csv
    gae-load m.h5 --labels lists.csv --label-separator ';' --output lists.h5
    gae-predict --checkpoint saved --data lists.h5 --output lists.json
    cmp wide.json lists.json
    gae-load m.h5 --labels lists.csv --output unsplit.h5
    refuses "--label-separator ';'" gae-predict --checkpoint saved --data unsplit.h5
}

@test "classify: predict reads the labels from the column, and with the separator, that classify did" {
    encoder
    awk -F, 'NR == 1 { print "id,label,kind,tags"; next } { print $1 ",x" NR % 2 "," $2 "," $2 "|all" }' g/labels.csv >all.csv
    cut -d, -f1,3 all.csv >kind.csv
    for options in 'kind.csv' 'all.csv --label-column kind' 'all.csv --label-column tags --label-separator |'; do
        # shellcheck disable=SC2086
        gae-load m.h5 --real-labels --output taught.h5 --labels $options
        classify taught.h5 --folds 2 --inputs embeddings
        gae-load m.h5 --labels all.csv --like saved --related --output new.h5
        gae-predict --checkpoint saved --data new.h5 --output new.json
        holds new.json '.classifier.accuracy > 0.75'
    done
}

@test "classify: numbers as labels get a message, may be formatted, and are no classes to gae-eval" {
    encoder
    relabel '{ print $1 "," NR % 5 }'
    exits 0 classify labelled.h5 --folds 2 --inputs degree
    says "taking the 5 numbers" "--task regression"
    classify labelled.h5 --folds 2 --inputs degree --task regression
    refuses "are measurements" gae-eval --checkpoint saved --data labelled.h5 --predictions p.csv
    refuses "this is a regression" gae-predict --checkpoint saved --data labelled.h5 --threshold 0.3
    relabel '{ print $1 ",\"$1," 100 + NR ".50\"" }' --real-labels
    classify labelled.h5 --folds 2 --inputs degree
    holds scores.json '.classifier | .task == "regression" and .baselines.mean.mae > 25 and .baselines.mean.mae < 35'
    gae-eval --checkpoint enc --data labelled.h5 --output eval.json
    holds eval.json 'has("clustering") or has("node_classification") | not'
}

@test "classify: 1.0 is the class 1, and predict takes a threshold" {
    encoder
    relabel 'NR == 2 { rare = $2 } { print $1 "," ($2 == rare) ".0" }'
    classify labelled.h5 --folds 2 --inputs embeddings --class-weight 1=2
    sed -i 's/\.0$//' labels.csv && gae-load m.h5 --labels labels.csv --output whole.h5
    gae-predict --checkpoint saved --data whole.h5 --threshold 1e-20 --output whole.json
    holds whole.json '.classifier | .classes == ["0.0", "1.0"] and .auc > 0.9 and .chosen.threshold == 1e-20 and .per_class["0.0"].predicted == 0'
}

@test "classify: inputs that are spilled give the same predictions" {
    gae-synth --nodes 3500 --edges 10000 --features 40 --classes 3 --output g
    relabel 'NR % 20 == 0'
    for memory in 64M 4G; do
        gae-classify --checkpoint base --data labelled.h5 --save saved --folds 2 --memory $memory --predictions $memory.csv \
            --inputs embeddings,features,structure
    done
    cmp 64M.csv 4G.csv
    awk -F, 'NR == FNR { truth[$1] = $2; next } FNR > 3100 { rows++; right += $2 == truth[$1] } END { exit right <= 0.8 * rows }' \
        g/labels.csv 64M.csv
}

@test "predict: without labels, the scores and the report count each class's predictions" {
    gae-load "$ROOT/data/example/edges.csv" --labels "$ROOT/data/example/labels.csv" --output labelled.h5
    gae-load "$ROOT/data/example/edges.csv" --output bare.h5
    gae-classify --checkpoint base --data labelled.h5 --inputs degree --folds 2 --save classifier
    gae-predict --checkpoint classifier --data bare.h5 --predictions p.csv --output m.json --report r.html
    jq -r '.classifier | [.predicted, .classes] | transpose[] | select(.[0] > 0) | "\(.[0]) \(.[1])"' m.json | sort >counted
    tail -n +2 p.csv | cut -d, -f2 | sort | uniq -c | sed 's/^ *//' | sort | diff - counted
    read -r count class <counted
    grep -F "<th>$class</th><td>$count</td>" r.html
}
