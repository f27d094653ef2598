#!/usr/bin/env bash
# Times us and the peers in turn, on the same data and cores. Run it on a quiet machine.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
export PATH=$here/../../bin:$PATH TF_CPP_MIN_LOG_LEVEL=3 CUDA_VISIBLE_DEVICES='' PYTHONDONTWRITEBYTECODE=1

tensorflow=$("$here/../python_env.sh" tf2)/python
pytorch=$("$here/../python_env.sh" pyg)/python
exec "$tensorflow" "$here/bench.py" "$tensorflow" "$pytorch"
