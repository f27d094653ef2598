#include "dataset/recipe.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

size_t recipe_step_count(const json_t *recipe) {
    return json_array_size(json_object_get(recipe, "columns"));
}

json_t *recipe_step(const json_t *recipe, size_t number) {
    return json_array_get(json_object_get(recipe, "columns"), number);
}

const char *recipe_heading(const json_t *step) {
    return json_string_value(json_object_get(step, "name"));
}

const char *recipe_type(const json_t *step) {
    return json_string_value(json_object_get(step, "type"));
}

size_t recipe_table(const json_t *step) {
    return (size_t)MAX(json_integer_value(json_object_get(step, "table")), 1);
}

int recipe_list_headings(const json_t *recipe, struct names *headings, struct error *err) {
    for (size_t i = 0; i < recipe_step_count(recipe); i++) {
        if (names_add(headings, recipe_heading(recipe_step(recipe, i)), err) < 0)
            return -1;
        if (headings->count != i + 1)
            return error_set(err, "give --fresh-preprocessing", "the record of the columns has '%s' twice",
                             recipe_heading(recipe_step(recipe, i)));
    }
    return 0;
}

static bool has_only_strings(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return true;
}

static bool step_is_sound(const json_t *step) {
    enum { WIDEST_VECTOR = 1 << 24, MOST_TABLES = 1024 };
    const json_t *spread = json_object_get(step, "spread");
    json_int_t width = json_integer_value(json_object_get(step, "width"));
    return recipe_heading(step) && recipe_type(step) && has_only_strings(json_object_get(step, "values")) &&
           (!spread || json_number_value(spread) > 0) && width >= 0 && width <= WIDEST_VECTOR &&
           recipe_table(step) <= MOST_TABLES &&
           (!text_equal(recipe_type(step), "text") || json_array_size(json_object_get(step, "idf")));
}

bool recipe_is_sound(const json_t *recipe) {
    for (size_t i = 0; i < recipe_step_count(recipe); i++)
        if (!step_is_sound(recipe_step(recipe, i)))
            return false;
    return !recipe || (recipe_step_count(recipe) && has_only_strings(json_object_get(recipe, "missing")));
}

static bool agree_on(const json_t *a, const json_t *b, const char *key) {
    const json_t *x = json_object_get(a, key), *y = json_object_get(b, key);
    return x == y || json_equal(x, y);
}

/* Only scaled numbers and text depend on the table that the recipe was made from. */
static const char *find_unmatched(const json_t *recipe, const json_t *other, const struct names *other_names) {
    for (size_t i = 0; i < recipe_step_count(recipe); i++) {
        const json_t *step = recipe_step(recipe, i), *counterpart = NULL;
        const char *heading = recipe_heading(step);
        if (!json_object_get(step, "spread") && !json_object_get(step, "idf"))
            continue;
        for (size_t j = 0; !counterpart && j < recipe_step_count(other); j++) {
            const json_t *candidate = recipe_step(other, (i + j) % recipe_step_count(other));
            if (text_equal(recipe_heading(candidate), heading) && !text_equal(recipe_type(candidate), "skip"))
                counterpart = candidate;
        }
        bool is_shared = counterpart || !other_names || names_find(other_names, heading) >= 0;
        if (is_shared && !(agree_on(step, counterpart, "centre") && agree_on(step, counterpart, "spread") &&
                           agree_on(step, counterpart, "idf")))
            return heading;
    }
    return NULL;
}

const char *recipe_find_conflict(const json_t *a, const struct names *a_names, const json_t *b,
                                 const struct names *b_names) {
    const char *heading = find_unmatched(a, b, b_names);
    return heading ? heading : find_unmatched(b, a, a_names);
}

int recipe_format(const json_t *recipe, struct buffer *text, struct error *err) {
    char *dumped = json_dumps(recipe, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENSURE_ASCII | JSON_ALL_DIGITS);
    if (!dumped)
        return error_out_of_memory(err);
    buffer_append_string(text, dumped);
    free(dumped);
    return buffer_check(text, err);
}
