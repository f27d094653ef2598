/* What a run will need, before it starts. */
#ifndef GAE_TRAIN_FORECAST_H
#define GAE_TRAIN_FORECAST_H

#include "train/memory_probe.h"

struct trainer;

/* In bytes. They follow from the model and the dataset alone, so that a choice which rests on them is the same each
 * time. */
struct memory_forecast {
    double data;       /* the program, the dataset and its ids */
    double variables;  /* with the optimizer's state */
    double copies;     /* of them: the best step's, and the anchors */
    double pair_model; /* while that is trained, before the first step */
    double graph;      /* the adjacency matrix and whatever else is read at random */
    struct step_memory step;
    double nodes;
};

int forecast_memory(const struct trainer *trainer, bool fusion, struct memory_forecast *forecast, struct error *err);
/* While steps are taken on the whole graph. */
double forecast_whole_steps(const struct memory_forecast *forecast);
/* At the most, in a run on the whole graph. */
double forecast_whole_peak(const struct memory_forecast *forecast);
/* Before a long or large run, say how much memory and time to expect. */
void forecast_announce(const struct trainer *trainer, double bytes);

#endif
