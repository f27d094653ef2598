#!/usr/bin/env bats
# Which column of a table plays which role. unit/test_tables.c has the property test.
load helpers

TABLES=$ROOT/test/fixtures/tables

# counted NODES EDGES FEATURE_COLUMNS ARGUMENT...: with paths from the fixtures' folder. Leaves d.h5 and counts.json.
counted() {
    (cd "$TABLES" && gae-load "${@:4}" --val 0 --test 0 --output "$SCRATCH/d.h5" --json) >counts.json
    holds counts.json "[.nodes, .edges, .feature_columns] == [$1, $2, $3]"
}

whole() {
    gae-load "$@" --val 0 --test 0 --output d.h5
}

listed() {
    h5_values d.h5 "$1" | paste -sd ' '
}

@test "tables: the ids are the column that names the nodes, not the row numbers" {
    counted 40 120 3 edges_numbered.csv --features pandas_index_features.csv --labels pandas_index_labels.csv
    holds counts.json '.tables[] | select(.content == "features") | .dialect == "commas" and .header and
        [.columns[].role] == ["left out, row numbers", "ids", "number", "number", "number"]'
    row=$(h5_values d.h5 /nodes/id | grep -nx 1 | cut -d: -f1)
    [ "$(h5_values d.h5 /features/data | paste - - - | sed -n "${row}p" | xargs)" = "0.58 0.299 0.672" ]
    [ "$(h5_values d.h5 /labels | sed -n "${row}p")" = 1 ]
    for file in pandas_index_gene.csv r_write_table.txt index_column.csv unnamed_column.csv neo4j_nodes.csv; do
        counted 40 120 3 edges_named.csv --features "$file"
    done
    holds counts.json '.classes == 3'
    exits 0 whole "$TABLES/edges_numbered.csv" --features "$TABLES/rank_column.csv"
    says "the ids come from column 1, 'rank'" "--feature-id-column none"
    sed '1s/userId/number/' "$TABLES/pandas_index_features.csv" >either.csv
    refuses "could hold the ids" whole "$TABLES/edges_numbered.csv" --features either.csv
    says "--feature-id-column 2"
}

@test "tables: the ends of edges are found in what other programs export" {
    for file in pandas_default_header.csv out.konect_weighted cytoscape.sif triples.tsv neo4j_edges.csv \
        string_detailed.txt string_export.tsv psql.txt; do
        counted 40 120 0 "$file"
    done
    counted 40 120 4 gephi_edges.csv --features gephi_nodes.csv
    counted 40 120 3 float_ids.csv --features features_numbered.csv
    counted 30 70 0 count_line.txt
    counted 30 70 0 ragged.adjlist
    counted 30 60 0 even.adjlist
    counted 30 70 8 long_features/edges.txt --features long_features/long.nodefeat
    cp "$TABLES/even.adjlist" even.txt
    refuses "--format adjlist" whole even.txt
    printf 'start,end,source,target\n1,2,a,b\n3,4,b,c\n' >times.csv
    printf '| from | to |\n|---|---|\n| a | b |\n| b | c |\n' >markdown.txt
    printf 'source,target,weight\na,b,1\nb,c,2\nTotal,,3\n' >total.csv
    for file in times.csv markdown.txt total.csv; do
        whole "$file"
        [ "$(listed /nodes/id)" = "a b c" ]
    done
    printf 'target,weight\na,1\nb,2\n' >half.csv
    refuses "none for the other end" whole half.csv
    printf 'a b 1700000000\nb c 1700000500\n' >times.txt
    exits 0 whole times.txt --weighted
    says "look like times"
}

@test "tables: no row is dropped in silence" {
    for row in '# of posts,b' '% change,b'; do
        printf 'source,target\na,b\n%s\nb,c\n' "$row" >edges.csv
        refuses "line 3 starts like a comment" whole edges.csv
        exits 0 whole edges.csv --comments no
        says "4 nodes"
        exits 0 whole edges.csv --comments yes
        says "3 nodes" "1 other line passed over"
    done
    printf 'source,target\na,b\n(2 rows),b\n(2 rows)\n' >edges.csv
    exits 0 whole edges.csv
    says "3 nodes" "1 other line passed over"
    printf 'source,target\na,b\nb,c\n' >edges.csv
    printf 'id,x\na,1\nb,2\nc,4\nTotal,7\n' >features.csv
    exits 0 whole edges.csv --features features.csv
    says "3 nodes" "sums up the others"
    refuses "line 3, column 1: '#N/A'" gae-run "$TF/graph_mul_add/model_ex1" --feed "v1=@$TABLES/feed_with_errors.csv" --fetch v1
}

