/* Reading a column of strings as the loader reads a table's cells (table/column_types.c), in ops. */
#ifndef GAE_EXPORT_RAW_CELLS_H
#define GAE_EXPORT_RAW_CELLS_H

#include "export/request.h"
#include "table/column.h"

struct cells {
    const char *alias;
    struct port texts;  /* without white space at their ends */
    struct port is_gap; /* also for a node without a row */
};

/* Add the input for the column `heading`. `has_row` has a truth for each node. */
struct cells cells_read(struct raw_request *r, const char *heading, struct port has_row);

/* These two give a float32 vector, with NaN for a gap. A cell that they cannot read fails the request. */
struct port cells_as_yes_or_no(struct raw_request *r, struct cells cells);
/* In days from 1970. */
struct port cells_as_dates(struct raw_request *r, struct cells cells, enum column_type type);

/* These two give a float32 matrix of 0 and 1, with a column for each of `values` and a last one for all others. */
struct port cells_as_categories(struct raw_request *r, struct cells cells, const struct names *values);
struct port cells_as_tags(struct raw_request *r, struct cells cells, const struct names *values);

#endif
