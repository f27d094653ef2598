#!/usr/bin/env bats
# Graphs with two sides, direction and time. test/unit/test_kinds.c has the properties of their splits.
load helpers

DEFAULT=$ROOT/configs/default.json

# purchases HEADER: 60 users, each with some of 40 items of one taste of four. Both are numbered from 1.
purchases() {
    awk -v header="$1" 'BEGIN { if (header) print header
        for (user = 1; user <= 60; user++) for (item = 1; item <= 40; item++)
            if (user % 4 == item % 4 && (user * 7 + item * item * 3) % 11 < 8) print user "," item }'
}

# messages DAYS: an endless history, in which a few nodes are busy on each day.
messages() {
    awk -v days="$1" 'BEGIN { print "from,to,sent"
        for (day = 0; day < days; day++) for (i = 0; i < 25; i++) {
            seed = (seed * 1103 + 12345) % 65521
            printf "n%d,n%d,2024-%02d-%02dT%02d:00:00\n", (int(day / 2) * 7 + seed % 6) % 80, (int(day / 2) * 7 + int(seed / 6) % 24) % 80,
                1 + day / 28, 1 + day % 28, i % 24 } }'
}

# quick NAME INPUT [LOAD_OPTION...]: NAME.h5, NAME.meta and the run NAME, of the default config with a short training.
quick() {
    gae-load "$2" --output "$1.h5" "${@:3}" >/dev/null
    gae-build --config "$DEFAULT" --set pair_steps=200 --set latent=16 --data "$1.h5" --output "$1.meta"
    train "$1" "$1" --steps 20
}

# loads FILTER INPUT [OPTION...]: the loader's JSON; its messages are left in $output.
loads() {
    gae-load "${@:2}" --output d.h5 --json >load.json 2>messages
    output=$(cat messages)
    holds load.json "$1"
}

@test "kinds: a header, KONECT's first line or columns with no id in common give two sides, and the loader says so" {
    local sides='.bipartite and .first_side_nodes == 60 and .second_side_nodes == 40'
    for header in user_id,item_id userId,movieId 'Customer ID,SKU'; do
        purchases "$header" >e.csv && loads "$sides" e.csv && says "two sides" --no-bipartite
    done
    purchases '% bip unweighted' | tr , ' ' >out.shop && loads "$sides" out.shop && says "declares itself"
    purchases '' | sed 's/,/,i/' >apart.csv && loads "$sides" apart.csv && says "no id stands in both"
    loads '(.bipartite | not) and .nodes == 60' e.csv --no-bipartite
    purchases user_id,friend_id >e.csv && loads '(.bipartite | not) and .nodes == 60' e.csv
    [[ $output != *warning* ]]
    purchases '' >bare.csv && loads '.bipartite | not' bare.csv && says warning --bipartite
    loads "$sides" bare.csv --bipartite
    for file in out.konect_bipartite user_item.csv; do
        loads '[.first_side_nodes, .second_side_nodes, .edges] == [10, 15, 86]' "$ROOT/test/fixtures/tables/$file"
    done
}

@test "kinds: each side has its own features and rows, though their ids coincide" {
    purchases user,item >e.csv
    awk 'BEGIN { print "user,age"; for (i = 1; i <= 60; i++) print i "," 20 + i % 9 }' >users.csv
    awk 'BEGIN { print "item,colour"; for (i = 1; i <= 40; i++) print i "," (i % 2 ? "red" : "blue") }' >items.csv
    gae pretrain DATA=e.csv FEATURES=users.csv TARGET_FEATURES=items.csv RUN=run STEPS=5 \
        BUILD_FLAGS='--set pair_steps=50 --set latent=8'
    gae-eval --checkpoint run --data run/dataset.h5 --embeddings z.csv
    [ "$(grep -c '^7,' z.csv) $(grep -c '^[0-9]*,source,' z.csv) $(grep -c '^[0-9]*,target,' z.csv)" = "2 60 40" ]
    h5_values run/dataset.h5 /features/names >names
    grep -q age names && grep -q colour=red names
    holds run/metrics.json '.recommendation.test | .recall_at_20 > 0.9 and .baselines.popularity.recall_at_20 < 0.8'
    grep -q -i 'recall' run/report.html
    exits 1 grep side2: run/report.html run/checkpoints/projector_metadata.tsv z.csv
}

