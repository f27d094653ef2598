#include "model/inherit.h"

#include <inttypes.h>

#include "base/notice.h"
#include "model/source.h"

static void fill_split(struct split_rule *split, struct split_rule fallback) {
    split->seed = split->seed < 0 ? fallback.seed : split->seed;
    split->val = split->val < 0 ? fallback.val : split->val;
    split->test = split->test < 0 ? fallback.test : split->test;
}

int inherit_load_settings(struct load_request *request, const char *checkpoint, struct error *err) {
    struct source source = {0};
    int rc = checkpoint ? source_open(&source, checkpoint, err) : 0;
    if (rc == 0 && source.is_ours) {
        const struct split_rule *rule = &source.description.split;
        fill_split(&request->split, *rule);
        if (!split_rules_equal(rule, &request->split))
            notice_warning("overriding the checkpoint's split (seed %" PRId64 ", val %g, test %g): link scores may "
                           "include edges that it was trained on",
                           rule->seed, rule->val, rule->test);
        request->no_features |= source.description.features.kind == FEATURES_NONE && !request->features;
    }
    fill_split(&request->split, DEFAULT_SPLIT);
    source_close(&source);
    return rc;
}
