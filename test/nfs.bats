#!/usr/bin/env bats
# File systems as clusters have them, through the stand-in of faults/nfs.c.
load helpers
load unattended

# Sets ON_NFS to the start of a command for which ./run is on NFS.
needs_nfs() {
    [[ -f $FAULTY/nfs.so ]] || skip "$FAULTY/nfs.so is missing; 'make test' builds it"
    ON_NFS=(env LD_PRELOAD="$FAULTY/nfs.so" NFS_ROOT="$(pwd -P)/run" ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0")
    TRAINER=("$BIN/gae-train" --meta m.meta --data m.h5 --dir run --threads 1)
}

# To a second user, the first one's lock file is one that can only be read. Root gives up its right to write anything.
as_second_user() {
    local drop=()
    ((EUID)) || drop=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
    chmod a-w run/.lock
    "${drop[@]}" "${ON_NFS[@]}" "$@"
}

@test "nfs: a second user does not pass the lock, and is told what to do about one that was left" {
    needs_nfs
    graph g && prepared m g
    mkdir -m 770 run
    (umask 077 && exec "${ON_NFS[@]}" "${TRAINER[@]}" --steps 100000000) 2>log 3>&- &
    STARTED=$!
    wait_for_job grep -q 'from step' log
    [ "$(stat -c %a run/.lock)" = 660 ] # so that the group can take it over
    refuses "another job is writing to 'run': gae-train, process $STARTED" as_second_user "${TRAINER[@]}" --steps 1
    kill -KILL "$STARTED"
    stops_with 137
    refuses "cannot lock 'run/.lock', which another user's job left" as_second_user "${TRAINER[@]}" --steps 1
    rm -f run/.lock
    must "${ON_NFS[@]}" "${TRAINER[@]}" --steps 1
}

@test "nfs: a second user takes the lock if its holder leaves between two opens" {
    needs_nfs
    graph g && prepared m g
    must "${TRAINER[@]}" --steps 1
    touch run/.lock
    must as_second_user NFS_HOLDER_LEAVES=1 NFS_BEFORE_READ='1:cp run/.lock holder' "${TRAINER[@]}" --steps 2
    grep '^gae-train, process' holder
}

@test "nfs: where there are no locks, the trainer, the pipeline and the nightly job warn and go on" {
    needs_nfs
    graph g && prepared m g
    exits 0 "${ON_NFS[@]}" NFS_NO_LOCKS=1 "${TRAINER[@]}" --steps 1
    says "warning: cannot lock 'run/.lock': No locks available"
    exits 0 "${ON_NFS[@]}" NFS_NO_LOCKS=1 "$ROOT/bin/gae" load DATA=g RUN=loaded
    says "warning: cannot lock 'loaded/.lock'" "do not start two builds at once"
    exits 0 "${ON_NFS[@]}" NFS_NO_LOCKS=1 "$ROOT/pipelines/cron/nightly.sh" models DATA=g CONFIG="$GAE_CONFIG" STEPS=1
    says "warning: cannot lock 'models/"
    exits 0 "${ON_NFS[@]}" NFS_NO_LOCKS=1 "$ROOT/bin/gae" train RUN=loaded CONFIG="$GAE_CONFIG" STEPS=1 QUIET=1
    [ -z "$output" ]
    grep 'warning: cannot lock' loaded/logs/pipeline.log
}

@test "nfs: a MATLAB 7.3 file loads where HDF5's locks are refused" {
    needs_nfs
    cp "$GRAPHS/v73.mat" .
    gae-load "$GRAPHS/sparse.mat" --output expected.h5
    must flock v73.mat "$BIN/gae-load" v73.mat --output held.h5
    must "${ON_NFS[@]}" NFS_NO_LOCKS=1 "$BIN/gae-load" v73.mat --output refused.h5
    cmp expected.h5 held.h5
    cmp expected.h5 refused.h5
}

@test "nfs: a reader gets a whole checkpoint, before whichever of its reads another host prunes it" {
    needs_nfs
    graph g && prepared m g
    local reader=(gae-eval --data m.h5 --threads 1 --embeddings) read=0
    train m first --steps 1
    train m second --steps 2
    "${reader[@]}" first.npy --checkpoint first
    "${reader[@]}" second.npy --checkpoint second
    touch first/.lock pruned
    while [[ -e pruned ]]; do
        rm -r pruned && rm -rf run && cp -r first run
        must "${ON_NFS[@]}" NFS_BEFORE_READ="$((++read)):cp second/* run/ && rm run/model.ckpt-1.* && touch pruned" \
            "${reader[@]}" got.npy --checkpoint run >/dev/null
        cmp -s got.npy first.npy || cmp got.npy second.npy
    done
    ((read > 4))
}
