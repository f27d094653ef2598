#include "base/text.h"
#include "runtime/steps.h"

static int expect_initialised(const struct value *value, struct error *err) {
    if (value->tensor->dtype != DTYPE_INVALID)
        return 0;
    return error_set(err, "restore it or run its initializer first", "variable '%s' is not initialised", value->name);
}

/* Give a sparse feed's indices their TensorFlow form. */
static int spell_out_pattern(struct tensor *indices, struct error *err) {
    const struct csr *pattern = indices->pattern;
    if (!pattern || indices->data)
        return 0;
    if (tensor_resize(indices, DTYPE_INT64, indices->shape, err) < 0)
        return -1;
    for (int32_t row = 0; row < pattern->rows; row++) {
        for (int64_t at = pattern->row_start[row]; at < pattern->row_start[row + 1]; at++) {
            indices->i64[2 * at] = row;
            indices->i64[2 * at + 1] = pattern->column[at];
        }
    }
    indices->pattern = pattern;
    return 0;
}

static int check_type(const struct step *step, size_t index, struct error *err) {
    const struct op_arg *arg = op_input(step->node->op, index);
    enum dtype wanted = arg->dtype, actual = step->in[index]->dtype;
    for (size_t i = 0; arg->type_attr && wanted == DTYPE_INVALID && i < index; i++) {
        const struct op_arg *earlier = op_input(step->node->op, i);
        if (earlier->type_attr && text_equal(earlier->type_attr, arg->type_attr))
            wanted = step->in[i]->dtype;
    }
    if (wanted == DTYPE_INVALID || wanted == actual)
        return 0;
    return error_set(err, NULL, "input '%s' must be %s, not %s", arg->name, dtype_name(wanted), dtype_name(actual));
}

static int run_kernel(struct session *session, struct step *step, bool feeds_changed, struct error *err) {
    for (size_t i = 0; i < step->node->input_count; i++) {
        const struct op_arg *arg = op_input(step->node->op, i);
        step->changed[i] = feeds_changed || !step->inputs[i]->steady;
        if (arg->is_variable)
            continue;
        if (expect_initialised(step->inputs[i], err) < 0 || check_type(step, i, err) < 0 ||
            (!arg->takes_pattern && spell_out_pattern(step->in[i], err) < 0))
            return -1;
    }
    return step->node->op->cpu(&(struct op_call){step->node, &session->cpu, step->in, step->out, step->changed,
                                                 &step->state, &session->pool, &session->scratch, err});
}

static int run_call(struct session *session, struct step *step, struct error *err) {
    struct plan *body = step->body;
    for (size_t i = 0; i < body->argument_count; i++) {
        if (expect_initialised(step->inputs[i], err) < 0)
            return -1;
        tensor_release(&body->arguments[i]);
        body->arguments[i] = tensor_borrow(step->in[i]);
    }
    if (plan_run(body, err) < 0)
        return -1;
    /* Copied, since a result may be a view of an argument whose memory is about to be recycled. */
    for (size_t i = 0; i < step->output_count; i++) {
        const struct tensor *result = plan_result(body, i);
        if (pool_resize(&session->pool, &step->out[i], result->dtype, result->shape, err) < 0 ||
            tensor_copy(&step->out[i], result, err) < 0)
            return -1;
    }
    return 0;
}

int plan_run(struct plan *plan, struct error *err) {
    struct session *session = plan->session;
    bool feeds_changed = plan->feed_version != session->feed_version;
    plan->feed_version = 0;
    for (size_t s = 0; s < plan->step_count; s++) {
        struct step *step = &plan->steps[s];
        if (step->steady && !feeds_changed)
            continue;
        if ((step->body ? run_call(session, step, err) : run_kernel(session, step, feeds_changed, err)) < 0)
            return error_wrap(err, "node '%s' (%s)", step->node->name, step->node->op_name);
        for (struct value *value = step->dying; value; value = value->next_dying)
            pool_reclaim(&session->pool, value->tensor);
    }
    for (size_t i = 0; i < plan->result_count; i++)
        if (expect_initialised(plan->results[i], err) < 0 || spell_out_pattern(plan->results[i]->tensor, err) < 0)
            return -1;
    plan->feed_version = session->feed_version;
    return 0;
}

const struct tensor *plan_result(const struct plan *plan, size_t fetch) {
    return plan->results[fetch]->tensor;
}
