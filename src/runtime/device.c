#include "runtime/device.h"

#include "base/notice.h"
#include "base/text.h"

int device_open_session(const struct device_options *options, const struct graph *graph, struct session *session,
                        struct error *err) {
    const char *device = options->device ? options->device : "cpu";
    struct cpu cpu;
    if (text_equal(device, "auto"))
        notice("this build has no GPU back end; using the CPU");
    else if (!text_equal(device, "cpu"))
        return error_set(err, "use the device cpu", "the device '%s' is not available: this build runs on the CPU only",
                         device);
    if (cpu_open(&cpu, (int)options->threads, err) < 0 || session_open(session, graph, cpu, err) < 0)
        return -1;
    session->fusion = !options->no_fusion;
    return 0;
}
