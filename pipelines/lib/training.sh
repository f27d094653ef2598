# shellcheck shell=bash
# What the stages that run the trainer share.

# Begins COMMAND with mpirun. Its settings are defaults, which the environment and MPI_FLAGS override: unbound ranks can
# run threads, and RANKS is the user's word on how many fit. MPICH needs none, since those are its own defaults.
start_on_ranks() {
    command -v mpirun >/dev/null || fail "RANKS=${SET[RANKS]} needs mpirun, which is not on PATH" \
        "load your cluster's module for Open MPI or MPICH, or install one (Debian: openmpi-bin), or give RANKS=1"
    unset SLURM_GPUS # mpirun's srun would ask for that many on the other nodes alone, rather than for their share
    COMMAND=(mpirun -n "${SET[RANKS]}")
    if [[ $(mpirun --version 2>&1) =~ \((Open\ MPI|OpenRTE)\)\ ([0-9]+) ]]; then
        ((EUID)) || COMMAND+=(--allow-run-as-root)
        if ((BASH_REMATCH[2] < 5)); then
            export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
            export OMPI_MCA_rmaps_base_oversubscribe=${OMPI_MCA_rmaps_base_oversubscribe:-1}
            COMMAND+=(--quiet)
        else
            export PRTE_MCA_hwloc_default_binding_policy=${PRTE_MCA_hwloc_default_binding_policy:-none}
            # Mapped by core, as is the default, the ranks would all crowd onto the first host.
            export PRTE_MCA_rmaps_default_mapping_policy=${PRTE_MCA_rmaps_default_mapping_policy:-slot:oversubscribe}
        fi
    fi
    add_flags MPI_FLAGS
}

# ranks_finished OUTPUT: Open MPI 5 exits with 0 after it has lost a host, so only the trainer's own word counts.
ranks_finished() {
    grep -q 'stopped.*: false' -- "$1" && return
    say "$GOAL: error: mpirun ended before the trainer said that it was done, as when it loses a host"
    say "hint: run the same command to go on; MPI_FLAGS must let the ranks' standard output through"
    return 1
}

# sort_flags KEY: the words of that setting, as TUNING (those that only fine-tuning takes) and OTHER_WORDS.
sort_flags() {
    TUNING=() OTHER_WORDS=()
    split_words "$1" "${SET[$1]}"
    set -- "${WORDS[@]}"
    while (($#)); do
        case $1 in
        --freeze | --learning-rate | --anchor) TUNING+=("${@:1:2}") && shift $(($# > 1)) ;;
        --freeze=* | --learning-rate=* | --anchor=*) TUNING+=("$1") ;;
        *) OTHER_WORDS+=("$1") ;;
        esac
        shift
    done
}

# train_in FOLDER STAGE LOG RANKS OPTION...: train into FOLDER/checkpoints, unless that is done.
train_in() {
    local folder=$1 stage=$2 log=$3 ranks=${4:-1} goal trainer
    COMMAND=("$BIN/gae-train" --meta "$RUN/model.meta" --data "$RUN/dataset.h5" --dir "$folder/checkpoints")
    add_option STEPS --steps
    add_option SEED --seed
    add_device_options
    [[ -z ${GAE_MEMORY-} ]] || COMMAND+=(--memory "$GAE_MEMORY") # Open MPI gives other hosts' ranks no environment
    trainer=("${COMMAND[@]}" "${@:5}")

    is_out_of_date "$stage" || return 0
    if [[ $ANSWER == 4 ]]; then # checkpoints were deleted, and final/ may be all that is asked for
        goal=$("${trainer[@]}" --dir "$folder/final" --check --no-mpi)
        is_out_of_date "$stage" --goal "$goal" || return 0
    fi
    if [[ $ranks == 1 ]]; then
        COMMAND=("${trainer[@]}" --no-mpi) # also if this run is one task of an srun
        logged "$RUN/logs/$log" >/dev/null || give_up "$stage" $?
    else
        start_on_ranks
        COMMAND+=("${trainer[@]}" --json)
        logged "$RUN/logs/$log" >"$RUN/logs/mpirun.out" || give_up "$stage" $?
        ranks_finished "$RUN/logs/mpirun.out" || give_up "$stage" 1
    fi
    record "$stage"
}

# resave_in FOLDER STAGE LOG
resave_in() {
    is_out_of_date "$2" || return 0
    COMMAND=("$BIN/gae-resave" "$1/checkpoints" "$1/final")
    logged "$RUN/logs/$3" || give_up "$2" $?
    record "$2"
}
