#include "model/pair/activity.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

float activity_weight(float age, enum horizon horizon) {
    static const float INVERSES[HORIZONS] = {3, 12, 50, 200};
    return expf(-age * INVERSES[horizon]);
}

/* Follows the records in their order. Those of one time have one age. */
struct clock {
    const struct edge_list *records;
    size_t next_time; /* the first record that is later than the last one asked about */
};

static float age_of(struct clock *clock, size_t record) {
    const struct edge_list *records = clock->records;
    while (clock->next_time < records->count && records->times[clock->next_time] <= records->times[record])
        clock->next_time++;
    return (float)(records->count - clock->next_time) / (float)records->count;
}

float *activity_of_nodes(const struct edge_list *records, size_t nodes, struct error *err) {
    float *activity = alloc_array(nodes, sizeof *activity, err);
    struct clock clock = {records};
    for (size_t i = 0; activity && i < records->count; i++) {
        float weight = activity_weight(age_of(&clock, i), HORIZON_MIDDLE);
        activity[records->items[i].a] += weight;
        activity[records->items[i].b] += weight;
    }
    return activity;
}

struct event {
    struct edge arc;
    float age, idle_time, weights[HORIZONS];
    bool makes_link;
};

static void count_event(struct node_activity *node, const struct event *event, enum arc_end end) {
    for (size_t h = 0; h < HORIZONS; h++) {
        node->records[h] += event->weights[h];
        node->at_end[end][h] += event->weights[h];
        node->new_links[h] += event->makes_link ? event->weights[h] : 0;
    }
    node->first_age = MAX(node->first_age, event->age);
    node->last_age = event->age;
    node->idle_time = event->idle_time;
}

static void add_to_taste(const struct activity *activity, const struct arcs *arcs, const struct event *event) {
    const float *factor = arcs_factor(arcs, event->arc.b, AS_TARGET);
    float *taste = activity->tastes + (size_t)event->arc.a * SVD_RANK;
    float weight = event->weights[HORIZON_MIDDLE] / (1 + arcs->profiles[event->arc.b].degree[AS_TARGET]);
    for (size_t k = 0; k < SVD_RANK; k++)
        taste[k] += weight * factor[k];
}

static void follow_records(const struct activity *activity, const struct dataset *dataset,
                           const struct edge_snapshot *snapshot, const struct csr *graph, const struct arcs *arcs,
                           bool *is_made) {
    const struct edge_list *records = &snapshot->records;
    struct clock clock = {records};
    double last = records->times[records->count - 1], span = last - records->times[0];
    for (size_t i = 0; i < records->count; i++) {
        struct event event = {.arc = dataset_orient(dataset, records->items[i]),
                              .age = age_of(&clock, i),
                              .idle_time = span > 0 && isfinite(span) ? (float)((last - records->times[i]) / span) : 0};
        ptrdiff_t link = record_is_link(records, i) ? edge_list_find(&snapshot->links, records->items[i]) : -1;
        for (enum horizon h = 0; h < HORIZONS; h++)
            event.weights[h] = activity_weight(event.age, h);
        if (link >= 0) {
            event.makes_link = !is_made[link];
            is_made[link] = true;
            activity->edge_ages[csr_find(graph, event.arc.a, event.arc.b)] = event.age;
            activity->edge_ages[csr_find(graph, event.arc.b, event.arc.a)] = event.age;
        }
        if (link >= 0 && activity->tastes)
            add_to_taste(activity, arcs, &event);
        count_event(&activity->nodes[event.arc.a], &event, AS_SOURCE);
        count_event(&activity->nodes[event.arc.b], &event, AS_TARGET);
    }
}

int activity_build(struct activity *activity, const struct dataset *dataset, const struct edge_snapshot *snapshot,
                   const struct csr *graph, const struct arcs *arcs, struct error *err) {
    size_t nodes = dataset->ids.count;
    *activity = (struct activity){0};
    if (!(activity->nodes = alloc_huge_array(nodes, sizeof *activity->nodes, err)) ||
        !(activity->edge_ages = alloc_array(csr_entries(graph), sizeof *activity->edge_ages, err)) ||
        (arcs->factors && !(activity->tastes = alloc_huge_array(nodes, sizeof(float[SVD_RANK]), err))))
        return -1;
    for (size_t node = 0; node < nodes; node++)
        activity->nodes[node].last_age = activity->nodes[node].idle_time = 1;
    bool *is_made = alloc_array(snapshot->links.count, sizeof *is_made, err);
    if (!is_made)
        return -1;
    if (snapshot->records.count)
        follow_records(activity, dataset, snapshot, graph, arcs, is_made);
    free(is_made);
    return 0;
}

void activity_release(struct activity *activity) {
    free(activity->nodes);
    free(activity->edge_ages);
    free(activity->tastes);
    *activity = (struct activity){0};
}
