# What makes training quick and small: instruction sets, dense features, and the forecast of memory and time.

load helpers

same_losses() {
    holds "$1/metrics.jsonl" '[[.[].loss], [$other[].loss]] | transpose | length > 0 and all(.[0] / .[1] - 1 | fabs < 1e-4)' \
        --slurp --slurpfile other "$2/metrics.jsonl"
}

@test "a run resumes with the kernels that it began with" {
    graph g
    prepared m g
    GAE_SIMD=portable train m whole --steps 6
    GAE_SIMD=portable train m parts --steps 3
    exits 0 train m parts --steps 6
    says "with portable kernels"
    diff <(tensors whole) <(tensors parts)
    train m fastest --steps 6
    same_losses whole fastest
}

@test "dense features give what the same cells give as a sparse matrix" {
    local holes
    graph g
    for holes in 0 0.3; do
        awk -v holes="$holes" 'BEGIN { srand(1); for (n = 0; n < 120; n++) for (c = 1; c <= 70; c++)
            printf "%s%s", rand() < holes ? 0 : rand() + 0.1, c < 70 ? "," : "\n" }' >features.csv
        prepared m g/edges.csv "$GAE_CONFIG" --features features.csv
        rm -rf dense
        train m dense --steps 0
        train m dense --steps 4
        # Index pairs that are fed as plain arrays take the sparse kernels.
        gae-run dense --data m.h5 --fetch features/indices --fetch embeddings --output cells.npy --output dense.npy
        gae-run dense --data m.h5 --feed features/indices=@cells.npy --fetch embeddings --output sparse.npy
        npy_close dense.npy sparse.npy
        # A column of zeros beside every one of those is too sparse for BLAS, and adds nothing.
        sed "s/\$/$(printf ',0%.0s' {1..71})/" features.csv >padded.csv
        gae-load g/edges.csv --features padded.csv --output padded.h5
        gae-eval --checkpoint dense --data m.h5 --embeddings dense.npy
        gae-eval --checkpoint dense --data padded.h5 --align-features --embeddings sparse.npy
        npy_close dense.npy sparse.npy
        gae-run dense --data m.h5 --target train_op --steps 3 --fetch embeddings --output dense.npy
        gae-run dense --data m.h5 --feed features/indices=@cells.npy --target train_op --steps 3 --fetch embeddings --output sparse.npy
        npy_close dense.npy sparse.npy
    done
}

@test "a run that cannot fit is refused at once, with a setting that would" {
    gae-synth --nodes 200000 --edges 200000 --features 1 --output g
    gae-load g/edges.csv --output m.h5
    gae-build --config "$ROOT/configs/default.json" --set latent=65536 --data m.h5 --output m.meta
    refuses "GB of memory, but this job may use" train m run --memory 8G
    says "--set latent=" --ignore-memory
    gae-build --config "$GAE_CONFIG" --data m.h5 --output m.meta
    refuses "without --no-fusion it needs" train m run --no-fusion
    [[ ! -e run ]]
}

@test "a long run says what to expect" {
    graph g
    prepared m g
    exits 75 train m run --steps 1000000000 --time-limit 0.001
    says "expect about" "GB of memory" "hours for 1000000000 steps"
}
