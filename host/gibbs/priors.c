// Priors as users state them.
#include "kilochain/priors.h"

#include <math.h>

#include "host/base/error.h"

kc_status kc_gamma_from_moments(double mean, double variance, kc_gamma *gamma, kc_error *error) {
    REQUIRE(error, gamma);
    if (!(mean > 0 && variance > 0))
        return FAIL(error, KC_BAD_OPTION, "'%g,%g' is not a positive mean and variance", mean,
                    variance);
    // A shape of 0 would ask for the default prior.
    const double rate = mean / variance;
    *gamma = (kc_gamma){fmax(mean * rate, G_MINDOUBLE), rate};
    return KC_OK;
}
