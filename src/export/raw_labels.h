/* From a classifier's probabilities to its labels: `decide` of classify/head.c, in ops. */
#ifndef GAE_EXPORT_RAW_LABELS_H
#define GAE_EXPORT_RAW_LABELS_H

#include "classify/head.h"
#include "export/terms.h"

/* A string for each row: the name of its class, or those of its several classes joined by "|". */
struct port raw_labels(struct builder *b, const struct decision *decision, const struct names *classes,
                       struct port probabilities);

#endif
