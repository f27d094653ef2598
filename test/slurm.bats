#!/usr/bin/env bats
# Against a real Slurm of one node, which slurm/cluster.sh runs for the length of this file.
load helpers
load unattended

NAMESPACES=(unshare --net --pid --fork --kill-child --mount-proc)

node_is_up() {
    [[ -e $CLUSTER/ready && $(slurm sinfo --noheader --format=%t) == idle ]]
}

slurm() {
    nsenter --target "$CLUSTER_PID" --net "$@"
}

setup_file() {
    export CLUSTER CLUSTER_PID SLURM_CONF WHY_NOT=''
    if is_sanitized; then
        WHY_NOT="the plain build covers Slurm"
    elif ! PATH=$PATH:/usr/sbin:/sbin hash munged slurmctld slurmd sbatch ip 2>/dev/null; then
        WHY_NOT="Slurm is not installed: pipelines/setup.sh slurm"
    elif ! "${NAMESPACES[@]}" true 2>/dev/null; then
        WHY_NOT="a private Slurm needs the right to make namespaces"
    else
        unset "${!SLURM_@}" "${!SBATCH_@}"
        CLUSTER=$(mktemp -d)
        export SLURM_CONF=$CLUSTER/slurm.conf
        setpriv --pdeathsig KILL "${NAMESPACES[@]}" "$ROOT/test/slurm/cluster.sh" "$CLUSTER" &>"$CLUSTER/cluster.log" 3>&- &
        CLUSTER_PID=$!
        wait_for node_is_up || { tail "$CLUSTER"/*.log && return 1; }
    fi
}

teardown_file() {
    [[ -z ${CLUSTER_PID-} ]] || { kill -KILL "$CLUSTER_PID" && rm -rf "$CLUSTER"; }
}

needs_slurm() {
    [[ -z $WHY_NOT ]] || skip "$WHY_NOT"
    graph g
}

# submit RUN ARGUMENT...: in the background; returns once the job trains, with its id in JOB.
submit() {
    setsid nsenter --target "$CLUSTER_PID" --net "$ROOT/bin/gae" "${@:2}" RUN="$1" LAUNCH=slurm >out 2>log 3>&- &
    STARTED=$!
    (wait_for_job grep -q 'from step' "$1/logs/train.log") || fail "$(cat log "$1"/logs/*)"
    JOB=$(<"$1/.job")
}

@test "slurm: a job that is signalled saves, is requeued, and ends with the undisturbed result" {
    needs_slurm
    command=(pretrain DATA=g CONFIG="$VGAE_CONFIG" STEPS=20000 THREADS=1 FORCE=1)
    run='a %j r\un'
    submit "$run" "${command[@]}"
    slurm scontrol update PartitionName=all State=DOWN # so that the requeued job waits for the test
    slurm scancel --batch --signal=USR1 "$JOB"
    wait_for grep -q requeueing "$run/logs/slurm-$JOB.err"
    exits 2 slurm "$ROOT/bin/gae" "${command[@]}" RUN="$run"
    says "another job" "Slurm job $JOB"
    slurm scontrol update PartitionName=all State=UP
    gae "${command[@]}" RUN=whole QUIET=1
    stops_with 0
    slurm scontrol show job "$JOB" | grep 'Restarts=1'
    grep -q 'resuming from step' log
    grep -q 'link prediction' out
    same_run "$run" whole
}

@test "slurm: stopping the launcher cancels the job, which saves" {
    needs_slurm
    submit 100%j pretrain DATA=g STEPS=100000000
    kill -TERM "$STARTED"
    stops_with 75
    grep -q 'on 1 thread' log
    grep -q 'stopped and saved' log
    [ "$(slurm squeue --noheader --states=all --jobs="$JOB" --format=%T)" = CANCELLED ]
}

@test "slurm: seeds run as a job array, quietly" {
    needs_slurm
    exits 0 slurm "$ROOT/bin/gae" pretrain DATA=g STEPS=5 SEEDS=3,2000 THREADS=1 RUN=run LAUNCH=slurm QUIET=1
    [ -z "$output" ]
    [ "$(find run/logs -name 'slurm-*_[01].out' | wc -l)" = 2 ]
    gae pretrain DATA=g STEPS=5 SEED=2000 THREADS=1 RUN=alone
    same_run run/seed-2000 alone
}

@test "slurm: a refused job and a failed one give their causes" {
    needs_slurm
    exits 2 slurm "$ROOT/bin/gae" pretrain DATA=g LAUNCH=slurm SLURM_FLAGS='--partition=none'
    says "partition" "sbatch refused the job"
    exits 2 slurm "$ROOT/bin/gae" pretrain DATA=missing.csv LAUNCH=slurm QUIET=1
    says "'missing.csv'" "the log is" "ended as FAILED"
}

@test "slurm: inside an allocation the stages are a job step, and a job can have ranks" {
    needs_slurm
    earlier=$(wc -l <"$CLUSTER/slurmd.log")
    slurm salloc --quiet "$ROOT/bin/gae" pretrain DATA=g STEPS=5 RUN=one LAUNCH=slurm
    sed "1,${earlier}d" "$CLUSTER/slurmd.log" | grep 'StepId=[0-9]*\.0\|launch task'
    needs_mpi
    exits 0 slurm "$ROOT/bin/gae" pretrain DATA=g STEPS=5 RUN=two LAUNCH=slurm RANKS=2
    says "on 2 ranks"
    same_losses one/checkpoints two/checkpoints
}

@test "slurm: an installed copy submits a job with ranks" {
    needs_slurm
    needs_mpi
    GAE_BIN=${GAE_BIN:-$ROOT/bin} make --no-print-directory -f "$ROOT/Makefile" install PREFIX='a prefix' DESTDIR=
    exits 0 slurm env -u GAE_BIN PATH=/usr/bin:/bin 'a prefix/bin/gae' pretrain DATA=g STEPS=5 RUN=two LAUNCH=slurm RANKS=2
    says "on 2 ranks"
    grep -q 'a prefix/lib/gae/bin/gae-train' two/logs/train.log
    gae pretrain DATA=g STEPS=5 RUN=one
    same_losses one/checkpoints two/checkpoints
}

# gpus_for ARGUMENT...: the GPUs that the job's trainer is given. The wrapped trainer notes them, and ends the job.
gpus_for() {
    rm -f given
    exits 2 slurm "$ROOT/bin/gae" "$@" RUN=run LAUNCH=slurm >&2
    sort -u given
}

@test "slurm: DEVICE=cuda asks for a GPU for each rank, unless SLURM_FLAGS does" {
    needs_slurm
    wrap gae-train 'echo "${CUDA_VISIBLE_DEVICES-none}" >>given; exit 1'
    export GAE_BIN=$PWD/bin
    [ "$(gpus_for train DATA=g DEVICE=cuda NVCC=)" = 0 ]
    [ "$(gpus_for train SLURM_FLAGS=--gres=scratch:1)" = 0 ] # the device is on record
    [ "$(gpus_for train SLURM_FLAGS='--gpus 3')" = 0,1,2 ]
    [ "$(gpus_for train DEVICE=auto NVCC=)" = none ]
    needs_mpi
    # On another node, mpirun's daemon is a job step like this one, and the ranks are its children.
    printf '#!/bin/sh\n[ "$1" = --version ] || exec srun --ntasks=1 "$GAE_BIN/gae-train"\n' >bin/mpirun
    chmod +x bin/mpirun
    [ "$(PATH=$PWD/bin:$PATH gpus_for train DEVICE=cuda NVCC= RANKS=2)" = 0,1 ]
    [ "$(PATH=$PWD/bin:$PATH gpus_for train SLURM_FLAGS=--ntasks-per-node=2)" = 0,1 ]
}

@test "slurm: under srun the trainers are the ranks of one run, and pipelines are separate runs" {
    needs_slurm
    needs_mpi
    prepared m g
    exits 0 slurm srun --ntasks=2 --mpi=pmix "$BIN/gae-train" --meta m.meta --data m.h5 --dir ranks --steps 3 </dev/null
    says "on 2 ranks"
    slurm srun --ntasks=2 --mpi=pmix sh -c '"$@" SEED="$SLURM_PROCID" RUN="run$SLURM_PROCID"' sh \
        "$ROOT/bin/gae" finetune CKPT=ranks DATA=g STEPS=3 THREADS=1 </dev/null
    gae finetune CKPT=ranks DATA=g STEPS=3 THREADS=1 SEED=1 RUN=alone
    same_losses run1/checkpoints alone/checkpoints
}

# slurm/two_clusters.bats does this with a real Slurm, whose accounting database is too much for every run of the tests.
@test "slurm: a job on another cluster is watched and cancelled there, and a cluster that manages no GPUs is asked for none" {
    mkdir tools
    cat >tools/sbatch <<'END'
#!/bin/sh
echo "${0##*/} $*" >>asked
case "${0##*/} $*" in
sinfo*) echo '(null)' ;;
sbatch*) echo RUNNING >state && echo '7;far' ;;
squeue*--clusters=far*) echo 'CLUSTER: far' && cat state ;;
scancel*--clusters=far*) echo CANCELLED >state ;;
*) echo 'Invalid job id specified' && exit 1 ;;
esac
END
    chmod +x tools/sbatch
    for tool in sinfo squeue scancel; do ln -s sbatch "tools/$tool"; done
    export PATH=$PWD/tools:$PATH
    setsid "$ROOT/bin/gae" pretrain RUN=run LAUNCH=slurm SLURM_FLAGS='-M far' DEVICE=cuda NVCC= 2>log 3>&- &
    STARTED=$!
    wait_for_job grep -q squeue asked
    exits 2 gae pretrain RUN=run
    says "Slurm job 7 on far, which 'scancel --clusters=far 7' stops"
    kill -TERM "$STARTED"
    stops_with 75
    grep 'Slurm job 7 on far ended as CANCELLED' log
    [ "$(grep scancel asked)" = "scancel --clusters=far 7" ]
    grep 'sinfo --clusters=far' asked
    exits 1 grep -e --gres -e --gpus asked

    ln -sf /dev/null state # the next job is forgotten at once
    SBATCH_CLUSTERS=other exits 75 "$ROOT/bin/gae" pretrain RUN=run LAUNCH=slurm DEVICE=cuda NVCC=
    grep 'sinfo --clusters=other' asked
}