@test "kinds: a user's top items are items, and none that the user has, even through a weak record" {
    purchases user,item | awk '{ print $0 "," (NR == 1 ? "stars" : NR % 3 ? 5 : 1) }' >e.csv
    quick m e.csv --weight-column stars --min-weight 4
    for checkpoint in m base; do
        gae-eval --checkpoint $checkpoint --data m.h5 --node-links each.csv --top-links top.csv --top-k 3
        awk -F, 'NR == FNR { has[$1, $2]; next }
            FNR > 1 { rows++; wrong += ($1, $2) in has || $2 > 40; high += $1 > 40 } END { exit wrong || rows < 150 || !high }' \
            e.csv each.csv top.csv
    done
}

@test "kinds: --pairs goes from the first side to the second, and scores any two whose ids are distinct" {
    purchases user,item >e.csv && quick m e.csv
    printf '%s\n' 50,2 2,50 >pairs.csv
    exits 0 gae-eval --checkpoint m --data m.h5 --pairs pairs.csv --pair-scores s.csv && says "no score for 1 row"
    sed '1!s/,/,i/' e.csv >apart.csv && quick a apart.csv
    printf '%s\n' 1,i5 i5,1 1,5 i1,i5 >pairs.csv
    gae-eval --checkpoint a --data a.h5 --pairs pairs.csv --pair-scores s.csv
    awk -F, 'NR > 1 { score[NR] = $3; missing += $3 == "" } END { exit missing || NR != 5 || score[2] != score[3] }' s.csv
}

@test "kinds: a random graph with two sides and even degrees scores near a half" {
    awk 'BEGIN { print "user,item"
        for (round = 0; round < 10; round++) {
            for (i = 0; i < 400; i++) { seed = (seed * 16807 + 1) % 2147483647; j = int(seed / 7) % (i + 1); item[i] = item[j]; item[j] = i }
            for (i = 0; i < 400; i++) print i "," item[i] } }' >e.csv
    # A hidden edge would show in its ends' degrees, so the test's edges come from another round.
    quick m <(head -n 3201 e.csv) --test-edges <(tail -n 800 e.csv | grep -vxFf <(head -n 3201 e.csv))
    gae-eval --checkpoint m --data m.h5 --output m.json
    holds m.json '.link_prediction.test.auc - 0.5 | fabs < 0.06'
}

@test "kinds: an arc is told from its reverse, in the scores and in every output" {
    mkdir g
    # Each paper cites four earlier ones, and the earliest most often.
    awk 'BEGIN { print "source,target"
        for (paper = 5; paper < 300; paper++) for (i = 0; i < 4; i++) {
            seed = (seed * 16807 + 1) % 2147483647; print paper "," int(paper * (seed % 1000 / 1000) ^ 2) } }' >g/edges.csv
    quick m g/edges.csv --directed
    gae-eval --checkpoint m --data m.h5 --output m.json --embeddings z.csv --node-links each.csv --top-k 2
    holds m.json '.link_prediction.test.reversed.auc > 0.75'
    [ "$(head -n 1 z.csv | tr , '\n' | wc -l)" = 33 ]
    awk -F, 'NR == FNR { has[$1, $2]; next } FNR > 1 { wrong += ($1, $2) in has } END { exit wrong || FNR < 500 }' g/edges.csv each.csv
    awk -F, 'NR > 1 { has[$1, $2]; a[NR] = $1; b[NR] = $2 }
        END { for (i = 2; i < 60; i++) if (!((b[i], a[i]) in has)) print a[i] "," b[i] "\n" b[i] "," a[i] }' g/edges.csv >pairs.csv
    gae-eval --checkpoint m --data m.h5 --pairs pairs.csv --pair-scores s.csv
    awk -F, 'NR > 1 { wrong += $5 != (NR + 1) % 2 || $3 == last; last = $3 } END { exit wrong || NR < 20 }' s.csv
    gae-load g/edges.csv --output plain.h5
    refuses "directed" gae-eval --checkpoint m --data plain.h5
}

