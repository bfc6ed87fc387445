// The summary of a fit: statistics, diagnostics and a verdict.
#ifndef KILOCHAIN_SUMMARY_H
#define KILOCHAIN_SUMMARY_H

#include "kilochain/fit.h"

#define KC_MAX_QUANTILES 16

typedef struct {
    int quantile_count; // 0 means the levels 0.05 and 0.95.
    double quantiles[KC_MAX_QUANTILES];
    kc_progress progress;
} kc_summary_options;

// One scalar. A statistic that its draws leave undefined is NaN.
typedef struct {
    const char *name;  // As in Stan: phi[1], L[2,1], lp__.
    const char *label; // The name of its row, or NULL.
    bool is_constant;
    double mean, median, sd, mad;
    double quantiles[KC_MAX_QUANTILES];
    double rhat, nested_rhat;
    double ess_bulk, ess_tail;
    double ess_chain_means; // From the spread of the chains' means.
    double mcse_mean, mcse_sd;
} kc_summary_row;

// The log predictive density from a variable of log likelihoods: one whose name is log_lik, starts
// with log_lik_ or ends with _log_lik.
typedef struct {
    const char *name;
    double joint;         // log mean_s prod_n p(y[n] | draw s)
    double pointwise_sum; // sum_n log mean_s p(y[n] | draw s)
    int64_t count;
    const double *pointwise;
} kc_predictive;

typedef struct {
    bool converged;
    bool needs_more_draws; // It is not converged, and longer chains may be all that it takes.
    double least_ess; // Bulk or tail, of the variables that the verdict rests on; infinite if none
                      // vary.
    bool wants_shorter_steps; // NUTS shows signs of a funnel, even if too faint to fail the run.
    const char *verdict;      // In plain words, with what to do next.
    int warning_count;
    const char *const *warnings;

    int64_t divergences;
    int64_t max_depth_hits;
    double ebfmi; // NaN for a sampler with no energy.
    int outlying_chain_count;
    const int *outlying_chains; // Numbered from 0, the worst first.

    int quantile_count;
    double quantiles[KC_MAX_QUANTILES];
    int64_t row_count;
    const kc_summary_row *rows;
    int predictive_count;
    const kc_predictive *predictives;

    kc_run run; // The fit's, with the summary's own seconds added.
} kc_summary;

// Reduces the draws on the device that holds them. Options may be NULL.
KC_API kc_status kc_fit_summarise(const kc_fit *fit, const kc_summary_options *options,
                                  kc_summary **summary, kc_error *error);
KC_API void kc_summary_free(kc_summary *summary);

#endif
