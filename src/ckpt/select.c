#include "ckpt/select.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/match.h"
#include "base/memory.h"
#include "base/text.h"
#include "tfio/live.h"

int select_pattern(const struct checkpoint *checkpoint, const char *pattern, bool *chosen, struct error *err) {
    /* TensorFlow prints a variable's name with ":0", which its key lacks. */
    size_t length = strlen(pattern) - (text_ends_with(pattern, ":0") && !checkpoint_find(checkpoint, pattern) ? 2 : 0);
    char *bare = alloc_format(err, "%.*s", (int)length, pattern);
    int rc = bare ? 0 : -1;
    if (bare && !match_pattern(bare, &checkpoint->names, chosen)) {
        struct buffer nearest = {0};
        match_describe_nearest(bare, &checkpoint->names, 4, &nearest);
        error_set(err, PATTERN_HELP, "'%s' matches no tensor of '%s'", pattern, checkpoint->prefix);
        rc = error_hint(err, "the nearest names are %s", nearest.size ? buffer_text(&nearest) : "none");
        buffer_release(&nearest);
    }
    free(bare);
    return rc;
}

int selection_open(struct selection *selection, const char *given, const struct cli_list *patterns, struct error *err) {
    *selection = (struct selection){0};
    const struct checkpoint *checkpoint = &selection->checkpoint;
    if (checkpoint_open_live(&selection->checkpoint, given, err) < 0 ||
        !(selection->tensors = alloc_array(checkpoint->names.count, sizeof(struct stored_tensor *), err)))
        return -1;
    bool *chosen = alloc_array(checkpoint->names.count, sizeof *chosen, err);
    int rc = chosen ? 0 : -1;
    for (size_t i = 0; rc == 0 && i < patterns->count; i++)
        rc = select_pattern(checkpoint, patterns->items[i].value, chosen, err);
    for (size_t i = 0; rc == 0 && i < checkpoint->names.count; i++)
        if (chosen[i] || !patterns->count)
            selection->tensors[selection->count++] = &checkpoint->tensors[i];
    free(chosen);
    return rc;
}

void selection_close(struct selection *selection) {
    checkpoint_close(&selection->checkpoint);
    free(selection->tensors);
    *selection = (struct selection){0};
}

int print_name(const char *name) {
    int printed = 0;
    for (const unsigned char *c = (const unsigned char *)name; *c; c++)
        printed += printf(*c < ' ' || *c == 0x7F ? "\\x%02x" : "%c", *c);
    return printed;
}
