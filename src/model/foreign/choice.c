#include "model/foreign/choice.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "dataset/adjacency.h"

const char *model_choice_graph_option(const struct model_choice *choice) {
    if (choice->embedding)
        return "--embedding-tensor";
    return choice->feeds.count ? "--feed" : NULL;
}

bool model_choice_is_given(const struct model_choice *choice) {
    return model_choice_graph_option(choice) || choice->scope || choice->adjacency || choice->config ||
           choice->maps.count;
}

int model_choice_check(const struct model_choice *choice, struct error *err) {
    int form;
    if (choice->maps.count && !choice->config)
        return error_set(err, "for example: --config configs/gae.json --map OLD=NEW", "--map needs --config");
    if (choice->config && model_choice_graph_option(choice))
        return error_set(err, "leave one of them out", "--config describes the model, so %s has no use",
                         model_choice_graph_option(choice));
    return adjacency_form_named(choice->adjacency, &form, err);
}

static bool is_in_scope(const char *key, const char *scope) {
    size_t length = strlen(scope);
    if (text_equal(scope, "/"))
        return strchr(key, '/') == strrchr(key, '/');
    return length && text_starts_with(key, scope) && (key[length] == '/' || scope[length - 1] == '/');
}

bool scope_has_any(const char *scope, const struct names *keys) {
    for (size_t i = 0; i < keys->count; i++)
        if (is_in_scope(keys->items[i], scope))
            return true;
    return false;
}

int hint_option(struct error *err, const char *purpose, const char *option, const char *value) {
    struct buffer words = {0};
    buffer_printf(&words, "--%s ", option);
    buffer_append_shell_word(&words, value);
    error_hint(err, "%s with %s (gae finetune: BUILD_FLAGS=%s; gae embed: EVAL_FLAGS)", purpose, buffer_text(&words),
               shell_word(buffer_text(&words)).text);
    buffer_release(&words);
    return -1;
}
