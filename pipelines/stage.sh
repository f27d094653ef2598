#!/usr/bin/env bash
# stage.sh GOAL STAGE: one stage of a Make goal. Make's variables arrive as GAE_ARG_NAME.
set -euo pipefail
export PATH=${PATH:-/usr/bin:/bin}
unset CDPATH

ROOT=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
BIN=${GAE_BIN:-$ROOT/bin}
GOAL=$1

# shellcheck source=pipelines/lib/common.sh
source "$ROOT/pipelines/lib/common.sh"
# shellcheck source=pipelines/lib/settings.sh
source "$ROOT/pipelines/lib/settings.sh"
# shellcheck source=pipelines/lib/run_folder.sh
source "$ROOT/pipelines/lib/run_folder.sh"
# shellcheck source=pipelines/lib/catalog.sh
source "$ROOT/pipelines/lib/catalog.sh"
# shellcheck source=pipelines/lib/demo.sh
source "$ROOT/pipelines/lib/demo.sh"
# shellcheck source=pipelines/lib/prepare.sh
source "$ROOT/pipelines/lib/prepare.sh"
# shellcheck source=pipelines/lib/stages.sh
source "$ROOT/pipelines/lib/stages.sh"

"stage_$2"
