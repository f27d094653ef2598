#!/usr/bin/env bash
# stage.sh GOAL STAGE: one stage of a Make goal. Make's variables arrive as GAE_ARG_NAME.
set -euo pipefail
export PATH=${PATH:-/usr/bin:/bin}
unset CDPATH

ROOT=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
BIN=${GAE_BIN:-$ROOT/bin}
GOAL=$1

source "$ROOT/pipelines/lib/common.sh"
source "$ROOT/pipelines/lib/settings.sh"
source "$ROOT/pipelines/lib/run_folder.sh"
source "$ROOT/pipelines/lib/demo.sh"
source "$ROOT/pipelines/lib/prepare.sh"
source "$ROOT/pipelines/lib/stages.sh"

"stage_$2"
