// How well a fit predicts new observations, from its log likelihoods, and which of several does so
// best: PSIS-LOO and WAIC (Vehtari, Gelman and Gabry 2017), as R's `loo` computes them.
#ifndef KILOCHAIN_COMPARE_H
#define KILOCHAIN_COMPARE_H

#include "kilochain/fit.h"

typedef struct {
    // The variable of log likelihoods, one for each observation. NULL means log_lik, or else the
    // only one named log_lik_* or *_log_lik.
    const char *variable;
    kc_progress progress;
} kc_loo_options;

// A sum over the observations, and its standard error.
typedef struct {
    double value, se;
} kc_total;

// One observation.
typedef struct {
    double elpd_loo, p_loo;
    double mcse_elpd_loo;
    double pareto_k; // Infinite where the tail is too short or too tied to fit.
    double ess;      // Of the importance weights.
    double r_eff;    // The effective sample size of the likelihood's draws, over their number.
    double elpd_waic, p_waic;
} kc_loo_point;

typedef struct {
    kc_variable variable;
    int64_t draws; // In all chains.
    int64_t count;
    const kc_loo_point *points; // [count], in Stan's order: the first index is the fastest.
    const char *const
        *labels; // [variable.dims[0]] and a NULL: the fit's, or NULL if they do not fit.

    kc_total elpd_loo, p_loo, looic;
    kc_total elpd_waic, p_waic, waic;
    double mcse_elpd_loo; // NaN if any Pareto k is above the threshold.

    double k_threshold;      // The greatest Pareto k that this many draws make reliable.
    int64_t high_k_count;    // Observations above it,
    int64_t extreme_k_count; // and those of them above 1.
    int warning_count;
    const char *const *warnings;
} kc_loo;

// Reduces the log likelihoods on the fit's device. Options may be NULL.
KC_API kc_status kc_fit_loo(const kc_fit *fit, const kc_loo_options *options, kc_loo **loo,
                            kc_error *error);
KC_API void kc_loo_free(kc_loo *loo);

typedef enum { KC_CRITERION_LOO = 0, KC_CRITERION_WAIC } kc_criterion;

typedef struct {
    int index;          // Among the fits as they were given.
    kc_total elpd_diff; // Its elpd less the best one's, observation by observation.
} kc_rank;

// Fills ranks[count], the best first. The fits must be of the same observations; `names` are what
// a message calls them.
KC_API kc_status kc_loo_compare(const kc_loo *const *loos, const char *const *names, int count,
                                kc_criterion criterion, kc_rank *ranks, kc_error *error);

#endif
