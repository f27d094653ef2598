/* The commands of gae-ckpt. Each prints its result to stdout. */
#ifndef GAE_CMD_CKPT_COMMANDS_H
#define GAE_CMD_CKPT_COMMANDS_H

#include "base/json.h"
#include "tfio/select.h"

struct ckpt_request {
    const char *checkpoint; /* import: the file */
    const char *other;      /* diff: the second checkpoint; export: the file; import: the new prefix */
    struct option_values patterns, dropped;
    bool sha256, json, stats, force, widen;
    double tolerance;
};

int ckpt_list(const struct ckpt_request *request, struct error *err);
/* Prints the prefix. */
int ckpt_latest(const struct ckpt_request *request, struct error *err);
/* Names every damaged tensor before it fails. */
int ckpt_verify(const struct ckpt_request *request, struct error *err);
int ckpt_show(const struct ckpt_request *request, struct error *err);
/* Returns 1 if the checkpoints differ. */
int ckpt_diff(const struct ckpt_request *request, struct error *err);
int ckpt_export(const struct ckpt_request *request, struct error *err);
/* Prints the new prefix. */
int ckpt_import(const struct ckpt_request *request, struct error *err);

/* {"dtype": ..., "shape": [...]} */
json_t *describe_tensor(const struct stored_tensor *stored);
/* On a line of its own, or as {"prefix": ...}. */
int print_prefix(const char *prefix, bool as_json, struct error *err);

#endif