@test "kinds: times that are not used, or are taken for weights, get a warning" {
    messages 20 >e.csv
    loads '.timed | not' e.csv && says warning "--time-column" overstate
    loads '.timed | not' e.csv --time-column none
    [[ $output != *overstate* ]]
    awk 'BEGIN { for (i = 0; i < 200; i++) print i % 30, i * i % 37, 1082040961 + 977 * i }' >unix.txt
    loads '.timed | not' unix.txt --weighted && says warning --time-column
    sed -i '9s/2024.*/yesterday/' e.csv
    refuses "line 9" gae-load e.csv --time-column sent --output d.h5
}

@test "kinds: a column shows the order of day and month, or is refused; so are dates that sort wrongly, and another unit" {
    messages 20 | cut -dT -f1 >iso.csv
    loads .timed iso.csv --time-column sent && mv load.json iso.json
    for order in '\2/\3/\1' '\3/\2/\1'; do
        sed -E "s#(2024)-(..)-(..)#$order#" iso.csv >e.csv
        loads ".time_cuts == $(jq -c .time_cuts iso.json)" e.csv --time-column sent
    done
    head -n 250 e.csv >early.csv
    refuses "the day or the month" gae-load early.csv --time-column sent --output d.h5
    tr -d / <e.csv >digits.csv
    refuses "end in the year" gae-load digits.csv --time-column sent --output d.h5
    awk -F, -v OFS=, 'NR > 1 { $3 = 1700000000 + NR } 1' iso.csv >seconds.csv
    quick m seconds.csv --time-column sent
    sed '1!s/$/000/' seconds.csv >milliseconds.csv
    refuses "units seem to differ" gae-load milliseconds.csv --like m --output d.h5
}

@test "kinds: repeated records count as --repeats says" {
    printf '%s\n' source,target,weight a,b,2 b,a,3 a,b,0.5 b,c,4 >e.csv
    for rule in max:3,4 sum:5.5,4 count:3,1; do
        gae-load e.csv --weighted --repeats "${rule%:*}" --val 0 --test 0 --output d.h5
        [ "$(h5_values d.h5 /weights/train | paste -sd,)" = "${rule#*:}" ]
    done
}

@test "kinds: the latest links are held out, and fine-tuning tests only on what came after the checkpoint's data" {
    messages 60 >old.csv && messages 62 >grown.csv
    quick m old.csv --time-column sent --directed
    gae-eval --checkpoint m --data m.h5 --output m.json
    holds m.json '.link_prediction.test | .auc > 0.9 and (.baselines | has("recent_activity"))'
    gae-resave m saved
    loads '.time_cuts | .val_after < .test_after and .test_after < .last' old.csv --time-column sent --directed
    loads ".directed and .time_cuts.test_after == $(jq .time_cuts.last load.json)" grown.csv --like saved
    gae finetune CKPT=saved DATA=grown.csv RUN=next STEPS=3
    holds next/metrics.json '.link_prediction.test.edges == $load[0].test_edges' --slurpfile load load.json
}

@test "kinds: a file of only the next records has the checkpoint's nodes, though it repeats no pair" {
    awk 'BEGIN { print "user,item,time"
        for (i = 0; i < 1500; i++) { pair = i * 1237 % 3001; print pair % 60 "," int(pair / 60) "," 1000 + i } }' >all.csv
    head -n 1201 all.csv >old.csv && sed 2,1201d all.csv >week.csv
    quick m old.csv --time-column time
    loads '.timed and .bipartite' week.csv --like m
    awk -F, -v OFS=, 'NR > 1 { $3 += 9000 } 1' week.csv >other.csv
    loads '.timed | not' other.csv --like m && says unrelated
}

