#include "model/assemble.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/network.h"

static int add_tensor_name(struct names *names, const struct network *network, size_t variable, struct error *err) {
    char *name =
        alloc_format(err, "%s:0", network->builder.graph->nodes[network->variables[variable].storage.node].name);
    int32_t added = name ? names_add(names, name, err) : -1;
    free(name);
    return added < 0 ? -1 : 0;
}

static int list_variables(struct meta_graph *meta, const struct network *network, struct error *err) {
    struct names variables = {0}, roles = {0}, train = {0};
    int rc = names_add(&train, TRAIN_NODE, err) < 0 ? -1 : 0;
    for (size_t i = 0; rc == 0 && i < network->variable_count; i++)
        if (add_tensor_name(&variables, network, i, err) < 0 || names_add(&roles, network->roles[i], err) < 0)
            rc = -1;
    if (rc == 0 && (meta_graph_set_nodes(meta, "train_op", &train, err) < 0 ||
                    meta_graph_set_nodes(meta, VARIABLES_COLLECTION, &variables, err) < 0 ||
                    meta_graph_set_texts(meta, ROLES_COLLECTION, &roles, err) < 0))
        rc = -1;
    names_release(&variables);
    names_release(&roles);
    names_release(&train);
    return rc;
}

int model_assemble(const struct description *description, const struct names *weight_keys, struct meta_graph *meta,
                   struct error *err) {
    struct graph graph = {0};
    struct network network = {
        .builder = {&graph, err},
        .config = &description->config,
        .feature_width = description->features.width,
        .weight_keys = weight_keys,
    };
    struct builder *b = &network.builder;
    *meta = (struct meta_graph){0};
    network_start(&network);
    struct encoding encoding = network_encode(&network);
    build_identity(b, EMBEDDINGS_NODE, encoding.mean);
    network_minimise(&network, build_identity(b, LOSS_NODE, network_loss(&network, encoding)));
    saver_build(b, network.variables, network.variable_count);
    /* The description goes first, so that a file cut short between collections is still known as ours, and refused. */
    int rc = b->failed || meta_graph_export(meta, &graph, err) < 0 || description_write(meta, description, err) < 0 ||
                     saver_describe(meta, &graph, network.variables, network.variable_count, err) < 0
                 ? -1
                 : list_variables(meta, &network, err);
    graph_release(&graph);
    return rc;
}
