#!/usr/bin/env bats
# Tables of features with categories, dates, text, gaps and unlike scales, and their repetition on a later table.
load helpers

whole() {
    gae-load edges.csv "$@" --val 0 --test 0 --output d.h5
}

listed() {
    h5_values d.h5 "$1" | paste -sd ' '
}

# row N: that node's features as NAME VALUE pairs, without the zeros.
row() {
    local bounds
    mapfile -t bounds < <(h5_values d.h5 /features/indptr)
    paste <(h5_values d.h5 /features/indices) <(h5_values d.h5 /features/data) | sed -n "$((bounds[$1] + 1)),${bounds[$1 + 1]}p" |
        awk 'NR == FNR { name[NR - 1] = $0; next } { printf "%s%s %.4g", (FNR > 1 ? ", " : ""), name[$1], $2 }' <(h5_values d.h5 /features/names) -
}

customers() {
    printf 'source,target\na,b\nb,c\nc,d\nd,e\n' >edges.csv
    cat >today.csv <<'END'
id,name,country,member,since,income
a,Ann,DE,yes,2020-01-01,"$1,000.00"
b,Bob,US,no,2020-01-02,$2000
c,Cy,,yes,2020-01-03,$3000
d,Di,DE,no,2020-01-04,NA
e,Ed,US,yes,2020-01-05,$90000
END
}

# The incomes have the median 3000 and quartiles 88000 apart; the days, 2 apart. A spread is that over 1.349.
@test "mixed columns: each type becomes named numbers, and the loader says how" {
    customers
    exits 0 whole --features today.csv
    says "left out, ids: 'name'" "category: 'country'" "yes-no: 'member'" "date: 'since'" "scaled number: 'income'" \
        "--no-scaling" "taken as missing (see --missing-value): 'NA'"
    [ "$(listed /features/names)" = "country=DE country=US country:missing member since income income:missing" ]
    [ "$(row 0)" = "country=DE 1, member 1, since -1.349, income -0.03066" ]
    [ "$(row 3)" = "country=DE 1, since 0.6745, income:missing 1" ]
    cp d.h5 first.h5
    gae-load first.h5 --output again.h5
    cmp first.h5 again.h5
    whole --features today.csv --no-scaling --column-type member=category --skip-feature-column since
    [ "$(row 3)" = "country=DE 1, member=no 1, income 3000, income:missing 1" ]
    exits 2 whole --features today.csv --column-type member=colour
}

@test "mixed columns: what is ambiguous or mistyped is refused with its place and its option" {
    customers
    printf 'id,age\na,31\nb,unknown\nc,45\nd,52\ne,19\n' >ages.csv
    refuses "'ages.csv' line 3, column 2: 'unknown'" whole --features ages.csv
    says "--missing-value unknown"
    whole --features ages.csv --missing-value unknown --no-scaling
    [ "$(row 1)" = "age 45, age:missing 1" ]
    printf 'id,day\na,01/02/1970\nb,01/03/1970\n' >days.csv
    refuses "the day or the month first" whole --features days.csv
    whole --features days.csv --column-type day=date-dmy --no-scaling
    [ "$(listed /features/data)" = "31 59" ]
    printf 'id\tsum\na\t1,234\nb\t2,500\n' >sums.tsv
    refuses "--decimal-mark" whole --features sums.tsv
    printf 'c\t1,234,567\n' >>sums.tsv
    whole --features sums.tsv --no-scaling
    [ "$(row 0)" = "sum 1234" ]
}

@test "mixed columns: text is TF-IDF, lists are vectors, and numbers of one scale stay as they are" {
    customers
    printf 'id,bio\na,red fox\nb,Red\nc,\n' >text.csv
    whole --features text.csv --column-type bio=text
    # As scikit-learn's TfidfVectorizer gives for the two texts.
    [ "$(h5_values d.h5 /features/data | sort | awk '{ printf "%.4f ", $1 }')" = "0.5797 0.8148 1.0000 1.0000 " ]
    printf 'id,job title,motto\na,chief cook,slow and steady wins\nb,chief clerk,never say never again\n' >prose.csv
    exits 0 whole --features prose.csv
    says "text: 'job title', 'motto'"
    printf 'id,z\na,"[0.5, 2]"\nb,"[3, 0]"\n' >lists.csv
    whole --features lists.csv
    [ "$(row 0)" = "z[0] 0.5, z[1] 2" ]
    printf 'id,grade,member\na,T,y\nb,F,n\nc,N,Y\n' >letters.csv
    whole --features letters.csv
    [ "$(listed /features/names)" = "grade=F grade=N grade=T member" ]
    printf 'id,x,y\na,0.5,2\nb,-1,3\nc,2,1\n' >plain.csv
    whole --features plain.csv
    [ "$(listed /features/data)" = "0.5 2 -1 3 2 1" ]
    h5dump -a /format_version d.h5 | grep -F '(0): 1'
}

