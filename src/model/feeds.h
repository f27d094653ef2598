/* A dataset as the three sparse matrices that a model takes, and whatever more its kind asks for. */
#ifndef GAE_MODEL_FEEDS_H
#define GAE_MODEL_FEEDS_H

#include "dataset/adjacency.h"
#include "model/alignment.h"
#include "runtime/session.h"

/* Must not move, and must outlive the session's runs. A zeroed value is safe to release. */
struct feeds {
    const struct csr *features; /* as they are fed */
    struct csr own_features;    /* unless the dataset's can be fed as they are */
    struct adjacency adjacency; /* of the nodes */
    struct csr cover_features;  /* these two only for a directed model */
    struct adjacency cover;
    struct tensor other_side;
};

/* Feed the features, moved to the `width` columns of the model; columns that it does not know are left out. */
int feeds_bind_features(struct feeds *feeds, const struct dataset *dataset, const struct alignment *alignment,
                        size_t width, struct session *session, struct error *err);
/* The same for features that already have the model's columns. It borrows them. */
int feeds_bind_matrix(struct feeds *feeds, const struct csr *features, struct session *session, struct error *err);
/* Feed the edges, in place of any fed before. */
int feeds_bind_edges(struct feeds *feeds, const struct dataset *dataset, enum edge_scope scope,
                     enum adjacency_form form, struct session *session, struct error *err);
/* Give a second session, of a model of the same kind, the encoder's inputs that are bound. */
int feeds_share(const struct feeds *feeds, const struct csr *features, struct session *session, struct error *err);
/* Of the memory that it owns. */
size_t feeds_bytes(const struct feeds *feeds);
void feeds_release(struct feeds *feeds);

#endif
