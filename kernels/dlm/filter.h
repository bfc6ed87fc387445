// The Kalman filter on one series, with other variances in each lane.
#ifndef KILOCHAIN_KERNELS_DLM_FILTER_H
#define KILOCHAIN_KERNELS_DLM_FILTER_H

#include "kernels/dlm/belief.h"

typedef struct {
    const DlmArgs *model;
    int64_t number;
    const double *y; // [length]
    real *scratch;   // A tile view, which begins with room for a square matrix.
} Series;

typedef struct {
    real observation;
    Vector states;
} Noise;

DEVICE Series series_of_block(const DlmArgs *model, int64_t number, int64_t block) {
    const Series series = {model, number, model->y + number * model->length,
                           tile_view(model->scratch + block * model->scratch_slots * LANES)};
    return series;
}

// Room for factor 0 or 1.
DEVICE real *factor_room(const Series *series, int number) {
    return series->scratch + SLOT(STATES * STATES + number * FACTOR_SIZE);
}

// The filter's belief after this many times.
DEVICE real *history_at(const Series *series, int times) {
    return series->scratch + SLOT(HISTORY_AT(STATES) + (int64_t)times * BELIEF_SIZE(STATES));
}

DEVICE const double *design_at(const DlmArgs *model, int t) {
    return model->design + (int64_t)t * model->design_stride;
}

DEVICE bool is_observed(const Series *series, int t) {
    return t < series->model->length && fabs(series->y[t]) < INFINITY;
}

DEVICE void start_belief(const Series *series, Belief *belief) {
    const double *initial = series->model->initial + series->number * BELIEF_SIZE(STATES);
    FOR_STATES (i, 0, STATES)
        belief->mean.at[i] = splat(initial[i]);
    FOR_STATES (i, 0, FACTOR_SIZE)
        belief->factor.at[CELL(i)] = splat(initial[STATES + i]);
}

// Takes in the observation at time t, if any. Returns the log of its predictive density.
STEP real observe(const Series *series, int t, real noise, Belief *belief) {
    if (!is_observed(series, t))
        return splat(0);
    const double *design = design_at(series->model, t);
    const real surprise = series->y[t] - dot(design, &belief->mean);
    Vector sums, gain;
    weigh_columns(design, &belief->factor, &sums);
    const real variance = narrow(&belief->factor, &sums, noise, &gain);
    shift(&belief->mean, &gain, surprise);
    return -0.5 * (lane_log_positive(variance) + surprise * surprise / variance) - LOG_ROOT_TWO_PI;
}

// Returns the log likelihood. The history is written only if asked for.
COLD real filter(const Series *series, const Noise *given, bool keeps_history) {
    const Noise noise = *given;
    Belief belief;
    PLACE(belief.factor, factor_room(series, 0));
    start_belief(series, &belief);
    real log_likelihood = splat(0);
    for (int t = 0;; t++) {
        if (keeps_history)
            store_belief(history_at(series, t), &belief);
        if (t == series->model->length)
            return log_likelihood;
        advance(&belief, series->model->transition, &noise.states, series->scratch);
        log_likelihood += observe(series, t, noise.observation, &belief);
    }
}

#endif
