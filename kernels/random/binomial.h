// Binomial variates on lanes, by inversion outward from the mode (Kemp, 1986). It takes about one
// step for each standard deviation and no branches, so it beats rejection up to thousands of
// trials.
#ifndef KILOCHAIN_KERNELS_RANDOM_BINOMIAL_H
#define KILOCHAIN_KERNELS_RANDOM_BINOMIAL_H

#include "kernels/math/elementary.h"

// The count at which the probabilities, taken from floor((n + 1) p) and then alternately above and
// below it, first exceed `mass`. That is a uniform over the first probability; 0 < p <= 1/2.
COLD real lane_invert_binomial(real n, real p, real mass) {
    const real mode = lane_floor((n + 1) * p), q = 1 - p;
    real count = mode, above = mode, below = mode, upper = splat(1), lower = splat(1);
    mass -= 1;
    // Rounding can leave a little mass when the terms have run out.
    for (mask seeks = mass > splat(0); any_lane(seeks);) {
        above += 1;
        const real rise = above * q, fall = (n + 1 - below) * p, inverse = 1 / (rise * fall);
        upper *= (n + 1 - above) * p * (fall * inverse);
        lower *= below * q * (rise * inverse);
        below -= 1;
        const real rest = mass - upper;
        mass = rest - lower;
        count = blend(seeks & (mass <= splat(0)), blend(rest <= splat(0), above, below), count);
        seeks &= (mass > splat(0)) & (upper + lower > splat(0x1p-60));
    }
    return count;
}

#endif
