#!/usr/bin/env bash
# wheel.sh FOLDER: write the wheel of the Python package there. It needs python3 with flit_core, and no network.
GOAL=dist
# shellcheck source=pipelines/package/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

folder=$(realpath -- "$1")
fix_source_date
cd -- "$ROOT/src/python"
python3 -B -m flit_core.wheel --outdir "$folder" >/dev/null
chmod 644 -- "$folder"/gae-*.whl # flit leaves it readable only by its owner