@test "mixed columns: several files join by id" {
    customers
    printf 'id,x\na,1\nb,2\nc,3\nd,4\ne,5\n' >one.csv
    printf 'kind,node\nq,e\np,a\nq,b\np,f\n' >two.csv
    exits 0 whole --features one.csv --features two.csv
    says "6 nodes" "'two.csv' has no row for 2 of the 6 nodes"
    [ "$(row 0); $(row 4); $(row 5)" = "x 1, kind=p 1; x 5, kind=q 1; kind=p 1" ]
    refuses "both have a column 'x'" whole --features one.csv --features ./one.csv
    refuses "no file of features has a column for 'z'" whole --features one.csv --features two.csv --skip-feature-column z
}

@test "mixed columns: tomorrow's table is prepared as today's was" {
    customers
    prepared m edges.csv "$GAE_CONFIG" --features today.csv --val 0 --test 0
    train m run --steps 1
    printf 'INCOME,Country,id,since\n1000,DE,a,2020-01-01\n,FR,b,2020-01-09\n' >tomorrow.csv
    exits 0 whole --features tomorrow.csv --like run
    says "1 new category, such as 'FR'" "count as empty: 'member'"
    [ "$(row 0)" = "country=DE 1, since -1.349, income -0.03066" ]
    # 6 days are 4.047 spreads, and the part beyond 2 grows as ln(1 + 2.047).
    [ "$(row 1)" = "country=FR 1, since 3.114, income:missing 1" ]
    whole --features tomorrow.csv --column-type INCOME=number
    exits 0 gae-eval --checkpoint run --data d.h5
    says "is not scaled as it was for the model"
}

@test "mixed columns: a checkpoint of plain numbers keeps them plain, and a lacking indicator is zeros" {
    customers
    printf 'id,year,us,de,note\na,1990,1,0,p\nb,2000,0,1,q\nc,2010,1,0,p\n' >old.csv
    prepared m edges.csv "$GAE_CONFIG" --features old.csv --no-scaling --skip-feature-column note --val 0 --test 0
    train m run --steps 1
    whole --features old.csv --like run
    cmp m.h5 d.h5
    prepared s edges.csv "$GAE_CONFIG" --features old.csv --standardize --skip-feature-column note --val 0 --test 0
    train s standard --steps 1
    printf 'id,year,us,de\na,1995,1,0\nb,2005,1,0\n' >zeros.csv
    cut -d, -f1-3 zeros.csv >lacking.csv
    whole --features zeros.csv --like standard && mv d.h5 zeros.h5
    whole --features lacking.csv --like standard
    cmp zeros.h5 d.h5
}

@test "mixed columns: today's labels are no feature tomorrow" {
    customers
    printf 'id,kind,churn\na,p,0\nb,q,1\nc,p,1\n' >churn.csv
    prepared m edges.csv "$GAE_CONFIG" --features churn.csv --label-column churn --val 0 --test 0
    train m run --steps 1
    whole --features churn.csv --like run
    [ "$(listed /features/names)" = "kind=p kind=q" ]
    whole --features churn.csv --like run --label-column churn
    cmp m.h5 d.h5
}

@test "mixed columns: a long table gives the same dataset and account on one thread and on several" {
    seq 12000 | awk '{ print $1 "," $1 % 12000 + 1 }' >edges.csv
    awk 'BEGIN {
        print "id,sparse,flag,kind,size,late,rest,price"
        for (i = 1; i <= 12000; i++)
            print i "," (i % 1000 ? 0 : i) "," (i == 9000 ? "null" : i % 2) "," (i % 3 ? "p" : "q") "," i % 7 "," \
                (i < 11999 ? 1 : "yes") "," i % 5 "," (i == 2 ? "NA" : 3)
        print "Total,78000,6000,,,,,"
    }' >long.csv
    OMP_NUM_THREADS=1 whole --features long.csv --json >one.json 2>one.txt && mv d.h5 one.h5
    whole --features long.csv --json >several.json 2>several.txt
    cmp one.h5 d.h5
    cmp one.json several.json
    cmp one.txt several.txt
    whole --features long.csv --no-scaling
    [ "$(row 1)" = "kind=p 1, size 2, late 1, rest 2, price 3, price:missing 1" ]
    [ "$(row 8999)" = "sparse 9000, flag:missing 1, kind=q 1, size 5, late 1, price 3" ]
    [ "$(row 11999)" = "sparse 1.2e+04, kind=q 1, size 2, late 1, price 3" ]
}