@test "tables: the labels are the best-named column, never a feature, and never real numbers" {
    printf 'source,target\na,b\nb,c\nc,d\nd,e\ne,f\n' >edges.csv
    printf 'id,t,T,x,y,label\na,p,u,1,0,red\nb,q,v,2,1,blue\n' >labels.csv
    whole edges.csv --labels labels.csv
    [ "$(listed /classes/names)" = "blue red" ]
    whole edges.csv --labels labels.csv --label-column T
    [ "$(listed /classes/names)" = "u v" ]
    printf 'id,element\na,None\nb,\\N\nc,-\nd,Na\ne,K\n' >gaps.csv
    exits 0 whole edges.csv --labels gaps.csv
    says "taken as missing (see --missing-value): 'None', '\\N', '-'"
    [ "$(listed /classes/names)" = "K Na" ]
    whole edges.csv --labels gaps.csv --missing-value '\N' --missing-value -
    [ "$(listed /classes/names)" = "K Na None" ]
    printf 'id,is_fraud,x\na,0,1\nb,1,2\nc,0,3\n' >features.csv
    cut -d, -f1,2 features.csv >fraud.csv
    whole edges.csv --features features.csv --labels fraud.csv
    [ "$(listed /features/names)" = x ]
    printf 'id,price\na,1.5\nb,2.25\nc,3.1\nd,7\ne,0.2\nf,9.9\n' >prices.csv
    refuses "real numbers" whole edges.csv --labels prices.csv
}

@test "tables: ids match across files in another Unicode form, and our own tables read back" {
    printf 'source,target\nZoe\xcc\x88,b\nb,c\n' >edges.csv
    printf 'id,x\nZo\xc3\xab,1\nb,2\nc,3\n' >features.csv
    printf 'id,label\nZoe\xcc\x88,p\nb,q\nc,q\n' >labels.csv
    whole edges.csv --features features.csv --labels labels.csv --json >counts.json
    holds counts.json '[.nodes, .nodes_without_features, .unlabelled_nodes] == [3, 0, 0]'
    mkdir graphs && cp edges.csv graphs/$'Noe\xcc\x88l.csv' && cp edges.csv graphs/Max.csv
    printf 'subject,label\nNo\xc3\xabl,p\nMax,q\n' >subjects.csv
    whole graphs --labels subjects.csv
    [ "$(listed /graphs/label)" = "1 0" ]
    prepared m "$TABLES/marked_ids.csv" "$GAE_CONFIG" --val 0 --test 0
    train m run --steps 1
    gae-eval --checkpoint run --data m.h5 --embeddings z.csv
    whole "$TABLES/marked_ids.csv" --features z.csv
    h5diff m.h5 d.h5 /nodes/id
}

# ring HEADER ROW: edges.csv with 30 nodes and 60 edges. ROW is an awk expression of the ends, a and b, and the count i.
ring() {
    awk -v header="$1" 'BEGIN { OFS = ","; if (header) print header
        for (i = 0; i < 60; i++) { a = "n" i % 30; b = "n" (i + 1 + int(i / 30)) % 30; print '"$2"' } }' >edges.csv
}

@test "tables: a heading that only looks like an end, or like a measure, does not mislead" {
    local day='"2020-01-" 1 + i % 28'
    for case in 'v,w,length:a, b, 1 + i % 9' 'u,v,from_port,to_port:a, b, i % 7, i % 5' "who,whom,from,to:a, b, $day, $day" \
        'gene1,gene2,start,end:a, b, i, i + 9' 'shop,buyer,from_coin,to_coin:a, b, "EUR", "USD"' "when,who,whom:$day, a, b" \
        ':0.5 + i, a, b' ':a, 0.5 + i, b' 'node,neighbor:a, b' 'x,y:a, b' 'id,id:a, b' 'rating,user,item:i % 5, a, b' \
        '0,1,2:substr(a, 2), substr(b, 2), i + 0.5' '0,1,2:substr(a, 2) + 5, substr(b, 2) + 5, "knows"'; do
        ring "${case%%:*}" "${case#*:}"
        counted 30 60 0 "$PWD/edges.csv" --no-bipartite
    done
    ring who,whom,via 'a, "n" 1 + i % 19, b'
    exits 0 whole edges.csv
    says "source: 'who'; target: 'whom'"
    ring user,item,via 'a, "item" i % 5, b'
    exits 0 whole edges.csv
    says "source: 'user'; target: 'item'"
    ring 0,1 '29 - substr(a, 2), 29 - substr(b, 2)'
    exits 0 whole edges.csv
    says "taking the first row, '0' and '1', as an edge"
    ring order_id,buyer_id,seller_id '"o" i, a, b'
    refuses "or columns 2 and 3, which share their values" whole edges.csv
    counted 30 60 0 "$PWD/edges.csv" --source-column 2 --target-column 3
    printf 'good time 5\ngood day 3\nday time 2\n' >words.txt
    whole words.txt
    [ "$(listed /nodes/id)" = "day good time" ]
    printf 'source,target,weight\na,b,1\nsource,target,score\nb,c,2\n' >joined.csv
    whole joined.csv
    [ "$(listed /nodes/id)" = "a b c" ]
}

