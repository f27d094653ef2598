/* Tensors on standard output, as nested lists, for people or as JSON. */
#ifndef GAE_TENSOR_PRINT_H
#define GAE_TENSOR_PRINT_H

#include "tensor/element.h"
#include "tensor/tensor.h"

/* JSON has no NaN or infinity, so there they are strings. */
void print_number(long double value, const struct element *like, bool json);
void print_tensor_values(const struct tensor *tensor, bool json);
/* A JSON string of any bytes. */
int print_json_text(const char *text, struct error *err);

/* For values that come one at a time; there must be at least one. */
struct value_printer {
    struct shape shape;
    bool json;
    size_t printed;
};

void print_next_number(struct value_printer *printer, enum dtype dtype, const void *bytes);
void print_next_string(struct value_printer *printer, struct bytes text);
void print_end(const struct value_printer *printer);

#endif
