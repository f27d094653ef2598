#!/usr/bin/env bash
# Fuzzes the parsers: test/fuzz/run.sh [TARGET]... See docs/contributing/fuzzing.md.
set -euo pipefail
cd "$(dirname "$0")/../.."

seconds=${GAE_FUZZ_SECONDS:-300}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || { echo "GAE_FUZZ_SECONDS takes a whole number of seconds, not '$seconds'" >&2; exit 2; }
pipelines/setup.sh fuzz
make -s -j"$(nproc)" -f test/fuzz/fuzz.mk

work=build/fuzz
known=$(env -u GAE_FUZZ_TARGET $work/fuzzer)
read -rd '' -a targets <<<"${*:-${GAE_FUZZ_TARGETS:-$known}}" || true
for target in "${targets[@]}"; do
    grep -qxF -- "$target" <<<"$known" || { echo "there is no target '$target'; choose among ${known//$'\n'/ }" >&2; exit 2; }
done

TMPDIR=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

# The words that a parser knows are the short strings in its source.
dictionary() {
    local sources=(src/tfio src/graph/ops)
    grep -qF "{\"$1\"," test/fuzz/datasets.c && sources=(src/load/formats src/table src/io test/fuzz/datasets.c)
    grep -rhv '^#include' "${sources[@]}" | grep -oE '"[][A-Za-z0-9_.:;=&#<>|/+-]{2,28}"' | sort -u
    printf '"%s"\n' '\x0a~~~~\x0a' 2147483647 4294967296 9223372036854775807 199999999 1e38 1e-46 nan -inf
}

# libFuzzer's limit is on wall time, so on a busy machine it is started again until it has had its CPU time.
fuzz() {
    local target=$1 log=$work/logs/$1.log user system TIMEFORMAT='%0U %0S'
    mkdir -p "$work/corpus/$target" "$work/findings" "$work/logs"
    dictionary "$target" >"$TMPDIR/words"
    : >"$log"
    used=0 result=ok
    while ((used < seconds)) && [[ $result == ok ]]; do
        { time GAE_FUZZ_TARGET=$target GAE_FUZZ_CORPUS=$work/corpus/$target $work/fuzzer "$work/corpus/$target" \
            -dict="$TMPDIR/words" -max_total_time=$((seconds - used + 2)) -max_len=49152 -len_control=0 -timeout=20 \
            -malloc_limit_mb=256 -rss_limit_mb=2560 -print_final_stats=1 -artifact_prefix="$work/findings/$target-" \
            >>"$log" 2>&1; } 2>"$TMPDIR/time" || result="FAILED: see $log"
        read -r user system <"$TMPDIR/time"
        used=$((used + user + system))
    done
    read -r runs edges < <(awk '/^stat::number_of_executed_units/ { runs += $2 } $3 == "cov:" { edges = $4 }
                                END { print runs + 0, edges + 0 }' "$log")
}

failed=0
row='%-14s %11s %11s %6s  %s\n'
# shellcheck disable=SC2059
printf "$row" target executions "CPU seconds" edges result
for target in "${targets[@]}"; do
    fuzz "$target"
    # shellcheck disable=SC2059
    printf "$row" "$target" "$runs" "$used" "$edges" "$result"
    [[ $result == ok ]] && continue
    failed=1
    finding=$(sed -n 's/.*Test unit written to //p' "$work/logs/$target.log" | tail -n 1)
    cat >&2 <<END
To see it again:  GAE_FUZZ_TARGET=$target $work/fuzzer $finding
To keep it as a regression case, before fixing it:
  mkdir -p test/fuzz/cases/$target
  GAE_FUZZ_TARGET=$target $work/fuzzer $finding -minimize_crash=1 -max_total_time=20 \\
      -exact_artifact_path=test/fuzz/cases/$target/WHAT_IT_SHOWS
END
done
exit $failed
