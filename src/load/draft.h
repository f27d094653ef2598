/* A dataset while its files are being read. Readers fill it in; finish.h makes it a dataset. */
#ifndef GAE_LOAD_DRAFT_H
#define GAE_LOAD_DRAFT_H

#include "load/loose_matrix.h"
#include "load/request.h"

/* A set of the user's own split. Its pairs keep ids of their own, since the draft's nodes may yet move or go. */
struct own_pairs {
    const char *path; /* borrowed; NULL if there is no such set */
    struct names ids;
    struct edge_list edges;
};

/* What a list of edges says about its two columns, beyond the ids in them. */
enum side_evidence {
    SIDES_UNTOLD, /* the file is no such list, so the order of an edge's ends shows nothing */
    SIDES_UNHEADED,
    SIDES_HEADED_AS_ENDS, /* "source" and "target" */
    SIDES_DENIED,         /* "user" and "friend" */
    SIDES_PERHAPS_HEADED, /* two different headings of ids, of which we do not know both */
    SIDES_HEADED,         /* "user" and "item" */
    SIDES_DECLARED,       /* by KONECT's first line */
};

/* A zeroed draft is empty. */
struct draft {
    struct names ids;
    bool is_positional;             /* row i of a file without ids belongs to node i */
    bool has_given_order;           /* it came from a dataset.h5 that has one */
    struct edge_list edges;         /* in any direction, with repeats and self-loops */
    struct edge_list records, weak; /* as a dataset's, once the edges are settled */
    struct graph_kind kind;
    enum side_evidence side_evidence;
    bool sides_are_parted;
    struct names second_side;             /* see sides_take_marks_off */
    struct loose_matrix features, labels; /* cells are by node; the labels' column names are the classes */
    struct row_list public_split[NODE_ROLES];
    struct text_file attribute_table; /* the nodes' attributes, if they are to be read as a table of features */
    const char *labels_path;          /* borrowed: the table that the labels came from, if any */
    struct names label_headings;      /* its columns that held them; without a header, their numbers */
    struct own_pairs own_pairs[EDGE_ROLES];
    struct collection collection;
    struct preprocessing preprocessing;
    struct load_tally tally;

    bool is_matrix;                               /* the edges came from an adjacency matrix, not from a list */
    bool is_mirrored;                             /* that matrix was stored as one triangle */
    bool first_edge_is_doubtful;                  /* it may be a header: its ends, nodes 0 and 1, have no other edge */
    bool edges_are_settled, features_are_settled; /* the preprocessing has been applied to them */
};

/* Add the names `first`, `first` + 1, ... */
int add_numbered(struct names *names, int64_t first, size_t count, struct error *err);

/* Refuse a few bytes that declare millions of nodes, before those are made. */
int draft_check_declared(size_t nodes, size_t entries, const char *path, struct error *err);
/* Take the non-zero cells of a square matrix from `path` as the edges. The nodes are its row ids, or else are
 * numbered from `first_id`. For a draft with two sides it may have any shape: its rows are the first side, and its
 * columns the second. */
int draft_from_adjacency(struct draft *draft, const struct loose_matrix *matrix, int64_t first_id, const char *path,
                         struct error *err);
/* Whether it has edges, and each comes in both directions: 1, 0, or -1. */
int draft_edges_are_mirrored(const struct draft *draft, struct error *err);
void own_pairs_release(struct own_pairs *pairs);
void draft_release(struct draft *draft);

#endif
