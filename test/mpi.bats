#!/usr/bin/env bats
load helpers
load unattended

allow_any_ranks

# on_ranks R DIR OPTION...
on_ranks() {
    must mpirun -n "$1" gae-train --meta m.meta --data m.h5 --dir "$2" "${@:3}" </dev/null
}

start_long_job() {
    : >log
    setsid mpirun -n 2 gae-train --meta m.meta --data m.h5 --dir run --steps 100000000 --threads 1 "$@" </dev/null 2>log 3>&- &
    STARTED=$!
    wait_for_job grep -q 'from step' log
}

@test "mpi: two and three ranks give one rank's losses, and a checkpoint resumes on any number" {
    needs_mpi
    gae-synth --nodes 700 --edges 3000 --features 24 --classes 3 --seed 1 --output g
    prepared m g "$VGAE_CONFIG"
    train m one --steps 40 --seed 5
    exits 0 on_ranks 2 two --steps 40 --seed 5 --threads 2
    says "2 ranks of 2 threads"
    [ "$(grep -c 'two/model.ckpt-40' <<<"$output")" = 1 ]
    on_ranks 3 three --steps 40 --seed 5
    train m mixed --steps 10 --seed 5
    exits 0 on_ranks 3 mixed --steps 25
    says "used 1 rank and now gets 3"
    train m mixed --steps 40
    for run in two three mixed; do same_losses one "$run"; done
}

@test "mpi: every shipped autoencoder gives one rank's losses on two" {
    needs_mpi
    graph g
    for config in "${AUTOENCODERS[@]}"; do
        prepared m g "$config"
        rm -rf one two
        train m one --steps 8
        on_ranks 2 two --steps 8
        same_losses one two
    done
}

@test "mpi: more ranks than tiles, a restored start, and a loss that is not divided are all correct" {
    needs_mpi
    graph g && prepared m g
    train m source --steps 5
    train m one --steps 10 --restore source
    on_ranks 4 four --steps 10 --restore source
    same_losses one four
    exits 0 on_ranks 2 whole --steps 10 --restore source --no-fusion
    says "not divided among ranks"
    same_losses one whole
}

@test "mpi: killing a rank ends the job, a signal to any rank stops it, and the rerun ends as if undisturbed" {
    needs_mpi
    graph g && prepared m g "$VGAE_CONFIG"
    start_long_job --save-every-secs 0.05 --max-to-keep 1
    wait_for_job test -e run/checkpoint
    kill -KILL "$(pgrep -n -P "$STARTED")"
    stops_with 137
    start_long_job
    kill -TERM "$(pgrep -n -P "$STARTED")"
    stops_with 75
    goal=$(($(values run global_step) + 5))
    on_ranks 2 run --steps "$goal"
    on_ranks 2 whole --steps "$goal" --threads 1 --max-to-keep 1
    same_run run whole
}

@test "mpi: a fault is reported once, and ranks with different jobs are refused" {
    needs_mpi
    graph g && graph h 2 && prepared m g && prepared rank0 g && prepared rank1 h
    refuses "'missing.h5'" mpirun -n 2 gae-train --meta m.meta --data missing.h5 --dir run </dev/null
    [ "$(grep -c 'gae-train: error' <<<"$output")" = 1 ]
    refuses "rank 1 has other data" \
        mpirun -n 2 sh -c 'exec gae-train --meta m.meta --data "rank$OMPI_COMM_WORLD_RANK.h5" --dir run' </dev/null
}

@test "mpi: RANKS in Make, where a signal to the whole job saves and gives 75" {
    needs_mpi
    unset OMPI_ALLOW_RUN_AS_ROOT OMPI_MCA_rmaps_base_oversubscribe PRTE_MCA_rmaps_default_mapping_policy
    graph g
    start_gae pretrain DATA=g RANKS=3 STEPS=100000000 RUN=run
    kill -TERM -- "-$STARTED"
    stops_with 75
    grep -q 'stopped and saved' log
    goal=$(($(values run global_step) + 5))
    exits 0 gae retrain RUN=run STEPS="$goal" MEMORY=3G
    says "on 3 ranks"
    grep "mpirun .*gae-train .* --memory 3G" run/logs/train.log # a rank on another host does not get our environment
    gae pretrain DATA=g STEPS="$goal" RUN=one
    same_losses run/checkpoints one/checkpoints
}

@test "mpi: with --no-mpi the processes of one mpirun are separate runs" {
    needs_mpi
    graph g && prepared m g
    local apart='gae-train --meta m.meta --data m.h5 --dir "run$OMPI_COMM_WORLD_RANK" --seed "$OMPI_COMM_WORLD_RANK" --steps 3 --threads 1'
    refuses "give each --no-mpi" mpirun -n 2 sh -c "$apart" </dev/null
    mpirun -n 2 sh -c "$apart --no-mpi" </dev/null
    train m alone --seed 1 --steps 3 --threads 1
    same_run run1 alone
}

@test "mpi: without a plug-in, its library or mpirun, the error says how to get it" {
    graph g && prepared m g
    cp "$BINARIES/gae-train" .
    local trainer=(./gae-train --meta m.meta --data m.h5 --dir run)
    refuses "libopenmpi-dev" env OMPI_COMM_WORLD_SIZE=2 "${trainer[@]}"
    refuses "libmpich-dev" env PMI_SIZE=2 "${trainer[@]}"
    says "run 'make'" "--no-mpi"
    echo text >libgae-openmpi.so
    refuses "(Debian: openmpi-bin)" env OMPI_COMM_WORLD_SIZE=2 "${trainer[@]}"
    [ ! -e run ]

    path_without mpirun
    PATH=$PWD/tools exits 2 gae pretrain DATA=g RANKS=2
    says "RANKS=2 needs mpirun" "(Debian: openmpi-bin)"
}

@test "mpi: a library that does not see the launcher's ranks is refused" {
    needs_mpi
    graph g && prepared m g
    refuses "2 ranks were started, but the library of Open MPI sees 1" \
        mpirun -n 1 env OMPI_COMM_WORLD_SIZE=2 gae-train --meta m.meta --data m.h5 --dir run </dev/null
    [ ! -e run ]
}

@test "mpi: the trainer does not link it" {
    exits 0 ldd "$BINARIES/gae-train"
    says libhdf5
    [[ $output != *libmpi* ]]
}
