// Priors that the Gibbs samplers share.
#ifndef KILOCHAIN_PRIORS_H
#define KILOCHAIN_PRIORS_H

// Its mean is shape / rate, and its variance shape / rate^2.
typedef struct {
    double shape, rate;
} kc_gamma;

typedef struct {
    double mean, precision;
} kc_normal;

#endif
