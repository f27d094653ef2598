#!/usr/bin/env bash
# A layer includes only those before it, and no source files call each other in a circle. Needs the built objects.
set -euo pipefail
cd "$(dirname "$0")/../src"

layers=(base sys tensor kernels graph runtime io table tfio store dataset load ml model report train eval classify
    export imported run_folder cmd)
status=0

for folder in */; do
    [[ $folder != python/ ]] || continue # it only starts the programs
    [[ " ${layers[*]} " == *" ${folder%/} "* ]] || { echo "src/$folder is not in the list of layers" >&2 && status=1; }
done

allowed=
for layer in "${layers[@]}"; do
    allowed+=${allowed:+|}$layer
    if grep -rsnE '^#include "[a-z_]+/' "$layer" | grep -vE "#include \"($allowed)/"; then
        echo "src/$layer includes a later layer" >&2
        status=1
    fi
done

# Prints "CALLER CALLEE" for each pair of source files. A table of definitions refers to data, which does not count.
calls() {
    find . -name '*.c' ! -path './kernels/simd/*' ! -name main.c ! -path ./sys/mpi/plugin.c | sed 's/\.c$/.o/' |
        (cd ../build/release/src && xargs nm --print-file-name --portability --extern-only) |
        awk '$3 == "T" { home[$2] = $1 } $3 == "U" { uses[$1, $2] }
            END { for (use in uses) { split(use, part, SUBSEP); if (part[2] in home) print part[1], home[part[2]] } }'
}
calls | sort -u | tsort >/dev/null || status=1
exit "$status"