@test "kinds: each kind is exported, resumed to the byte and adapted from base" {
    for kind in --bipartite '--directed --times' '--bipartite --times'; do
        rm -rf g m parts tuned exported
        read -ra options <<<"$kind"
        [[ $kind == --bipartite* ]] && family=two-sided || family=attachment
        gae-synth --family "$family" --nodes 150 --edges 700 --features 0 --output g "${options[@]}"
        quick m g/edges.csv "${options[@]/--times/--time-column=time}"
        for steps in 7 20; do train m parts --steps $steps; done
        cmp m/model.ckpt-20.data* parts/model.ckpt-20.data*
        gae-export m exported
        gae-build --like base --data m.h5 --output tuned.meta
        gae-train --meta tuned.meta --data m.h5 --dir tuned --restore base --steps 2
        holds tuned/restore.json '.restored | any(startswith("pair_model"))'
    done
}

@test "kinds: graphs that each number their nodes from 0 are split independently" {
    mkdir many
    for graph in $(seq 150); do seq 12 | awk '{ print $1 - 1 "," $1 % 12 }' >"many/$graph.csv"; done
    loads '.val_edges > 65 and .val_edges < 115 and .test_edges > 145 and .test_edges < 215' many
    [ "$(h5_values d.h5 /edges/test | awk '{ print $1 % 12 }' | sort -u | wc -l)" = 12 ]
}

@test "kinds: MovieLens's files load as they are, and a named column of weights is remembered" {
    purchases '' | awk -F, '{ print $1 "::" $2 "::" 1 + NR % 5 "::" 1700000000 + NR * 7 % 500 }' >ratings.dat
    seq 40 | awk '{ print $1 "::\"Part" ($1 % 3 ? " " $1 : ": " $1 ", The") "::G" $1 % 3 ($1 % 2 ? "" : "|H" $1 % 5) }' >movies.dat
    loads '.first_side_nodes == 60 and .second_side_nodes == 40' ratings.dat --bipartite --time-column 4 --target-features movies.dat
    says "double colons" tags
    { echo user,movie,stars,spent && tr -s : , <ratings.dat; } >e.csv
    quick m e.csv --weight-column stars --min-weight 3
    loads '.weak_edges_dropped > 100' e.csv --like m
    printf '%s\n' movie 7 >some.csv
    gae-eval --checkpoint m --data m.h5 --nodes some.csv --similar near.csv
    [ "$(grep -c '^7,target,' near.csv)" = 10 ]
    printf '%s\n' target 7 >some.csv
    gae-eval --checkpoint m --data m.h5 --nodes some.csv --similar same.csv
    cmp near.csv same.csv
}

@test "kinds: a plain dataset keeps its version, and the others have the third" {
    purchases user,item >e.csv
    gae-load e.csv --no-bipartite --output plain.h5 && gae-load e.csv --output sides.h5
    h5dump -a format_version plain.h5 | grep -q '(0): 1$'
    h5dump -a format_version sides.h5 | grep -q '(0): 3$'
    gae-load sides.h5 --output again.h5
    must diff <(h5dump -g /edges sides.h5 | tail -n +2) <(h5dump -g /edges again.h5 | tail -n +2)
}

@test "kinds: --hide-held-out scores the test's pairs as the test does" {
    graph g && quick m g
    for set in test test_absent; do h5_values m.h5 /edges/$set | paste -d, - -; done >pairs.csv
    exits 0 gae-eval --checkpoint m --data m.h5 --pairs pairs.csv --pair-scores seen.csv && says warning --hide-held-out
    gae-eval --checkpoint m --data m.h5 --pairs pairs.csv --pair-scores s.csv --hide-held-out --output m.json
    holds m.json '($s | split("\n")[1:-1] | map(split(",")[2] | tonumber)) as $all | ($all | length / 2) as $half
        | ([$all[:$half][] as $edge | $all[$half:][] | select(. < $edge)] | length / $half / $half) - .link_prediction.test.auc
        | fabs < 1e-3' --rawfile s s.csv
}

