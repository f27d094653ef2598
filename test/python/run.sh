#!/usr/bin/env bash
# run.sh [pyg]: build the wheel of the Python package, install it, and test that copy against the command line.
# With pyg, the tests are those of PyTorch Geometric's objects, in an environment that has no pandas.
set -euo pipefail
cd "$(dirname "$0")"
export PATH=$PWD/../../bin:$PATH PYTHONDONTWRITEBYTECODE=1 OPENBLAS_NUM_THREADS=1
unset MAKEFLAGS MAKELEVEL MFLAGS PYTHONPATH GAE_HOME

base=$(../python_env.sh "${1:-arrow}")
tools=$(../python_env.sh mypy)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
PATH=$tools:$PATH ../../pipelines/package/wheel.sh "$work"

# The tests get the libraries of the base environment, which itself stays as it is.
"$base/python" -m venv --without-pip "$work/venv"
python=$work/venv/bin/python
packages='import sysconfig; print(sysconfig.get_path("purelib"))'
"$base/python" -c "$packages" >"$("$python" -c "$packages")/base.pth"
"$python" -m pip install --quiet "$work"/gae-*.whl

if [[ ${1-} == pyg ]]; then
    "$python" -m unittest --buffer -v geometric
    exit
fi

# The second core's share; its output follows the first's.
"$python" -m unittest --buffer -v test_ids test_inputs &>"$work/log" &
beside=$!
status=0
"$python" -m unittest --buffer -v test_runs test_checkpoints || status=1
wait "$beside" || status=1
cat "$work/log"
exit "$status"
