// Stan programs: sampling with NUTS, prediction, and the log density itself.
#ifndef KILOCHAIN_STAN_H
#define KILOCHAIN_STAN_H

#include "kilochain/data.h"
#include "kilochain/fit.h"

// A parsed Stan program. It is compiled when it meets its data, which may be NULL if it needs none.
typedef struct kc_model kc_model;

KC_API kc_status kc_model_read(const char *path, kc_model **model, kc_error *error);

// The name stands for the file in messages, and #include is relative to it.
KC_API kc_status kc_model_parse(const char *name, const char *text, kc_model **model,
                                kc_error *error);
KC_API void kc_model_free(kc_model *model);

// Start from kc_sample_defaults().
typedef struct {
    kc_chain_options chains;
    double adapt_delta; // The acceptance target; 0 lets warm-up choose it.
    int max_depth;
    double init_radius; // Unconstrained starting values are uniform within this of zero.
    // Unless it is 0, the chains go on until the verdict holds with at least this bulk and tail
    // ESS, or more draws would not help.
    double target_ess;
} kc_sample_options;

KC_API kc_sample_options kc_sample_defaults(void);

KC_API kc_status kc_sample(const kc_model *model, kc_data *data, const kc_sample_options *options,
                           kc_fit **fit, kc_error *error);

typedef struct {
    uint64_t seed;
    kc_progress progress;
    kc_storage_options storage; // Predictions cannot be resumed.
} kc_predict_options;

// Runs the generated quantities for each draw of a fit, on the fit's device and with other data.
// If the fit has not converged, neither have the predictions.
KC_API kc_status kc_predict(const kc_model *model, kc_data *data, const kc_fit *fit,
                            const kc_predict_options *options, kc_fit **predictions,
                            kc_error *error);

// The log density on the unconstrained scale, Jacobian included, compiled for one device.
typedef struct kc_density kc_density;

KC_API kc_status kc_density_new(const kc_model *model, kc_data *data, kc_device_options device,
                                kc_density **density, kc_error *error);
KC_API int kc_density_dimension(const kc_density *density);

// Evaluates points[count][dimension] into lp[count] and gradients[count][dimension]. A point that
// the program rejects is an error that gives the cause.
KC_API kc_status kc_density_evaluate(kc_density *density, const double *points, int64_t count,
                                     double *lp, double *gradients, kc_error *error);
KC_API void kc_density_free(kc_density *density);

#endif