@test "tables: a column that refers to other nodes is not the ids, and an empty row shifts no features" {
    ring source,target 'a, b'
    awk 'BEGIN { print "person,manager_id"; for (i = 0; i < 30; i++) print "n" i ",n" i % 20 }' >staff.csv
    counted 30 60 20 "$PWD/edges.csv" --features "$PWD/staff.csv"
    printf '1,2\n2,3\n' >numbered.csv
    printf 'x,y\n0.5,10\n,\n0.25,30\n0.75,40\n0.1,20\n' >gap.csv
    refuses "'gap.csv' line 3 is empty" whole numbered.csv --features gap.csv
    head -n 5 gap.csv >spacer.csv
    whole numbered.csv --features spacer.csv --no-scaling
    [ "$(listed /features/data)" = "0.5 10 0.25 30 0.75 40" ]
}

@test "tables: the long form of features may have an index, another order and a total" {
    ring source,target 'a, b'
    awk 'BEGIN { print "id,word,count"; for (i = 0; i < 60; i++) print "n" int(i / 2) ",w" i % 7 "," 1 + i % 3 }' >long.csv
    counted 30 60 7 "$PWD/edges.csv" --features "$PWD/long.csv" && mv d.h5 plain.h5
    { awk -F, '{ print (NR > 1 ? NR - 2 : "") "," $3 "," $2 "," $1 }' long.csv && echo Total,120,,; } >turned.csv
    whole edges.csv --features turned.csv
    cmp d.h5 plain.h5
    for row in n0,w0 n1,w0 n1,w2 n2,w1 n3,w2; do
        { cat long.csv && printf '%s,1\n' "$row" "$row"; } >twice.csv
        refuses "has a second row for '${row#*,}'" whole edges.csv --features twice.csv
    done
}

@test "tables: row numbers do not become the ids because the real ids repeat" {
    ring source,target 'substr(a, 2), substr(b, 2)'
    for rows in 31 60; do
        awk -v rows=$rows 'BEGIN { print ",cust_no,label"; for (i = 0; i < rows; i++) print i "," i * 7 % 30 "," i % 4 }' >nodes.csv
        refuses "--feature-id-column 2" whole edges.csv --features nodes.csv
        refuses "--label-id-column 2" whole edges.csv --labels nodes.csv
    done
    awk 'BEGIN { print ",uid,label"; for (i = 0; i < 28; i++) print i "," 10 + i % 12 "," i % 5 }' >some.csv
    refuses "--label-id-column 2" whole edges.csv --labels some.csv
    awk 'BEGIN { print ",age,label"; for (i = 0; i < 30; i++) print i "," i % 20 "," i % 2 }' >indexed.csv
    whole edges.csv --labels indexed.csv --json >counts.json
    holds counts.json '[.tables[1].columns[].role] == ["ids", "not used", "labels"]'
}

@test "tables: numbers under a heading that could be an id's do not displace the ids, or the rows' order" {
    ring source,target 'substr(a, 2), substr(b, 2)'
    awk 'BEGIN { print "cust_no,team_id"; for (i = 0; i < 24; i++) print i * 7 % 30 "," i % 16 }' >some.csv
    exits 0 whole edges.csv --features some.csv
    says "ids: 'cust_no'; category: 'team_id'"
    awk 'BEGIN { print "user,graph,node"; for (i = 0; i < 30; i++) print i % 2 "," i % 4 "," i % 3 }' >words.csv
    counted 30 60 3 "$PWD/edges.csv" --features "$PWD/words.csv"
    awk 'BEGIN { print ",user_id,spend"; for (i = 0; i < 90; i++) print i "," i % 25 "," i + 0.5 }' >orders.csv
    refuses "--feature-id-column" whole edges.csv --features orders.csv
}

