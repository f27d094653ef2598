#!/usr/bin/env bash
# Checks our files against real TensorFlow 1.14 and 2.19, scikit-learn, NumPy, h5py, safetensors and pyarrow.
set -euo pipefail
cd "$(dirname "$0")"
export PATH=$PWD/../../bin:$PATH TF_CPP_MIN_LOG_LEVEL=3 CUDA_VISIBLE_DEVICES='' PYTHONDONTWRITEBYTECODE=1

# Graph mode, once a module has turned it on, holds for the whole process.
eager=(test_objects test_functions test_serving) others=()
for file in test_*.py; do [[ " ${eager[*]} test_containers " == *" ${file%.py} "* ]] || others+=("${file%.py}"); done

tf2=$(../python_env.sh tf2)
arrow=$(../python_env.sh arrow)
status=0
tf1=$(../python_env.sh tf1) || status=$?
if ((status == 3)) && [[ ${CI-} != true ]]; then
    echo "skipped: the tests under TensorFlow 1.14 need micromamba"
else
    ((status == 0))
fi

# The second core's share; its output follows the first's.
log=$(mktemp)
trap 'rm -f "$log"' EXIT
{
    "$tf2/python" -W ignore -m unittest -v "${eager[@]}"
    "$arrow/python" -W ignore -m unittest -v test_containers
    [[ -z $tf1 ]] || "$tf1/python" -W ignore -m unittest -v test_model test_kinds test_classifier test_rename test_run test_images test_freeze test_export test_dense test_tensorflow_errors test_variations
} &>"$log" &
beside=$!
status=0
"$tf2/python" -W ignore -m unittest -v "${others[@]}" || status=1
wait "$beside" || status=1
cat "$log"
exit "$status"
