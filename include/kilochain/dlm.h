// Dynamic linear models (West and Harrison, 1997), for one series or many:
//
//     y[t] = F[t]' x[t] + v    v ~ normal(0, V)
//     x[t] = G x[t-1] + w      w ~ normal(0, W), diagonal      x[0] ~ normal(m0, C0)
//
// A model is a sum of parts: level, slope, trend3 and so on, season, one for each regressor, and
// state1, state2 and so on for the states of given matrices. Each part that is not static has a
// variance, W[i], in that order.
#ifndef KILOCHAIN_DLM_H
#define KILOCHAIN_DLM_H

#include "kilochain/columns.h"
#include "kilochain/fit.h"
#include "kilochain/priors.h"

#define KC_DLM_MAX_STATES 64

// Start from zeros, which leave every part out.
typedef struct {
    // The polynomial's order: 1 for a level, 2 for a level and a slope. KC_AUTOMATIC is a level
    // unless there are matrices.
    int trend;
    double period; // Of the season.
    int harmonics; // Sinusoids that make the season; 0 gives it an effect for each time instead.
    const kc_columns *regressors; // With a row for each time, those of the horizon included.
    kc_data *matrices;            // F, G and optionally m0 and C0.
    const char *const *statics;   // The names of the parts with no noise, up to a NULL.

    // Of each state, unless `matrices` gives its own. A variance of 0 asks for a vague start on the
    // data's scale.
    double initial_mean, initial_variance;
} kc_dlm_model;

typedef struct {
    int count;
    struct {
        char name[64];
        bool is_static;
    } part[KC_DLM_MAX_STATES];
} kc_dlm_parts;

KC_API kc_status kc_dlm_list_parts(const kc_dlm_model *model, kc_dlm_parts *parts, kc_error *error);

// Start from kc_dlm_defaults().
typedef struct {
    kc_chain_options chains; // For each series.
    int marginal_moves;      // Rounds of Metropolis moves in an iteration; 0 for Gibbs draws alone.

    // On 1 / V and on each 1 / W[i]. A shape of 0 asks for a uniform prior on the standard
    // deviation, up to a thousand times the data's typical change.
    kc_gamma observation_prior, state_prior;
    int horizon;
    bool keeps_states;
} kc_dlm_options;

KC_API kc_dlm_options kc_dlm_defaults(void);

// Samples V, W[i], forecast[h] and, if asked, state[t,part]. With several series each has its own
// chains and variances, and each variable has the series as a further, first index.
KC_API kc_status kc_dlm(const kc_dlm_model *model, const kc_columns *series,
                        const kc_dlm_options *options, kc_fit **fit, kc_error *error);

typedef struct {
    const double *variances; // V, then each W[i].
    int variance_count;
    int horizon;
    kc_device_options device;
} kc_kalman_options;

typedef struct {
    double mean, variance;
} kc_estimate;

typedef struct {
    int64_t times;                 // Those of the data, then those of the horizon.
    const double *log_likelihoods; // [series]
    const kc_estimate *predicted;  // [series][time]: y given the times before.
    const kc_estimate *filtered;   // [series][part][time]: given the times up to this one.
    const kc_estimate *smoothed;   // [series][part][time]: given all.
} kc_kalman;

// The Kalman filter and smoother at given variances.
KC_API kc_status kc_dlm_smooth(const kc_dlm_model *model, const kc_columns *series,
                               const kc_kalman_options *options, kc_kalman **kalman,
                               kc_error *error);
KC_API void kc_kalman_free(kc_kalman *kalman);

#endif
