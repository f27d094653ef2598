/* A model's graph while it is being built: the parts that encoders, decoders and losses share. */
#ifndef GAE_MODEL_BUILD_NETWORK_H
#define GAE_MODEL_BUILD_NETWORK_H

#include "model/build/assemble.h"
#include "model/build/optimizer.h"

/* The graph's public names. Only the three sparse feeds are needed to train it. */
#define FEATURES_FEED "features"
#define PROPAGATION_FEED "adj"
#define TARGET_FEED "adj_orig"
#define GRAPH_STARTS_NODE "graph_starts"
/* A directed model's encoder takes those three of the double cover (dataset/adjacency.h), with this before their names.
 */
#define COVER_SCOPE "cover/"
/* Optional, with sides or direction, so that negatives go across: int32, with a row for each of the encoder's rows. The
 * last column lists them by graph and side, and the first two say where those of a row's other side start in that list,
 * and how many they are. */
#define OTHER_SIDE_NODE "other_side"
enum { OTHER_SIDE_START, OTHER_SIDE_COUNT, OTHER_SIDE_LIST, OTHER_SIDE_COLUMNS };
#define SEED_NODE "seed"
#define LEARNING_RATE_NODE "learning_rate"
#define EMBEDDINGS_NODE "embeddings"
#define PAIRS_NODE "pairs"
#define PAIR_SCORES_NODE "pair_scores"
/* Only with a pair model: the pairs' statistics, and the scores in which its network has a part. */
#define PAIR_STATISTICS_NODE "pair_statistics"
#define LINK_LOGITS_NODE "link_logits"
#define LINK_SCORES_NODE "link_scores"
/* The result of each of the custom encoder's operations, counted from 1. */
#define OPERATION_NODE "operations/%zu"
#define LOSS_NODE "loss"
#define TRAIN_NODE "train_op"
/* Formats that take a weight's role: the factor on its learning rate, and its penalty's anchor and strength. */
#define RATE_FACTOR_NODE "tuning/%s/rate_factor"
#define ANCHOR_NODE "tuning/%s/anchor"
#define ANCHOR_STRENGTH_NODE "tuning/%s/anchor_strength"
/* An optional feed's default is the constant that has this after its name. */
#define DEFAULT_SUFFIX "/default"
#define SEED_DEFAULT_NODE SEED_NODE DEFAULT_SUFFIX

#define DECODER_HIDDEN_ROLE "decoder_hidden"
#define DECODER_OUTPUT_ROLE "decoder_output"

struct network {
    struct builder builder;
    const struct description *description;
    const struct config *config; /* the description's */
    struct objective objective;
    size_t feature_width;
    const struct names *weight_keys; /* the names of model_learnt_keys to give; empty for the usual ones */

    /* What the encoder takes, and the same of the nodes themselves. They differ only in a directed model. */
    struct sparse_ports features, propagation, target, node_features, node_propagation, node_target;
    struct port graph_starts, node_graph_starts, other_side, seed, learning_rate, pairs;
    struct saved_variable step;
    int64_t random_streams;

    struct variable_list variables;
    size_t weight_count;
    size_t own_variable_count;                  /* those after them are an extension's */
    struct port decoder_hidden, decoder_output; /* of an MLP decoder */
    struct port edge_keys;                      /* NO_PORT until they are needed */
    struct names terms; /* the tensors that add up to the loss; whoever made the network releases this */
};

struct encoding {
    struct port mean, log_std; /* `log_std` only if the model is variational */
};

struct encodings {
    struct port embeddings;   /* free of randomness */
    struct encoding training; /* with dropout and masking */
};

/* Add the feeds and the step counter. */
void network_start(struct network *network);
/* The encoder's result with a row for each node. */
struct port network_node_rows(struct network *network, struct port z);
/* From here on, the network's feeds are those of the nodes themselves. */
void network_leave_cover(struct network *network);

enum initialiser { INITIAL_GLOROT, INITIAL_ZEROS };

/* After gae-rename, a variable's key may be invalid as a node's name, or may be the name of one of our own nodes. */
bool network_can_name_node(const struct network *network, const char *key);
/* Add a trainable matrix, and return its value. */
struct port network_weight(struct network *network, const char *usual_name, const char *role, int64_t rows,
                           int64_t columns, enum initialiser initialiser);

struct weight_spec {
    const char *usual_name, *role;
    struct shape shape; /* Glorot's initialiser needs a matrix */
    enum initialiser initialiser;
    bool is_fixed; /* training leaves it alone */
};

/* The same for a weight of any kind. */
struct port network_add_weight(struct network *network, const struct weight_spec *spec);

struct tuning_ports {
    struct port factor, anchor, strength;
};

/* Add the feeds by which fine-tuning treats the weight of that role. Every weight has them, used or not. */
struct tuning_ports network_tuning_feeds(struct network *network, const char *role);
/* A seed for one use of randomness: a function of the run's seed and the step alone. */
struct port network_step_seed(struct network *network);
/* The number of nodes, as an int64 vector of one element. */
struct port network_node_shape(struct network *network);
/* A float32 vector with a 1 for each node. */
struct port network_node_ones(struct network *network);
/* For choosing a share of the edges anew in each step. Every node gets a random key, an edge's hash comes from its
 * ends' keys, and the edge is chosen if that is below a bound. These give the keys, and the bound for that share. */
struct port network_edge_keys(struct network *network);
struct port network_edge_share(struct network *network, double share);
/* The exact loss within each graph of a collection, among the nodes for which `chosen` is above zero. */
struct port network_block_loss(struct network *network, struct port z, struct port chosen);
/* Name a part of the loss, and list it for TensorBoard. */
struct port network_term(struct network *network, const char *name, struct port value);

/* encoder.c */
struct encodings network_encode(struct network *network);
/* decoder.c: adds the decoder's weights and PAIR_SCORES_NODE, and returns the logits behind that. `embeddings` is
 * EMBEDDINGS_NODE. */
struct port network_decode(struct network *network, struct port embeddings);
/* pair_network.c */
void network_add_pair_model(struct network *network, struct port decoder_logits);
/* loss.c: the loss without the penalties on weights. */
struct port network_loss(struct network *network, struct encoding encoding);
/* updates.c: adds those penalties, LOSS_NODE and TRAIN_NODE. */
void network_minimise(struct network *network, struct port data_loss);

#endif
