#include "model/build.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/notice.h"
#include "base/path.h"
#include "dataset/dataset_file.h"
#include "model/assemble.h"
#include "model/like.h"

static int read_like(const struct build_request *request, struct config *config, struct names *keys,
                     struct error *err) {
    struct source source;
    struct model model = {0};
    int rc = -1;
    if (source_open(&source, request->like, err) == 0 &&
        path_refuse_overwriting(request->output, source.meta.origin, err) == 0 &&
        model_like(&source, request->scope, &model, err) == 0)
        rc = model_weight_keys(&model, keys, err);
    *config = model.description.config;
    if (rc == 0 && !source.is_ours && request->output)
        notice("recognised a %s in '%s' by its variables; training follows the paper: Adam at %g for %" PRId64 " steps",
               config->variational ? "VGAE" : "GAE", source.checkpoint.prefix, config->learning_rate, config->steps);
    model_release(&model);
    source_close(&source);
    return rc;
}

static int take_fingerprint(const struct model *model, struct digest_text *fingerprint, struct error *err) {
    struct names keys = {0};
    struct digest digest = digest_start();
    int rc = description_digest(&model->description, fingerprint, err) < 0 ? -1 : model_weight_keys(model, &keys, err);
    digest_add_string(&digest, fingerprint->hex);
    digest_add_names(&digest, &keys);
    *fingerprint = digest_finish(&digest);
    names_release(&keys);
    return rc;
}

static void report(const struct description *description, const char *path) {
    const struct config *config = &description->config;
    struct buffer widths = {0};
    for (size_t i = 0; i < config->hidden.count; i++)
        buffer_printf(&widths, "%" PRId64 " -> ", config->hidden.items[i]);
    notice("%s: a %s of widths %zu -> %s%" PRId64, path_base(path), config->variational ? "VGAE" : "GAE",
           description->features.width, buffer_text(&widths), config->latent);
    buffer_release(&widths);
}

int model_build(const struct build_request *request, struct digest_text *fingerprint, struct error *err) {
    struct description description = {0};
    struct dataset dataset = {0};
    struct names keys = {0};
    struct model model = {0};
    int rc = -1;
    *fingerprint = (struct digest_text){""};
    if (path_refuse_overwriting(request->output, request->data, err) < 0 ||
        path_refuse_overwriting(request->output, request->config, err) < 0 ||
        (request->like ? read_like(request, &description.config, &keys, err)
                       : config_read(request->config, &description.config, err)) < 0 ||
        dataset_read(&dataset, request->data, err) < 0)
        goto done;
    description.features = dataset_feature_space(&dataset);
    description.split = dataset.split;
    if (model_assemble(&description, &keys, &model.meta, err) < 0 || model_open(&model, err) < 0 ||
        take_fingerprint(&model, fingerprint, err) < 0)
        goto done;
    rc = request->output ? meta_graph_write(&model.meta, request->output, err) : 0;
    if (rc == 0 && request->output)
        report(&description, request->output);
done:
    model_release(&model);
    names_release(&keys);
    dataset_release(&dataset);
    return rc;
}
