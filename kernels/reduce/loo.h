// Leave-one-out and WAIC terms from columns of log likelihoods.
#ifndef KILOCHAIN_KERNELS_REDUCE_LOO_H
#define KILOCHAIN_KERNELS_REDUCE_LOO_H

#include "kernels/reduce/batch.h"

enum {
    LEAST_TAIL = 5,  // Fewer ratios are not smoothed.
    LEAST_GRID = 30, // The Pareto fit tries this many scales, and the root of the tail's size more.
};

typedef struct {
    int64_t fault_count; // Draws that are not finite. If there are any, only `fault` is filled in.
    double fault;        // One of them.
    double lpd;          // The log of the mean likelihood.
    double variance;     // Of the log likelihood.
    double r_eff, pareto_k;
    double elpd_loo, mcse, ess;
} LooTerms;

typedef struct {
    SplitShape shape;
    const double *columns;  // [column][chain][draw]
    const double *twiddles; // [2 * padded][cosine, sine]

    // A column has two arrays of `room` doubles, and then one of `work_size`, which serves first a
    // series and then the grid of the Pareto fit. Both are multiples of the widest vector.
    double *scratch;
    int64_t room, work_size;

    LooTerms *terms; // [column]
} LooArgs;

#endif
