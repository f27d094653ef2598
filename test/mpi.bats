#!/usr/bin/env bats
load helpers
load unattended

needs_mpi() {
    mpirun --version 2>/dev/null | grep -q 'Open MPI' || skip "Open MPI is not installed: pipelines/setup.sh mpi"
    # Shared memory and loopback only, any number of ranks on any machine, and waiting ranks that give way.
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
        OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_osc=pt2pt OMPI_MCA_oob_tcp_if_include=lo \
        OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_orte_tmpdir_base=$SCRATCH OMPI_MCA_btl_vader_backing_directory=$SCRATCH \
        HWLOC_COMPONENTS=-gl,-opencl
    export LSAN_OPTIONS=detect_leaks=0 # Open MPI never frees what its plugins allocate
}

# on_ranks R DIR OPTION...
on_ranks() {
    mpirun -n "$1" gae-train --meta m.meta --data m.h5 --dir "$2" "${@:3}" </dev/null
}

start_long_job() {
    : >log
    setsid mpirun -n 2 gae-train --meta m.meta --data m.h5 --dir run --steps 100000000 --threads 1 "$@" </dev/null 2>log 3>&- &
    STARTED=$!
    wait_for grep -q 'from step' log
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
    wait_for test -e run/checkpoint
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
    graph g && graph h 2 && prepared m g && prepared other h
    refuses "'missing.h5'" mpirun -n 2 gae-train --meta m.meta --data missing.h5 --dir run </dev/null
    [ "$(grep -c 'gae-train: error' <<<"$output")" = 1 ]
    refuses "rank 1 has other data" mpirun -n 1 gae-train --meta m.meta --data m.h5 --dir run : \
        -n 1 gae-train --meta m.meta --data other.h5 --dir run </dev/null
}

@test "mpi: the trainer does not link it" {
    exits 0 ldd "$(command -v gae-train)"
    [[ $output != *libmpi* ]]
}
