#include "train/pair_overlap.h"

#include "sys/stop.h"
#include "sys/workers.h"
#include "train/trainer.h"

static void *prepare_pair_model(void *trainer) {
    struct trainer *t = trainer;
    workers_prepare_thread();
    t->overlap.outcome = pair_training_start(&t->pair, t->overlap.trains_network, &t->overlap.err);
    return NULL;
}

static int remember_start(struct trainer *t) {
    struct pair_overlap *o = &t->overlap;
    o->record = t->record;
    o->goal = t->goal;
    if (variable_copies_open(&o->variables, &t->session, t->model.variable_count, t->err) < 0)
        return -1;
    for (size_t i = 0; i < t->model.variable_count; i++)
        if (variable_copies_take(&o->variables, i, t->model.variables[i].node, t->err) < 0)
            return -1;
    return 0;
}

/* Scoring a best step later would need an MLP decoder's weights of that step too, so such a model waits at once. */
int pair_overlap_start(struct trainer *t, bool trains_network) {
    struct pair_overlap *o = &t->overlap;
    if (!t->session.gpu || t->model.description.config.decoder != DECODER_INNER_PRODUCT)
        return 0;
    if (trains_network && remember_start(t) < 0) /* nothing else can be cut short */
        return -1;
    o->trains_network = trains_network;
    o->is_running = pthread_create(&o->thread, NULL, prepare_pair_model, t) == 0;
    workers_leave_to_others(o->is_running);
    return 0;
}

static void join_thread(struct pair_overlap *o) {
    pthread_join(o->thread, NULL);
    o->is_running = false;
    workers_leave_to_others(false);
}

static int return_to_start(struct trainer *t) {
    struct pair_overlap *o = &t->overlap;
    if (session_collect(&t->session, t->err) < 0 || variable_copies_collect(&o->variables, t->err) < 0)
        return -1;
    for (size_t i = 0; i < t->model.variable_count; i++)
        if (tensor_copy(&t->session.variables[t->model.variables[i].node], &o->variables.values[i], t->err) < 0)
            return -1;
    t->record = o->record;
    t->goal = o->goal;
    t->embedded_step = NO_STEP;
    t->best_unsaved = false;
    t->early_stop = NOT_EARLY;
    return 1;
}

/* Add what trainer_remember_best had to leave out. */
static int complete_best(struct trainer *t) {
    const struct model *model = &t->model;
    for (size_t i = 0; i < model->variable_count; i++)
        if (model->variables[i].kind == VARIABLE_PAIR &&
            variable_copies_take(&t->best, i, model->variables[i].node, t->err) < 0)
            return -1;
    if (t->pair.joins && !(t->best_logits = pair_training_measure(&t->pair, &t->overlap.best_embeddings, t->err)))
        return -1;
    return 0;
}

int pair_overlap_finish(struct trainer *t) {
    struct pair_overlap *o = &t->overlap;
    if (!o->is_running)
        return 0;
    join_thread(o);
    int rc = o->outcome;
    if (rc < 0)
        *t->err = o->err;
    else if (rc > 0)
        rc = return_to_start(t);
    else if (t->best_unsaved)
        rc = complete_best(t);
    pair_overlap_release(o);
    return rc;
}

void pair_overlap_release(struct pair_overlap *o) {
    if (o->is_running) {
        stop_request();
        join_thread(o);
    }
    tensor_release(&o->best_embeddings);
    variable_copies_release(&o->variables);
}
