# Loaded after helpers.bash by the tests of saving, stopping, ranks and schedulers.

FAULTY=${GAE_BIN:-$ROOT/build/release/bin}
FAULTY=${FAULTY%/*}/faulty

# A test that starts a job names it in STARTED, so that a failure does not leave it running.
teardown() {
    [[ -z ${STARTED-} ]] || kill -KILL -- "-$STARTED" "$STARTED" 2>/dev/null || true
    rm -rf "$SCRATCH"
}

is_sanitized() {
    [[ ${GAE_BIN-} == */sanitize/* ]]
}

needs_faulty_programs() {
    [[ -x $FAULTY/gae-train ]] || skip "$FAULTY is missing; 'make test' builds it"
}

# with_faults VARIABLE=VALUE PROGRAM ARGUMENT...: see faults/faults.c.
with_faults() {
    env "$1" "$FAULTY/$2" "${@:3}"
}

# A recipe whose best step is not its last.
best_config() {
    config "$1" '.keep = "best" | .variational = true | .validate_every = 4 | .learning_rate = 0.05'
}

steps_in() {
    find "$1" -maxdepth 1 -name '*.index' | sed 's/.*-//;s/.index//' | sort -n | xargs
}

listed_in() {
    sed -n 's/^all_model_checkpoint_paths: "model.ckpt-\(.*\)"/\1/p' "$1/checkpoint" | xargs
}

# same_run A B: two folders of checkpoints, or two RUNs, differ only in what holds a time or a path.
same_run() {
    local log=metrics.jsonl
    [[ ! -d $1/checkpoints ]] || log=checkpoints/$log
    diff -r -x logs -x settings -x report.html -x metrics.jsonl -x 'events.*' "$1" "$2" &&
        diff <(sed 's/"step_ms": [0-9.]*//' "$1/$log") <(sed 's/"step_ms": [0-9.]*//' "$2/$log")
}

# same_losses A B: within 1e-4 relative.
same_losses() {
    holds "$1/metrics.jsonl" '[[.[].loss], [$b[].loss]] | transpose | length > 0 and all(.[0] / .[1] - 1 | fabs < 1e-4)' \
        --slurp --slurpfile b "$2/metrics.jsonl"
}

# stops_with STATUS: wait for the job in STARTED.
stops_with() {
    local status=0
    wait "$STARTED" || status=$?
    [[ $status == "$1" ]] || { echo "status $status, not $1" && return 1; }
}
