#include "export/raw_cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "table/id_index.h"

#define OUTER_SPACE "^[ \\t\\r\\n]+|[ \\t\\r\\n]+$"
/* ASCII's unit separator, which no tag has. */
#define TAG_END "\x1f"

static struct port find_gaps(struct raw_request *r, struct port texts) {
    const json_t *own_words = json_object_get(request_steps(r)->recipe, "missing");
    struct names words = {0};
    request_add_name(r, &words, "");
    for (size_t i = 0; i < json_array_size(own_words); i++)
        request_add_name(r, &words, json_string_value(json_array_get(own_words, i)));
    for (const char *const *word = USUAL_GAP_WORDS; !json_array_size(own_words) && *word; word++)
        request_add_name(r, &words, *word);
    struct port same = APPLY(r->b, "Equal", formula_expand(r->b, texts, 1), term_texts(r->b, &words));
    names_release(&words);
    return term_reduce(r->b, "Any", same, 1);
}

struct cells cells_read(struct raw_request *r, const char *heading, struct port has_row) {
    struct builder *b = r->b;
    struct cells cells = {request_column_alias(r, heading, "")};
    cells.texts = term_replace(b, request_node_input(r, cells.alias, DTYPE_STRING, 0), OUTER_SPACE, "");
    cells.is_gap = APPLY(b, "LogicalOr", find_gaps(r, cells.texts), APPLY(b, "LogicalNot", has_row));
    return cells;
}

static struct port with_gaps(struct builder *b, struct cells cells, struct port numbers) {
    return APPLY(b, "Select", cells.is_gap, term_filled(b, numbers, build_float(b, NAN)), term_as_float(b, numbers));
}

static struct port require_or_gap(struct raw_request *r, struct cells cells, struct port x, struct port is_read,
                                  const char *expected) {
    return request_require_each(r, x, APPLY(r->b, "LogicalOr", is_read, cells.is_gap),
                                build_name(r->b, "`%s` must be %s, or empty for a gap", cells.alias, expected));
}

struct port cells_as_yes_or_no(struct raw_request *r, struct cells cells) {
    struct builder *b = r->b;
    struct port is_yes = term_matches(b, cells.texts, "(?i)yes|true|y|t|1|1\\.0");
    struct port is_no = term_matches(b, cells.texts, "(?i)no|false|n|f|0|0\\.0");
    return with_gaps(b, cells, require_or_gap(r, cells, is_yes, APPLY(b, "LogicalOr", is_yes, is_no), "yes or no"));
}

/* Its groups are the fields below. */
#define ISO_DATE                                                                                                       \
    "^([1-9]\\d{3})-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\\d|3[01])"                                                          \
    "(?:[T ]([01]?\\d|2[0-3]):([0-5]\\d)(?::([0-5]\\d(?:\\.\\d+)?))?"                                                  \
    "(?:Z| UTC| GMT| ?([-+])([01]\\d|2[0-3])(?::?([0-5]\\d))?)?)?$"
enum date_field { YEAR = 1, MONTH, DAY, HOUR, MINUTE, SECOND, ZONE_SIGN, ZONE_HOUR, ZONE_MINUTE };

/* The forms that have the year first, or an order that is clear or recorded, are put into the one above. */
static struct port respell_dates(struct builder *b, struct port texts, enum column_type type) {
    static const char DAY_FIRST[] = "\\3-\\2-\\1", MONTH_FIRST[] = "\\3-\\1-\\2", AS_IT_IS[] = "\\1-\\2-\\3";
    texts = term_replace(b, texts, "^(\\d{4})/(\\d\\d?)/(\\d\\d?)", AS_IT_IS);
    texts = term_replace(b, texts, "^((?:19|20)\\d\\d)(\\d\\d)(\\d\\d)$", AS_IT_IS);
    texts = term_replace(b, texts, "^(?:19|20)\\d\\d-\\d\\d$", "\\0-01");
    texts = term_replace(b, texts, "^(\\d\\d?)\\.(\\d\\d?)\\.(\\d{4})", DAY_FIRST);
    if (type == COLUMN_DATE)
        return texts;
    return term_replace(b, texts, "^(\\d\\d?)[-/](\\d\\d?)[-/](\\d{4})",
                        type == COLUMN_DATE_DAY_FIRST ? DAY_FIRST : MONTH_FIRST);
}

/* 0 for a field that a date leaves out. */
static struct port date_field(struct builder *b, struct port dates, enum date_field field) {
    return term_parse_numbers(b, term_replace(b, dates, ISO_DATE, build_name(b, "0\\%d", field)));
}

static struct port times_plus(struct builder *b, struct port x, double factor, struct port addend) {
    return formula_add(b, formula_multiply(b, x, term_double(b, factor)), addend);
}

static struct port whole_parts(struct builder *b, struct port x, double divisor) {
    return APPLY(b, "FloorDiv", x, term_double(b, divisor));
}

/* The days from 1970 to the start of a month, which is counted from March of the year 0. A year that begins in March
 * has its leap day last, and 153 days in every five months. */
static struct port month_start(struct builder *b, struct port months) {
    enum { DAYS_BEFORE_1970 = 719468 };
    struct port years = whole_parts(b, months, 12), within = times_plus(b, years, -12, months);
    struct port leap_days = formula_add(b, formula_subtract(b, whole_parts(b, years, 4), whole_parts(b, years, 100)),
                                        whole_parts(b, years, 400));
    struct port in_year = whole_parts(b, times_plus(b, within, 153, term_double(b, 2)), 5);
    return formula_subtract(b, times_plus(b, years, 365, formula_add(b, leap_days, in_year)),
                            term_double(b, DAYS_BEFORE_1970));
}

