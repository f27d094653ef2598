#!/usr/bin/env bash
# For classify, a classifier is fitted on the checkpoint and saved with it in final/. For predict, a saved one is applied.
# Both write the predictions, the scores and the report.
# shellcheck source=pipelines/lib/stage.sh
source "${0%/*/*}/lib/stage.sh"
# shellcheck source=pipelines/lib/evaluation.sh
source "$ROOT/pipelines/lib/evaluation.sh"

classifier_command
# The run records only the checkpoint's weights, but its .meta counts too: it has the names of the classes.
named=("--file=${SET[source]:-${SET[CKPT]}}" ${SET[CONFIG]:+"--file=${SET[CONFIG]}"})
if is_out_of_date evaluate "${named[@]}"; then
    inputs=$REPLY
    scores=$(logged "$RUN/logs/${SET[kind]}.log") || give_up evaluate $?
    printf '%s\n' "$scores" >>"$RUN/logs/${SET[kind]}.log" || true
    printf '%s\n' "$scores" | record evaluate --fingerprint "$inputs" "${named[@]}"
fi

tail -n +2 -- "$RUN/.evaluated"
[[ ${SET[EVAL_FLAGS]} != *--json* ]] || exit 0
[[ ${SET[kind]} == predict ]] || printf 'model        %s\n' "$RUN/final/model.ckpt"
printf 'predictions  %s\nscores       %s\nreport       %s\n' "$RUN/predictions.csv" "$RUN/metrics.json" "$RUN/report.html"
