// Reductions that need no sort: of the sampler's statistics, and of log likelihoods.
#ifndef KILOCHAIN_KERNELS_REDUCE_TOTALS_H
#define KILOCHAIN_KERNELS_REDUCE_TOTALS_H

#include "kernels/types.h"

// The draws that a block takes: of the sampler's statistics, and to sum over all columns.
enum { TOTALS_CHUNK = 4096, ROW_SUMS_CHUNK = 256 };

typedef struct {
    double divergences, max_depth_hits;
    double energy_steps;               // The sum of their squares.
    double energy_sum, energy_squares; // About the first draw's energy.
} SamplerTotals;

typedef struct {
    const double *diverging, *tree_depth, *energy; // [chain][draw], or NULL.
    int64_t length, draws;
    double max_depth;
    SamplerTotals *totals; // [chunk]
} SamplerArgs;

typedef struct {
    const double *columns; // [count][length]
    int64_t count, length;
    double *results; // [length] for the sums of rows, [count] for the log means.
} LikelihoodArgs;

#endif
