# shellcheck shell=bash
# SEEDS: the same goal once for each seed, in RUN/seed-N.

MOST_SEEDS=1000

# Fills SEED_LIST from numbers and ranges, such as "0-4,10".
list_seeds() {
    local words word first last
    SEED_LIST=()
    read -ra words <<<"${GAE_ARG_SEEDS//,/ }"
    for word in "${words[@]:-}"; do
        [[ $word =~ ^([0-9]{1,18})(-([0-9]{1,18}))?$ ]] || fail "SEEDS is '$GAE_ARG_SEEDS'" "give numbers and ranges: SEEDS=0-4,10"
        first=$((10#${BASH_REMATCH[1]})) last=$((10#${BASH_REMATCH[3]:-${BASH_REMATCH[1]}}))
        ((first <= last && last - first + ${#SEED_LIST[@]} < MOST_SEEDS)) ||
            fail "SEEDS is '$GAE_ARG_SEEDS'" "give rising ranges, and at most $MOST_SEEDS seeds"
        for (( ; first <= last; first++)); do [[ " ${SEED_LIST[*]} " == *" $first "* ]] || SEED_LIST+=("$first"); done
    done
    ! is_given SEED || fail "both SEED and SEEDS are given" "leave one out"
    [[ $GOAL != demo-* ]] || fail "the demo takes no SEEDS" "use '$LAUNCHER pretrain' or '$LAUNCHER finetune'"
}

# In the job of one seed, whose place in SEEDS is GAE_SEED_INDEX: turn the variables into those of a single run.
take_own_seed() {
    local seed
    [[ -n ${GAE_SEED_INDEX-} ]] && is_given SEEDS || return 0
    seed=${SEED_LIST[GAE_SEED_INDEX]}
    find_run
    GAE_ARG_RUN=$RUN/seed-$seed GAE_ARG_SEEDS=''
    user_path "${GAE_ARG_CKPT-}"
    [[ -z $REPLY || ! -d $REPLY/seed-$seed ]] || GAE_ARG_CKPT=$REPLY/seed-$seed
    # A stage that is called alone has the seed on record, and would take one that is given for a new input.
    if is_whole_pipeline || [[ ! -f $GAE_ARG_RUN/settings ]]; then export GAE_ARG_SEED=$seed; fi
    unset GAE_SEED_INDEX
}

# run_each_seed STAGE...
run_each_seed() {
    local index
    for index in "${!SEED_LIST[@]}"; do
        stop_if_asked
        tell "== Seed ${SEED_LIST[index]}"
        GAE_SEED_INDEX=$index "${TIED[@]}" "$ROOT/pipelines/stage.sh" "$GOAL" "$@" &
        CHILD=$!
        await_child TERM || judge_status "seed ${SEED_LIST[index]}" $? || exit
    done
}
