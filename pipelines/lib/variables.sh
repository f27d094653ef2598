# shellcheck shell=bash
# Make's variables, before there is a run: checking them, and which folders they name.

MOST_SEEDS=1000

check_variables() {
    local key name
    for key in STEPS SEED THREADS; do
        name=GAE_ARG_$key
        [[ ${!name-} =~ ^[0-9]{0,18}$ ]] || fail "$key is '${!name}'" "give a whole number, 0 or more"
    done
    [[ ${GAE_ARG_FORCE-} =~ ^(0|1|changed)?$ ]] ||
        fail "FORCE is '$GAE_ARG_FORCE'" "give FORCE=1 or FORCE=changed, or leave it out"
    [[ ${GAE_ARG_QUIET-} =~ ^[01]?$ ]] || fail "QUIET is '$GAE_ARG_QUIET'" "give QUIET=1, or leave it out"
    [[ ${GAE_ARG_RANKS-} =~ ^([1-9][0-9]{0,5})?$ ]] || fail "RANKS is '$GAE_ARG_RANKS'" "give a whole number, 1 or more"
    [[ ${GAE_ARG_MEMORY-} =~ ^([0-9]+(\.[0-9]+)?[KMGTkmgt](i?[Bb])?)?$ ]] ||
        fail "MEMORY is '$GAE_ARG_MEMORY'" "give a number and a unit, such as MEMORY=500M or MEMORY=4G"
    [[ ${GAE_ARG_LAUNCH-} =~ ^(local|slurm)?$ ]] || fail "LAUNCH is '$GAE_ARG_LAUNCH'" "give LAUNCH=slurm, or leave it out"
    for key in {LOAD,BUILD,RESTORE,TRAIN,EVAL,RENAME,EXPORT,MPI,SLURM}_FLAGS; do
        name=GAE_ARG_$key
        split_words "$key" "${!name-}"
    done
}

# Fills SEED_LIST from the numbers and ranges in SEEDS, such as "0-4,10". Without SEEDS it is empty.
list_seeds() {
    local words word first last
    SEED_LIST=()
    is_given SEEDS || return 0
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

# default_run GOAL: sets REPLY. A stage goes by the other goals of its command, or else by the one run that is there.
default_run() {
    local goal kinds=()
    for goal in "$1" ${GAE_GOALS-}; do
        case $goal in
        pretrain | finetune | embed | classify | predict) kinds=("$goal") ;;
        restore | retrain) kinds=(finetune) ;;
        load | build | train)
            if is_given CKPT; then kinds=(finetune); elif is_given DATA; then kinds=(pretrain); else continue; fi
            ;;
        *) continue ;;
        esac
        [[ $goal != "$1" ]] || break
    done
    ((${#kinds[@]})) || for goal in pretrain finetune embed; do [[ ! -d runs/$goal ]] || kinds+=("$goal"); done
    [[ ${#kinds[@]} != 0 || $1 != @(load|build|train) ]] || kinds=(pretrain)
    ((${#kinds[@]} == 1)) || fail "it is not clear which run is meant" "name it: RUN=runs/pretrain, for example"
    REPLY=runs/${kinds[0]}
}

# find_run GOAL: sets REPLY to its folder.
find_run() {
    if is_given RUN; then
        user_path "$GAE_ARG_RUN"
    elif [[ $1 == demo-* ]]; then
        REPLY=runs/demo
    else
        default_run "$1"
    fi
    while [[ $REPLY == ?*/ ]]; do REPLY=${REPLY%/}; done
    [[ $1 != demo-* ]] || REPLY+=/${1#demo-}
    [[ ! -e $REPLY || -d $REPLY ]] || fail "RUN '$REPLY' is not a directory" "choose another RUN"
}
