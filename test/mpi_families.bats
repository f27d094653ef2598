#!/usr/bin/env bats
# The system's Open MPI, and Open MPI 5 and MPICH from conda-forge, each on two hosts. The hosts are namespaces of the
# test's own with one cable between them. They share the file system, as a cluster's do.
load helpers
load unattended

NEAR=10.0.0.1 FAR=10.0.0.2

teardown() {
    [[ -z ${HOSTS-} ]] || kill -KILL "${HOSTS[@]}" 2>/dev/null || true
    end_test
}

# needs_environment NAME: sets MPI to its folder, and puts its mpirun on PATH. With its mpicc there too, gae would build
# the checkout's own plug-ins again.
needs_environment() {
    ! is_sanitized || skip "the plain build covers each MPI"
    MPI=${XDG_CACHE_HOME:-$HOME/.cache}/gae/$1
    [[ -f $MPI/.packages ]] || skip "this MPI is not installed: test/python_env.sh $1"
    mkdir launcher
    printf '#!/bin/sh\nexec "%s/bin/mpirun" "$@"\n' "$MPI" >launcher/mpirun
    chmod +x launcher/mpirun
    PATH=$PWD/launcher:$PATH
}

# In ./bin, the programs with plug-ins that are built against the MPI in that folder, if MPI names one.
build_plugins() {
    mkdir bin
    ln -s "$BIN"/gae-* bin/
    cp --remove-destination "$BINARIES/gae-train" "$BUILD_FOLDER/unit/test_ranks" bin/
    MAKEFLAGS='' make --silent -C "$ROOT" -f src/build.mk mpi-plugins MPICC="${MPI:+$MPI/bin/mpicc}" WERROR=1 \
        BIN="$PWD/bin" BUILD="$PWD/build"
    export GAE_BIN=$PWD/bin
}

is_asleep() {
    [[ $(cat "/proc/$1/comm") == sleep ]]
}

has_sleeping_child() {
    pgrep -P "$1" -x sleep >child
}

# Starts both hosts, sets NEAR_HOST and FAR_HOST to a process of each, and writes ./remote, which stands in for ssh.
# ON_NEAR_HOST starts a command on the near host. All processes of the far host end with FAR_HOST.
start_hosts() {
    setpriv --pdeathsig KILL unshare --net --uts --mount sleep 600 3>&- &
    NEAR_HOST=$! HOSTS+=($!)
    setpriv --pdeathsig KILL unshare --net --uts --ipc --pid --fork --kill-child --mount-proc sleep 600 3>&- &
    HOSTS+=($!)
    wait_for has_sleeping_child $!
    FAR_HOST=$(<child)
    wait_for is_asleep "$NEAR_HOST"
    ip link add cable netns "$NEAR_HOST" type veth peer name cable netns "$FAR_HOST"
    local boot='echo "$1" >/proc/sys/kernel/hostname; mount -t sysfs sysfs /sys
        ip link set lo up; ip address add "$2/24" dev cable; ip link set cable up'
    ON_NEAR_HOST=(nsenter --target "$NEAR_HOST" --net --uts --mount --wd)
    "${ON_NEAR_HOST[@]}" sh -ec "$boot" sh near "$NEAR"
    nsenter --target "$FAR_HOST" --net --uts --mount sh -ec "$boot" sh far "$FAR"
    wait_for grep -qx up "/proc/$NEAR_HOST/root/sys/class/net/cable/operstate"
    wait_for grep -qx up "/proc/$FAR_HOST/root/sys/class/net/cable/operstate"
    printf '#!/bin/sh\nshift\nexec nsenter --target %s --net --uts --ipc --pid --mount sh -c "$*"\n' "$FAR_HOST" >remote
    chmod +x remote
}

bytes_from_far_host() {
    awk '$1 == "cable:" { print $2 }' "/proc/$NEAR_HOST/net/dev"
}

# start_job STEPS: in the background, with its messages in ./log; returns once it trains.
start_job() {
    : >log
    setsid "${ON_NEAR_HOST[@]}" "$ROOT/bin/gae" "${JOB[@]}" STEPS="$1" >>log 2>&1 3>&- &
    STARTED=$!
    (wait_for_job grep -q 'from step' log) || fail "$(<log)"
}

needs_namespaces() {
    ! is_sanitized || skip "the plain build covers each MPI"
    PATH=$PATH:/usr/sbin:/sbin
    unshare --net --pid --fork --kill-child --mount-proc true 2>/dev/null || skip "separate hosts need the right to make namespaces"
    command -v ip >/dev/null || skip "iproute2 is not installed: pipelines/setup.sh slurm"
}

# Starts the job, takes its far host away once it has saved, and brings up new hosts.
lose_far_host() {
    start_job 100000000
    wait_for_job test -e run/checkpoints/checkpoint
    kill -KILL "$FAR_HOST"
    wait_for test ! -e "/proc/$STARTED" || fail "the job goes on without its host"
    stops_with 2
    grep 'hint: run the same command' log
    kill -KILL "$NEAR_HOST"
    start_hosts
}

