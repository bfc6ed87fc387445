// A Dirichlet-process mixture of normals, truncated at C components. Normals take a precision.
//
//     y[i] ~ normal(mu[z[i]], tau[z[i]])    z[i] ~ categorical(pi)    pi ~ stick_breaking(alpha)
//     mu[j] ~ normal(amu, bmu tau[j])       tau[j] ~ gamma(tau_shape, bprec)
//
// The fit holds K (the number of occupied components), alpha if it has a prior, amu, bmu, bprec,
// pi, mu, tau, occupied, and dens: the mixture's density on a grid, labelled by the grid's points.
#ifndef KILOCHAIN_MIXTURE_H
#define KILOCHAIN_MIXTURE_H

#include "kilochain/fit.h"
#include "kilochain/priors.h"

// Evenly spaced points, both ends included.
typedef struct {
    double from, to;
    int points;
} kc_grid;

// Start from kc_mixture_defaults() or kc_mixture_galaxy(). A count of KC_AUTOMATIC, or a number
// that is NaN, is chosen to suit the data.
typedef struct {
    kc_chain_options chains;
    int sweeps;     // In an iteration.
    int pair_moves; // Attempts to split or merge components in a sweep; 0 for Gibbs draws alone.

    int truncation;
    double alpha;         // Fixed, unless...
    kc_gamma alpha_prior; // ...this is other than all zeros.
    kc_normal amu;
    kc_gamma bmu, bprec;
    double tau_shape;
    double resolution; // The step to which values were rounded. With ties it is their least gap.
    kc_grid grid;
    const char *name; // What the values are called, as kc_fit_name_observed takes it; or NULL.
} kc_mixture_options;

// Priors and a grid that follow the data's location and scale.
KC_API kc_mixture_options kc_mixture_defaults(void);

// The model and grid of The BUGS Book (Lunn et al., 2012), example 11.8.1.
KC_API kc_mixture_options kc_mixture_galaxy(void);

// Values that are NaN are missing, and are left out with a warning.
KC_API kc_status kc_mixture(const double *values, int64_t count, const kc_mixture_options *options,
                            kc_fit **fit, kc_error *error);

// Whether kc_mixture made the fit, which may since have been stored and read.
KC_API bool kc_fit_is_mixture(const kc_fit *fit);

#endif