@test "mixed columns: a long table of tags gives every node its own, on any number of threads" {
    seq 12000 | awk '{ print $1 "," $1 % 12000 + 1 }' >edges.csv
    seq 12000 | awk 'BEGIN { print "id,genres" } { print $1 ",a" $1 % 2 "|b" $1 % 3 "|c" $1 % 5 }' >long.csv
    OMP_NUM_THREADS=1 whole --features long.csv && mv d.h5 one.h5
    OMP_NUM_THREADS=2 whole --features long.csv --json >counts.json
    holds counts.json '.feature_nonzeros == 36000'
    cmp one.h5 d.h5
    [ "$(row 11998)" = "genres=a1 1, genres=b2 1, genres=c4 1" ]
}

@test "mixed columns: pandas' lengths of time, months and lists of tags" {
    printf 'source,target\na,b\nb,c\n' >edges.csv
    cat >types.csv <<'END'
id,tenure,month,day,tags
a,3 days 12:00:00,1970-02,19700103,"['vip', 'eu', 'vip']"
b,-1 days +18:00:00,1971-01,19700201,[]
c,1 days,1970-03,19700102,"[""it's, b2b""]"
END
    whole --features types.csv --column-type day=date --no-scaling
    [ "$(row 0)" = "tenure 3.5, month 31, day 2, tags=eu 1, tags=vip 1" ]
    [ "$(row 1)" = "tenure -0.25, month 365, day 31" ]
    [ "$(row 2)" = "tenure 1, month 59, day 1, tags=it's, b2b 1" ]
}

@test "mixed columns: a later table whose column changed its meaning gets a warning" {
    seq 24 | awk '{ print "n" $1 ",n" $1 % 24 + 1 }' >edges.csv
    # table INCOME_FACTOR PLAN ZIP STORE_SUFFIX DATE_FORMAT
    table() {
        seq 24 | awk -v f="$1" -v plan="$2" -v zip="$3" -v suffix="$4" -v date="$5" 'BEGIN { print "id;income;plan;zip;store_id;since" }
            { printf "n%d;%s;%s%d;%s;%d%s;" date "\n", $1, f ? f * (3000 + 50 * $1) : "", plan, $1 % 2, $1 % 4 ? 80331 : zip, $1 % 3 + 10, suffix, $1 }'
    }
    table 1 free 01067 '' %d/05/2020 >old.csv
    gae pretrain DATA=edges.csv FEATURES=old.csv STEPS=1 RUN=old
    later() {
        table "$@" >new.csv
        gae-load edges.csv --features new.csv --like old --related --output d.h5
    }
    exits 0 later 1 free 01067 ,0 %d/05/2020
    [[ $output != *warning* && $output != *"new categor"* ]]
    exits 0 later 100 gratis 1067 '' %d/05/2020
    says "'income' lies far from what the checkpoint had" "'plan', 24 of 24 cells are new" "'1067' is a known one"
    exits 0 later 0 Free 01067 '' %d/05/2020
    says "'income' has only gaps" "'Free1' is a known one"
    refuses "--column-type since=date-mdy" later 1 free 01067 '' 05/%d/2020
    gae-load edges.csv --features new.csv --like old --related --column-type since=date-mdy --output d.h5
}

@test "mixed columns: a folder's wide table with a second id describes the nodes" {
    mkdir export
    printf 'sender,receiver\na,b\nb,c\n' >export/transactions.csv
    printf 'customer_id,store_id,p,q,r,s\na,x,1,2,3,4\nb,y,2,3,4,1\nc,x,3,4,1,2\n' >export/customers.csv
    gae-load export --val 0 --test 0 --output d.h5
    [ "$(listed /features/names)" = "store_id=x store_id=y p q r s" ]
    cp export/customers.csv export/stores.csv
    refuses "give the others with --features" gae-load export --output d.h5
}