# works_on_two_hosts OPTION...: with these options, mpirun puts one rank on the near host and two on the far one.
works_on_two_hosts() {
    needs_namespaces
    build_plugins
    start_hosts
    (allow_any_ranks && timeout 60 "${ON_NEAR_HOST[@]}" mpirun -n 3 "$@" "$PWD/bin/test_ranks" </dev/null >places)
    diff <(grep -o 'rank . of .*' places | sort) <(printf 'rank %s of 3 is %s on its host\n' 0 0 1 0 2 1)

    graph g
    JOB=(pretrain DATA=g CONFIG="$VGAE_CONFIG" RUN=run RANKS=3 THREADS=1 MPI_FLAGS="$*" TRAIN_FLAGS='--save-every-steps 5')
    lose_far_host
    start_job 100000000
    grep 'resuming from step .* on 3 ranks' log
    kill -TERM "$STARTED"
    stops_with 75
    grep 'stopped and saved' log

    local sent goal
    sent=$(bytes_from_far_host) goal=$(($(values run global_step) + 20))
    "${ON_NEAR_HOST[@]}" "$ROOT/bin/gae" "${JOB[@]}" STEPS="$goal"
    (($(bytes_from_far_host) - sent > 20 * 4 * 120 * 16)) || fail "the gradients did not travel over the cable"
    gae pretrain DATA=g CONFIG="$VGAE_CONFIG" RUN=one THREADS=1 STEPS="$goal"
    same_losses run/checkpoints one/checkpoints
}

let_open_mpi_use_the_cable() {
    unset OMPI_MCA_oob_tcp_if_include
    export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_osc=^ucx OMPI_MCA_mpi_yield_when_idle=1 HWLOC_COMPONENTS=-gl,-opencl \
        OMPI_MCA_plm_rsh_agent=$PWD/remote PRTE_MCA_plm_ssh_agent=$PWD/remote TMPDIR=$PWD
}

open_mpi_works_on_two_hosts() {
    let_open_mpi_use_the_cable
    works_on_two_hosts --host "$NEAR:1,$FAR:2"
}

@test "mpi families: the system's Open MPI trains over TCP; losing a host ends the job, and a rerun resumes it" {
    needs_mpi
    open_mpi_works_on_two_hosts
}

@test "mpi families: so does Open MPI 5" {
    needs_environment openmpi5
    open_mpi_works_on_two_hosts
}

@test "mpi families: so does MPICH" {
    needs_environment mpich
    export UCX_TLS=self,tcp UCX_NET_DEVICES=cable
    works_on_two_hosts -hosts "$NEAR:1,$FAR:2" -iface cable -launcher rsh -launcher-exec "$PWD/remote"
}

@test "mpi families: a run on batches gives MEMORY to the far host, ends when that is lost, and resumes to the same weights" {
    needs_mpi
    needs_namespaces
    let_open_mpi_use_the_cable
    start_hosts
    graph g
    wrap gae-train 'echo "$HOSTNAME $*" >>commands'
    export GAE_BIN=$PWD/bin
    JOB=(pretrain DATA=g RUN=run RANKS=2 THREADS=1 MEMORY=1G MPI_FLAGS="--host $NEAR:1,$FAR:1"
        BUILD_FLAGS='--set latent=16 --set pair_steps=5 --set node_rows=always' TRAIN_FLAGS='--batch-nodes 30 --save-every-steps 5')
    lose_far_host
    grep '^far .* --memory 1G' commands # ssh, unlike ./remote, would not pass GAE_MEMORY on
    local goal=$(($(values run/checkpoints global_step) + 20))
    exits 0 "${ON_NEAR_HOST[@]}" "$ROOT/bin/gae" "${JOB[@]}" STEPS="$goal"
    says "each step trains on 2 batches" "resuming from step" "on 2 ranks"
    gae-train --meta run/model.meta --data run/dataset.h5 --dir one --batch-nodes 30 --threads 1 --steps "$goal"
    diff <(tensors one) <(tensors run/checkpoints)
}

@test "mpi families: the system's plug-in serves Open MPI 5, whose ranks are unbound and may outnumber the cores" {
    needs_mpi
    needs_environment openmpi5
    graph g
    local job=(train DATA=g CONFIG="$GAE_CONFIG" STEPS=2)
    wrap gae-train 'grep Cpus_allowed_list /proc/self/status >>cores; export LD_LIBRARY_PATH=$MPI/lib'
    export GAE_BIN=$PWD/bin MPI
    exits 0 gae "${job[@]}" RANKS=3 MPI_FLAGS='--host localhost:1'
    says "on 3 ranks"
    gae "${job[@]}" RANKS=2 RUN=two
    [ "$(sort -u cores)" = "$(grep Cpus_allowed_list /proc/self/status)" ]
}
