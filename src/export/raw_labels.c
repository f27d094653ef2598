#include "export/raw_labels.h"

#include <math.h>

static struct port reaches(struct builder *b, struct port probabilities, double threshold) {
    return APPLY(b, "GreaterEqual", term_as_double(b, probabilities), term_double(b, threshold));
}

static struct port first_choice(struct builder *b, const struct decision *decision, struct port probabilities) {
    if (decision->task != TASK_SINGLE || decision->threshold <= 0)
        return term_reduce(b, "ArgMax", probabilities, 1);
    struct port is_rare = reaches(b, formula_column(b, probabilities, (int32_t)decision->rare), decision->threshold);
    return formula_cast(b, decision->rare ? is_rare : APPLY(b, "LogicalNot", is_rare), DTYPE_INT64);
}

struct port raw_labels(struct builder *b, const struct decision *decision, const struct names *classes,
                       struct port probabilities) {
    struct port first = first_choice(b, decision, probabilities);
    if (decision->task != TASK_MULTI)
        return formula_rows(b, term_texts(b, classes), first);

    struct port numbers = formula_count_to(b, build_int64(b, (int64_t)classes->count));
    struct port is_given = reaches(b, probabilities, decision->threshold > 0 ? decision->threshold : INFINITY);
    if (!decision->may_give_none)
        is_given = APPLY(b, "LogicalOr", is_given, APPLY(b, "Equal", formula_expand(b, first, 1), numbers));
    /* Each class has two pieces to choose from: nothing, or a bar and its name. */
    const char **pieces = build_array(b, 2 * classes->count, sizeof(char *));
    for (size_t c = 0; pieces && c < classes->count; c++) {
        pieces[2 * c] = "";
        pieces[2 * c + 1] = build_name(b, "|%s", classes->items[c]);
    }
    struct port chosen = formula_add(b, formula_add(b, numbers, numbers), formula_cast(b, is_given, DTYPE_INT64));
    struct port texts = term_texts(b, &(struct names){.items = pieces, .count = 2 * classes->count});
    return term_replace(b, term_join_texts(b, formula_rows(b, texts, chosen)), "^\\|", "");
}
