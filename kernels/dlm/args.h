// The arguments of the dynamic linear model's kernels.
#ifndef KILOCHAIN_KERNELS_DLM_ARGS_H
#define KILOCHAIN_KERNELS_DLM_ARGS_H

#include "kernels/gibbs/schedule.h"

// The kernels are specialised to a number of states. This is the one that is built ahead of time.
#define PREBUILT_STATES 2

// A covariance U D U', with U unit upper triangular, is packed by columns with D on the diagonal.
#define FACTOR_AT(i, j) ((j) * ((j) + 1) / 2 + (i))

// A normal belief about the states is their means, then their covariance's factor.
#define BELIEF_SIZE(states) ((states) + FACTOR_AT(0, states))

// A tile's scratch holds a square matrix, two factors, and a belief for the start and each time.
#define HISTORY_AT(states) ((states) * (states) + 2 * FACTOR_AT(0, states))
#define SCRATCH_SLOTS(states, times) (HISTORY_AT(states) + ((times) + 1) * BELIEF_SIZE(states))

// y[t] = F[t]' x[t] + v,  x[t] = G x[t-1] + w.  Variance 0 is that of v.
typedef struct {
    int length, horizon;
    const double *y;            // [series][length], NaN where missing.
    const double *initial;      // [series][belief], before the first time.
    const double *design;       // [time][state]: F.
    int design_stride;          // 0 where F is the same at all times.
    const double *transition;   // [state][state]: G.
    const int32_t *variance_of; // [state]: the variance of its w, or 0 if it has none.
    int variances;
    const double *parts; // [part][state]: the sums of states that are reported.
    int part_count;

    // A launch takes the tiles from `first_tile` on, so that its scratch memory is bounded.
    int64_t first_tile;
    double *scratch; // [block][scratch_slots][lane]
    int64_t scratch_slots;
} DlmArgs;

// The first column of each variable in the fit; -1 for one that is not kept.
typedef struct {
    int64_t observation, evolution, state, forecast;
} DlmColumns;

// The prior of a variance: its inverse has the density of a gamma, whose shape may be negative
// since the variance is cut off at exp(log_limit).
typedef struct {
    double shape, rate, log_limit;
} VariancePrior;

// No log variance is larger than this or smaller than its negative, so that no product overflows.
#define LOG_VARIANCE_LIMIT 300

// For each series, a normal approximation to the posterior of the variances' cube roots, which are
// far less skewed than their logs: their means, the spread that they imply for each log variance,
// and the lower Cholesky factor of their covariance, by rows.
enum { AT_CENTRE, AT_SPREAD, AT_ROOT };
#define GUIDE_SIZE(variances) ((variances) * (AT_ROOT + (variances)))

// A chain's memory is rows of `variances` slots. In warm-up it sums the cube roots, and in the
// rows after that their products.
enum { AT_LOG_VARIANCES, AT_TRIAL, AT_WORK, AT_SUMS, AT_PRODUCTS };
#define CHAIN_SLOTS(variances) ((variances) * (AT_PRODUCTS + (variances)))

typedef struct {
    DlmArgs model;
    Schedule schedule;
    DlmColumns columns;
    int series;
    int leaps, steps;            // Metropolis proposals of each kind in a sweep.
    const VariancePrior *priors; // [series][variance]
    double *guides;              // [series][guide]
    double *chains;              // [tile][slot][lane]
} DlmSampleArgs;

typedef struct {
    double mean, variance;
} Estimate;

typedef struct {
    DlmArgs model;
    const double *variances;       // [variance]
    double *log_likelihoods;       // [series]
    Estimate *predicted;           // [series][length + horizon]
    Estimate *filtered, *smoothed; // [series][part][length + horizon]
} DlmSmoothArgs;

#endif
