#include "tensor/npy.h"

#include <inttypes.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_SIZE = 6, VERSION_1_PREAMBLE = 10, DATA_ALIGNMENT = 64 };

void npy_append_header(struct buffer *out, const char *descr, const struct shape *shape) {
    struct buffer text = {0};
    buffer_printf(&text, "{'descr': '%s', 'fortran_order': False, 'shape': (", descr);
    for (int axis = 0; axis < shape->rank; axis++)
        buffer_printf(&text, "%" PRId64 ",%s", shape->dims[axis], axis + 1 < shape->rank ? " " : "");
    buffer_append_string(&text, "), }");
    buffer_printf(&text, "%*s\n", (int)(DATA_ALIGNMENT - 1 - (VERSION_1_PREAMBLE + text.size) % DATA_ALIGNMENT), "");
    buffer_append(out, MAGIC "\1\0", MAGIC_SIZE + 2);
    buffer_append(out, &(uint16_t){(uint16_t)text.size}, sizeof(uint16_t));
    buffer_append(out, text.data, text.size);
    out->failed |= text.failed;
    buffer_release(&text);
}
