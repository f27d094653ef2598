#!/usr/bin/env bash
# The linters for all but C, and the rules for the layers.
set -euo pipefail
cd "$(dirname "$0")/.."

shellcheck --external-sources --check-sourced --source-path=. bin/gae .ci/run pipelines/*.sh pipelines/{stages,cron,slurm,package}/*.sh pipelines/package/*.bash \
    src/*/*/*.sh test/*.sh test/*/*.sh
# In the tests, jq filters have dollars in single quotes, and variables pass between helpers.bash and the bats files.
shellcheck --shell=bash --exclude=SC2016,SC2034,SC2154,SC2030,SC2031 test/*.bash test/*.bats test/*/*.bats

ruff=$(test/python_env.sh ruff)/ruff
"$ruff" check --quiet --no-cache test src/python
"$ruff" format --quiet --no-cache --check test src/python
mypy=$(test/python_env.sh mypy)/mypy
(cd src/python && "$mypy" --cache-dir=/dev/null --no-error-summary)

test/layers.sh
