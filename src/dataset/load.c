#include "dataset/load.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "dataset/readers/readers.h"
#include "dataset/readers/text_file.h"

enum graph_format { FORMAT_TEXT, FORMAT_PLANETOID, FORMAT_MATLAB };

/* The request with its folder or prefix resolved. */
struct sources {
    enum graph_format format;
    const char *graph, *features, *labels;
    struct arena storage;
};

static const char *existing_in(struct sources *sources, const char *directory, const char *name, struct error *err) {
    const char *path =
        arena_format(&sources->storage, err, "%s%s%s", directory, text_ends_with(directory, "/") ? "" : "/", name);
    return path && path_exists(path) ? path : NULL;
}

static int find_sources(const struct load_request *request, struct sources *sources, struct error *err) {
    const char *input = request->input;
    *sources = (struct sources){FORMAT_TEXT, input, request->no_features ? NULL : request->features, request->labels};
    if (path_is_directory(input) && (sources->graph = existing_in(sources, input, "edges.csv", err))) {
        if (!sources->features && !request->no_features &&
            !(sources->features = existing_in(sources, input, "features.mtx", err)))
            sources->features = existing_in(sources, input, "features.csv", err);
        if (!sources->labels)
            sources->labels = existing_in(sources, input, "labels.csv", err);
        return 0;
    }
    if (planetoid_find(input, &sources->storage, &sources->graph, err) < 0)
        return -1;
    if (sources->graph) {
        sources->format = FORMAT_PLANETOID;
        return 0;
    }
    if (path_is_directory(input))
        return error_set(err, "name the file of edges; a folder must hold edges.csv or one Planetoid set (ind.NAME.*)",
                         "'%s' is a folder without a graph that we recognise", input);
    char head[MATLAB_HEADER_SIZE];
    if (file_read_head(input, head, sizeof head, err) < 0)
        return -1;
    sources->graph = input;
    sources->format = matlab_recognise(head) ? FORMAT_MATLAB : FORMAT_TEXT;
    return 0;
}

static bool wants_own_features(const struct load_request *request, const struct sources *sources) {
    return !request->no_features && !sources->features;
}

static int read_text_graph(const struct load_request *request, const char *path, struct draft *draft,
                           struct error *err) {
    struct text_file text;
    struct loose_matrix matrix = {0};
    int rc = text_file_read(&text, path, err);
    if (rc == 0 && !matrix_market_recognise(&text))
        rc = edge_table_read(&text, &request->edge_table, draft, err);
    else if (rc == 0 && (rc = matrix_market_read(&text, &matrix, err)) == 0)
        rc = draft_from_adjacency(draft, &matrix, request->first_id < 0 ? 1 : request->first_id, path, err);
    loose_matrix_release(&matrix);
    text_file_release(&text);
    return rc;
}

static int read_graph(const struct load_request *request, const struct sources *sources, struct draft *draft,
                      struct error *err) {
    bool with_features = wants_own_features(request, sources);
    if (sources->format == FORMAT_PLANETOID)
        return planetoid_read(sources->graph, with_features, draft, err);
    if (sources->format == FORMAT_MATLAB)
        return matlab_read(sources->graph, with_features, MAX(request->first_id, 0), draft, err);
    return read_text_graph(request, sources->graph, draft, err);
}

static int read_features(const struct load_request *request, const char *path, struct draft *draft, struct error *err) {
    struct text_file text;
    struct loose_matrix features = {0};
    int rc = text_file_read(&text, path, err);
    if (rc == 0)
        rc = matrix_market_recognise(&text)
                 ? matrix_market_read(&text, &features, err)
                 : feature_table_read(&text, &request->feature_table, &draft->ids, &features, err);
    text_file_release(&text);
    if (rc == 0)
        rc = draft_join_features(draft, &features, request->first_id, path, err);
    loose_matrix_release(&features);
    return rc;
}

static int read_labels(const struct load_request *request, const char *path, struct draft *draft, struct error *err) {
    struct text_file text;
    loose_matrix_release(&draft->labels);
    int rc = text_file_read(&text, path, err) < 0 ? -1 : label_table_read(&text, &request->label_table, draft, err);
    text_file_release(&text);
    return rc;
}

int dataset_load(const struct load_request *request, struct dataset *dataset, struct error *err) {
    struct sources sources;
    struct draft draft = {0};
    *dataset = (struct dataset){0};
    int rc = find_sources(request, &sources, err) < 0 ? -1 : read_graph(request, &sources, &draft, err);
    if (rc == 0 && sources.features)
        rc = read_features(request, sources.features, &draft, err);
    else if (rc == 0 && !draft.is_positional)
        rc = draft_sort_nodes(&draft, err);
    if (rc == 0 && sources.labels)
        rc = read_labels(request, sources.labels, &draft, err);
    if (rc == 0 && draft_finish(&draft, request->split, dataset, err) < 0)
        rc = error_wrap(err, "'%s'", request->input);
    draft_release(&draft);
    arena_release(&sources.storage);
    return rc;
}

int dataset_list_inputs(const struct load_request *request, struct names *paths, struct error *err) {
    struct sources sources;
    int rc = find_sources(request, &sources, err);
    if (rc == 0)
        rc = sources.format == FORMAT_PLANETOID
                 ? planetoid_list(sources.graph, wants_own_features(request, &sources), paths, err)
                 : names_add(paths, sources.graph, err);
    if (rc >= 0 && sources.features)
        rc = names_add(paths, sources.features, err);
    if (rc >= 0 && sources.labels)
        rc = names_add(paths, sources.labels, err);
    arena_release(&sources.storage);
    return rc < 0 ? -1 : 0;
}

static void digest_choices(struct digest *digest, const struct table_choices *choices) {
    const char *texts[] = {choices->header, choices->id_column, choices->other_column};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        digest_add_string(digest, texts[i] ? texts[i] : "");
}

int dataset_fingerprint(const struct load_request *request, struct digest_text *fingerprint, struct error *err) {
    struct names paths = {0};
    struct digest digest = digest_start();
    int rc = dataset_list_inputs(request, &paths, err);
    for (size_t i = 0; rc == 0 && i < paths.count; i++)
        rc = digest_add_file(&digest, paths.items[i], err);
    names_release(&paths);
    int64_t switches[] = {request->features != NULL, request->labels != NULL, request->no_features, request->first_id,
                          request->split.seed};
    digest_add(&digest, switches, sizeof switches);
    digest_add(&digest, (double[]){request->split.val, request->split.test}, 2 * sizeof(double));
    digest_choices(&digest, &request->edge_table);
    digest_choices(&digest, &request->feature_table);
    digest_choices(&digest, &request->label_table);
    *fingerprint = digest_finish(&digest);
    return rc;
}