static struct port seconds_from_midnight(struct builder *b, struct port dates) {
    struct port sign = term_parse_numbers(b, term_replace(b, dates, ISO_DATE, build_name(b, "\\%d1", ZONE_SIGN)));
    struct port zone = times_plus(b, date_field(b, dates, ZONE_HOUR), 60, date_field(b, dates, ZONE_MINUTE));
    struct port minutes = times_plus(b, date_field(b, dates, HOUR), 60, date_field(b, dates, MINUTE));
    minutes = formula_subtract(b, minutes, formula_multiply(b, sign, zone));
    return times_plus(b, minutes, 60, date_field(b, dates, SECOND));
}

struct port cells_as_dates(struct raw_request *r, struct cells cells, enum column_type type) {
    enum { SECONDS_PER_DAY = 86400, MARCH = 3 };
    static const char EXPECTED[] = "dates such as 2024-02-01 or 2024-02-01T13:30:00Z";
    struct builder *b = r->b;
    struct port dates = respell_dates(b, cells.texts, type), one = term_double(b, 1);
    dates = require_or_gap(r, cells, dates, term_matches(b, dates, ISO_DATE), EXPECTED);
    dates = APPLY(b, "Select", cells.is_gap, term_filled(b, dates, term_text(b, "1970-01-01")), dates);
    struct port months = times_plus(b, date_field(b, dates, YEAR), 12,
                                    formula_subtract(b, date_field(b, dates, MONTH), term_double(b, MARCH)));
    struct port days = formula_add(b, month_start(b, months), formula_subtract(b, date_field(b, dates, DAY), one));
    struct port is_in_month = APPLY(b, "Less", days, month_start(b, formula_add(b, months, one)));
    days = require_or_gap(r, cells, days, is_in_month, EXPECTED);
    return with_gaps(b, cells, times_plus(b, seconds_from_midnight(b, dates), 1.0 / SECONDS_PER_DAY, days));
}

/* The spellings under which table/id_index.h finds a value, once a cell has lost its ".0" and its apostrophe. */
struct spellings {
    struct names texts;
    int64_t *numbers;
};

static void add_spelling(struct raw_request *r, struct spellings *s, const char *text, size_t number) {
    if (names_find(&s->texts, text) < 0 && request_add_name(r, &s->texts, text) >= 0)
        s->numbers[s->texts.count - 1] = (int64_t)number;
}

static struct spellings list_spellings(struct raw_request *r, const struct names *values) {
    struct builder *b = r->b;
    struct spellings s = {.numbers = build_array(b, 3 * values->count, sizeof *s.numbers)};
    struct buffer room = {0};
    for (size_t i = 0; !b->failed && i < values->count; i++)
        add_spelling(r, &s, values->items[i], i);
    for (size_t i = 0; !b->failed && i < values->count; i++) {
        const char *plain = id_plain(values->items[i], &room);
        char *decomposed = room.failed ? NULL : (char *)utf8proc_NFD((const utf8proc_uint8_t *)plain);
        if (decomposed) {
            add_spelling(r, &s, plain, i);
            add_spelling(r, &s, decomposed, i);
        } else {
            b->failed = error_out_of_memory(b->err) < 0;
        }
        free(decomposed);
    }
    buffer_release(&room);
    return s;
}

/* The column of each text: that of its value, or else the one after the values'. */
static struct port find_values(struct raw_request *r, struct port texts, const struct names *values) {
    struct builder *b = r->b;
    struct spellings spellings = list_spellings(r, values);
    struct port plain = term_replace(b, term_replace(b, texts, "^'([-=+@])", "\\1"), "^(-?\\d+)[.,]0$", "\\1");
    struct port found = request_look_up(r, &spellings.texts, spellings.numbers, APPLY(b, "Pack", texts, plain));
    names_release(&spellings.texts);
    struct port exact = formula_row(b, found, 0);
    found = APPLY(b, "Select", term_not_negative(b, exact), exact, formula_row(b, found, 1));
    return APPLY(b, "FloorMod", found, build_int64(b, (int64_t)values->count + 1)); /* which makes -1 the last */
}

/* A 1 in each of those cells, unless it is in the row of a gap. */
static struct port mark(struct raw_request *r, struct cells cells, struct pieces pieces, const struct names *values) {
    struct builder *b = r->b;
    struct port places = term_stack(b, (struct port[]){pieces.owners, find_values(r, pieces.texts, values)}, 2);
    struct port marks = term_as_float(b, APPLY(b, "LogicalNot", formula_rows(b, cells.is_gap, pieces.owners)));
    struct port shape = APPLY(b, "Pack", r->nodes, build_int64(b, (int64_t)values->count + 1));
    return APPLY(b, "Minimum", APPLY(b, "ScatterNd", places, marks, shape), build_float(b, 1));
}

struct port cells_as_categories(struct raw_request *r, struct cells cells, const struct names *values) {
    return mark(r, cells, (struct pieces){formula_count_to(r->b, r->nodes), cells.texts}, values);
}

/* As table/column_tags.c reads them: perhaps in brackets, and each in quotes or up to a comma, semicolon or bar. */
struct port cells_as_tags(struct raw_request *r, struct cells cells, const struct names *values) {
    struct builder *b = r->b;
    struct port lists = require_or_gap(r, cells, cells.texts, term_matches(b, cells.texts, "[^\\\\" TAG_END "]*"),
                                       "tags without backslashes");
    lists = term_replace(b, lists, "(?s)^\\[(.*)\\]$", "\\1");
    lists = term_replace(b, lists, "[,;| \\n]*(?:'([^']*)'?|\"([^\"]*)\"?|([^,;|]*))", "\\1\\2\\3" TAG_END);
    lists = term_replace(b, lists, " *" TAG_END " *|^ +", TAG_END);
    return mark(r, cells, term_split(b, lists, TAG_END), values);
}
