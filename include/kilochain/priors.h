// Priors that the Gibbs samplers share.
#ifndef KILOCHAIN_PRIORS_H
#define KILOCHAIN_PRIORS_H

#include "kilochain/core.h"

// Its mean is shape / rate, and its variance shape / rate^2.
typedef struct {
    double shape, rate;
} kc_gamma;

KC_API kc_status kc_gamma_from_moments(double mean, double variance, kc_gamma *gamma,
                                       kc_error *error);

typedef struct {
    double mean, precision;
} kc_normal;

#endif