@test "kinds: a table that has the graph's two columns the other way round is read by its headings" {
    purchases user_id,item_id >e.csv && quick m e.csv
    awk -F, 'NR == 1 { print "itemId,userId"; next } { print $2 "," $1 }' e.csv >swapped.csv
    for file in e swapped; do
        sed -n '1p;0~20p' $file.csv >some.$file.csv
        gae-eval --checkpoint m --data m.h5 --pairs some.$file.csv --pair-scores scores.$file.csv
        loads '.first_side_nodes == 60' $file.csv --like m
        loads '.edges == 438' e.csv --test-edges some.$file.csv
        h5_values d.h5 /edges/test >test.$file
    done
    cmp scores.{e,swapped}.csv
    cmp test.{e,swapped}
    loads '.edges == 438' m.h5 --test-edges some.swapped.csv
    tail -n +2 swapped.csv >bare.csv && tail -n +2 some.swapped.csv >some.csv
    loads '.edges == 438 and .first_side_nodes == 60' bare.csv --bipartite --source-column 2 --target-column 1 --test-edges some.csv
}

@test "kinds: features and labels that are headed as the other side's are refused" {
    purchases user_id,item_id >e.csv
    awk 'BEGIN { print "item_id,price"; for (i = 1; i <= 40; i++) print i "," i % 7 }' >items.csv
    awk 'BEGIN { print "item,label"; for (i = 1; i <= 40; i++) print i ",c" i % 4 }' >labels.csv
    refuses --target-features gae-load e.csv --features items.csv --output d.h5
    refuses --label-side gae-load e.csv --labels labels.csv --output d.h5
    loads '.unlabelled_nodes == 60' e.csv --target-features items.csv --labels labels.csv --label-side target
}

@test "kinds: a side may lack features, and a node whose features are the median has some" {
    purchases user,item | sed '1!s/,/,i/' >e.csv
    awk 'BEGIN { print "user,age,income"; for (i = 1; i <= 60; i++) print i "," 20 + i % 3 "," 5000 * (i % 3) }' >users.csv
    loads '.nodes_without_features == 40 and .unknown_nodes == 0' e.csv --features users.csv
    says scaled "describe the first side"
    [[ $output != *warning* ]]
}

@test "kinds: users and their friends are one set, even if no friend is listed as a user" {
    purchases user_id,friend_id | sed '1!s/,/,10/' >e.csv
    loads '.bipartite | not' e.csv && says --bipartite
    sed -i '1s/.*/source,target/' e.csv && loads .bipartite e.csv
}

@test "kinds: a classifier on base keeps the kind, and labels only the side that it learnt from" {
    purchases user,item >e.csv
    awk 'BEGIN { print "id,label"; for (i = 1; i <= 40; i++) print i ",c" i % 4 }' >labels.csv
    gae classify CKPT=base DATA=e.csv LABELS=labels.csv LOAD_FLAGS='--label-side target' RUN=fitted
    gae predict CKPT=fitted DATA=e.csv LABELS=labels.csv RUN=applied
    [ "$(cut -d, -f1-3 applied/predictions.csv | tail -n +2)" = "$(sed '1d;s/,/,target,/' labels.csv)" ]
    gae-load e.csv --labels labels.csv --output d.h5
    refuses "labels the targets" gae-predict --checkpoint fitted --data d.h5
    head -n 31 labels.csv >some.csv && gae-load e.csv --labels some.csv --label-side target --output d.h5
    gae-eval --checkpoint base --data d.h5 --predictions rest.csv
    [ "$(cut -d, -f1,2 rest.csv | tail -n +2)" = "$(seq -f %g,target 31 40)" ]
}

@test "kinds: gae-run feeds a directed model's export, and refuses a graph without direction" {
    graph g && quick m g --directed
    gae-export m exported
    gae-eval --checkpoint m --data m.h5 --embeddings ours.npy
    gae-run exported --data m.h5 --all-edges --output theirs.npy
    npy_close ours.npy theirs.npy
    gae-load g --output plain.h5
    refuses "directed graph" gae-run exported --data plain.h5
}