# A ring of 30 nodes numbered from 1, and a table in which a counter stands before their shuffled ids.
numbered_ring() {
    seq 30 | awk 'BEGIN { print "sender,receiver" } { print $1 "," $1 % 30 + 1 }' >ring.csv
    seq 30 | awk -v head="$1" 'BEGIN { print head ",x,kind" } { id = $1 * 7 % 30 + 1; print $1 "," id "," id / 8 "," id % 2 }' >nodes.csv
}

# has_roles CONTENT ROLES ARGUMENT...: the first columns' roles in that table, joined by bars.
has_roles() {
    whole "${@:3}" --json >counts.json
    holds counts.json ".tables[] | select(.content == \"$1\") | [.columns[].role] | join(\"|\") | startswith(\"$2\")"
}

@test "tables: between a counter and the ids, the edges' heading decides, or the user" {
    for head in No,Kundennummer id,customer_id; do
        numbered_ring "$head"
        refuses "could hold the ids" whole ring.csv --features nodes.csv
        sed "1s/sender/${head#*,}/" ring.csv >headed.csv
        has_roles features 'left out, row numbers|ids' headed.csv --features nodes.csv
    done
    numbered_ring id,rank
    exits 0 whole ring.csv --features nodes.csv
    says "ids: 'id'" "column 2, 'rank', names the nodes too"
}

@test "tables: a checkpoint remembers the columns that were named" {
    numbered_ring No,Kundennummer
    awk -F, '{ print (NR > 1 ? NR * 11 % 30 + 1 : "shop") "," (NR > 1 ? $0 : "a,b") }' ring.csv >wide.csv
    gae pretrain DATA=wide.csv FEATURES=nodes.csv STEPS=1 RUN=old \
        LOAD_FLAGS='--feature-id-column 2 --label-column kind --source-column a --target-column b'
    gae finetune CKPT=old DATA=wide.csv FEATURES=nodes.csv STEPS=1 RUN=new
    cmp old/dataset.h5 new/dataset.h5
    has_roles labels 'not used|ids|not used|labels' wide.csv --like new --features nodes.csv --labels nodes.csv \
        --label-id-column 2
    has_roles edges 'not used|source|target' wide.csv --like new --features nodes.csv
    sed '2,$s/[01]$//' nodes.csv >unlabelled.csv
    has_roles features 'left out, row numbers|ids|number|labels' wide.csv --like new --features unlabelled.csv
}

@test "tables: a pair's number or label is no end" {
    numbered_ring No,id
    for head in pair_id label step; do
        awk -v head=$head 'NR == 1 { print head ",paper,cited"; next } { print (head == "label" ? NR % 2 : NR - 1) "," $0 }' \
            <(head -1 ring.csv && tail -n +2 ring.csv | sort -t, -k2) >$head.csv
    done
    has_roles edges 'not used|source|target' pair_id.csv
    has_roles edges 'not used|source|target' label.csv
    exits 0 whole label.csv
    says "--weight-column 1 --min-weight 1"
    whole ring.csv
    for head in pair_id label; do
        gae-eval --checkpoint "$ROOT/data/base" --data d.h5 --pairs $head.csv --pair-scores scores.csv
        diff <(tail -n +2 $head.csv | cut -d, -f2,3) <(tail -n +2 scores.csv | cut -d, -f1,2)
    done
    exits 0 gae-eval --checkpoint "$ROOT/data/base" --data d.h5 --pairs step.csv --pair-scores scores.csv
    says "column 1 is taken as one end of each edge, but may only describe it"
    printf '0,1\n20,9\n' >counted.csv
    exits 0 gae-eval --checkpoint "$ROOT/data/base" --data d.h5 --pairs counted.csv --pair-scores scores.csv
    says "if it is a header, give --pairs-header yes"
}

@test "tables: pandas' header of several rows is one header" {
    printf ',,amount,amount\n,,sum,count\nsender,receiver,,\na,b,5.5,1\nb,c,2.5,2\n' >indexed.csv
    printf 'sender,receiver,amount,amount\n,,sum,count\na,b,5.5,1\nb,c,2.5,2\n' >reset.csv
    printf ',amount,amount\nyear,2019,2020\nsender,,\na,1,2\nb,3,4\nc,5,6\n' >pivot.csv
    for file in indexed.csv reset.csv; do
        whole $file --weighted --weight-column amount_sum --features pivot.csv
        [ "$(listed /nodes/id) $(listed /features/names)" = "a b c amount_2019 amount_2020" ]
    done
    printf ',x,y\na,1,2\nb,,\nc,5,6\n' >gaps.csv
    whole reset.csv --features gaps.csv
    [ "$(listed /features/names)" = "x x:missing y y:missing" ]
}
