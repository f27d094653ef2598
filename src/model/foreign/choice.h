/* What the user says about another program's checkpoint. */
#ifndef GAE_MODEL_FOREIGN_CHOICE_H
#define GAE_MODEL_FOREIGN_CHOICE_H

#include <stdbool.h>

#include "base/error.h"
#include "base/names.h"
#include "base/option_values.h"

/* A zeroed value says nothing. */
struct model_choice {
    const char *scope;          /* which of several models */
    const char *embedding;      /* the tensor that holds the embeddings */
    const char *adjacency;      /* one of ADJACENCY_NAMES */
    struct option_values feeds; /* NAME=VALUE, for the graph's scalar feeds */
    const char *config;
    struct option_values maps; /* for `config` */
    bool will_train;           /* so the user is also told how */
};

/* The first option that was given of those that need a graph to read; or NULL. */
const char *model_choice_graph_option(const struct model_choice *choice);
bool model_choice_is_given(const struct model_choice *choice);
/* Fail on wrong usage, without opening a file. */
int model_choice_check(const struct model_choice *choice, struct error *err);
/* Whether one of the variables `keys` lies in `scope`, as --scope gives it. "/" stands for no scope. */
bool scope_has_any(const char *scope, const struct names *keys);
/* Add the line "PURPOSE with --OPTION VALUE", and where that goes with Make. Returns -1. */
int hint_option(struct error *err, const char *purpose, const char *option, const char *value);

#endif
