// A thread's view of its chains in the dynamic linear model's sampler.
#ifndef KILOCHAIN_KERNELS_DLM_CHAIN_H
#define KILOCHAIN_KERNELS_DLM_CHAIN_H

#include "kernels/dlm/filter.h"
#include "kernels/gibbs/chains.h"

typedef struct {
    const DlmSampleArgs *args;
    Chains chains;
    Series series;
    int variances;
    const VariancePrior *priors; // [variance]
    const double *guide;
    real *log_variances, *trial, *work; // [variance], tile views.
} Chain;

DEVICE Chain chain_of_block(const DlmSampleArgs *args, int64_t block) {
    const int count = args->model.variances;
    const int64_t tile = args->model.first_tile + block;
    const int64_t number = tile / tiles_in_group(&args->schedule);
    real *memory = tile_view(args->chains + tile * CHAIN_SLOTS(count) * LANES);
    const Chain chain = {args,
                         chains_of_tile(&args->schedule, tile),
                         series_of_block(&args->model, number, block),
                         count,
                         args->priors + number * count,
                         args->guides + number * GUIDE_SIZE(count),
                         memory + SLOT(AT_LOG_VARIANCES * count),
                         memory + SLOT(AT_TRIAL * count),
                         memory + SLOT(AT_WORK * count)};
    return chain;
}

DEVICE double guide_at(const Chain *chain, int row, int v) {
    return chain->guide[row * chain->variances + v];
}

DEVICE real cube_root_of(real log_variance) { return lane_exp(log_variance / 3); }

DEVICE mask is_allowed(const VariancePrior *prior, real log_variance) {
    return (log_variance > -LOG_VARIANCE_LIMIT) & (log_variance < prior->log_limit);
}

DEVICE void noise_at(const Chain *chain, const real *log_variances, Noise *noise) {
    noise->observation = lane_exp(log_variances[0]);
    FOR_STATES (i, 0, STATES) {
        const int v = chain->args->model.variance_of[i];
        noise->states.at[i] = v ? lane_exp(log_variances[SLOT(v)]) : splat(0);
    }
}

// Stores one element of a variable whose first index is the series.
DEVICE void keep_element(const Chain *chain, int64_t first_column, int64_t element, int draw,
                         real value) {
    keep_value(&chain->chains, first_column + element * chain->args->series + chain->series.number,
               draw, value);
}

#endif
