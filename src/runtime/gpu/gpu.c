#include "runtime/gpu/gpu.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/path.h"
#include "runtime/session.h"

#define BUILD_HINT "run 'make cuda' in the sources, which needs the CUDA Toolkit's nvcc, or use the device cpu"

/* The library is never unloaded: CUDA's runtime has handlers that run at exit. */
static const struct gpu_api *load(const char *path, struct error *err) {
    if (!path_exists(path)) {
        error_set(err, BUILD_HINT, "the CUDA back end is not built: there is no '%s'", path);
        return NULL;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct gpu_api *const *api = library ? dlsym(library, GPU_API_SYMBOL) : NULL;
    if (!api)
        error_set(err, "install the CUDA libraries or add them to LD_LIBRARY_PATH, or use the device cpu",
                  "cannot load the CUDA back end: %s", dlerror());
    else if ((*api)->version != GPU_API_VERSION)
        error_set(err, BUILD_HINT, "'%s' was built for another version of this program", path);
    else
        return *api;
    return NULL;
}

int gpu_attach(struct session *session, struct gpu_choice choice, struct error *err) {
    char *path = path_beside_program(GPU_LIBRARY, err);
    if (!path)
        return -1;
    const struct gpu_api *api = load(path, err);
    free(path);
    if (!api)
        return -1;
    api->open(choice);
    if (api->take_failure(err) < 0)
        return -1;
    struct gpu *gpu = alloc_array(1, sizeof *gpu, err);
    struct residence *variables = NULL;
    if (!gpu || !(variables = alloc_array(session->graph->names.count, sizeof *variables, err))) {
        free(gpu);
        api->close();
        return -1;
    }
    *gpu = (struct gpu){.api = api, .variables = variables, .host_may_write = true};
    api->describe(&gpu->properties);
    session->gpu = gpu;
    session->peephole = false;
    return 0;
}

void gpu_detach(struct session *session) {
    struct gpu *gpu = session->gpu;
    struct error ignored; /* the results are in hand, or another error is on its way */
    if (!gpu)
        return;
    for (size_t i = 0; i < session->graph->names.count; i++)
        residence_release(gpu->api, &gpu->variables[i]);
    for (struct feed *feed = session->feeds; feed; feed = feed->next)
        residence_release(gpu->api, &feed->residence);
    gpu->api->close();
    gpu->api->take_failure(&ignored);
    free(gpu->variables);
    free(gpu);
    session->gpu = NULL;
    session->peephole = true;
}

void gpu_begin_run(struct session *session, bool repeats) {
    struct gpu *gpu = session->gpu;
    for (size_t i = 0; gpu->host_may_write && i < session->graph->names.count; i++)
        if (!gpu->variables[i].stale)
            residence_release(gpu->api, &gpu->variables[i]);
    gpu->host_may_write = false;
    gpu->api->use_graphs(repeats);
}
