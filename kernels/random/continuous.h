// Continuous variates for one chain, at unit scale. A parameter out of range gives NaN.
//
// No expression reads the stream twice, since C and C++ leave the order of operands open.
#ifndef KILOCHAIN_KERNELS_RANDOM_CONTINUOUS_H
#define KILOCHAIN_KERNELS_RANDOM_CONTINUOUS_H

#include "kernels/math/normal.h"
#include "kernels/random/philox.h"

// By inversion, which needs no table and exactly one uniform.
COLD double random_normal(Random *random) {
    const double offset = random_uniform(random) - 0.5;
    if (fabs(offset) <= QUANTILE_CORE)
        return core_quantile(offset);
    return copysign(tail_quantile(0.5 - fabs(offset)), offset);
}

DEVICE double random_exponential(Random *random) { return -log(random_uniform(random)); }

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000), for shape >= 1.
COLD double gamma_from_one(Random *random, double shape) {
    if (!(shape < INFINITY))
        return shape;
    const double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        const double x = random_normal(random), u = random_uniform(random);
        const double w = c * x, excess = w * (3 + w * (3 + w)); // (1 + w)^3 - 1
        if (w > -1 &&
            (u < 1 - 0.0331 * SQUARE(x * x) || log(u) < 0.5 * x * x + d * (3 * log1p(w) - excess)))
            return d * (1 + w) * SQUARE(1 + w);
    }
}

// The log of a gamma variate. At shape 0.001 the variate itself underflows half of the time.
COLD double random_log_gamma(Random *random, double shape) {
    if (!(shape > 0))
        return NAN;
    if (shape >= 1)
        return log(gamma_from_one(random, shape));
    const double boosted = gamma_from_one(random, shape + 1);
    return log(boosted) - random_exponential(random) / shape;
}

DEVICE double random_gamma(Random *random, double shape) {
    return shape >= 1 ? gamma_from_one(random, shape) : exp(random_log_gamma(random, shape));
}

// An angle in [-pi, pi] about zero. Best and Fisher, "Efficient simulation of the von Mises
// distribution" (1979), with their wrapped Cauchy proposal written in tangents of half angles,
// which stay accurate at any concentration.
COLD double random_von_mises(Random *random, double concentration) {
    if (!(concentration >= 0 && concentration < 1e300))
        return concentration > 0 ? 0 : NAN;
    // Their r is 1 + gap / concentration.
    const double gap = 0.5 + 0.25 / (hypot(concentration, 0.5) + concentration);
    const double spread = sqrt(gap / (gap + 2 * concentration));
    for (;;) {
        const double t = spread * tan(PI * (random_uniform(random) - 0.5));
        const double c = gap + 2 * concentration * (t * t / (1 + t * t));
        const double u = random_uniform(random);
        if (u < c * (2 - c) || log(c / u) + 1 >= c)
            return 2 * atan(t);
    }
}

#endif
