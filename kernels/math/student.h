// The quantile of Student's t distribution.
#ifndef KILOCHAIN_KERNELS_MATH_STUDENT_H
#define KILOCHAIN_KERNELS_MATH_STUDENT_H

#include "kernels/math/incomplete.h"
#include "kernels/math/normal.h"

// Newton's method in u = log(t^2 / freedom). The log of the tail is concave in u, so the steps
// converge from any start.
COLD double student_t_quantile(double p, double freedom) {
    if (!(freedom > 0))
        return NAN;
    const double z = normal_quantile(p);
    if (z == 0 || !(fabs(z) < INFINITY) || freedom > 1e20)
        return z;
    const Dual a = dual(freedom / 2, 0), b = dual(0.5, 0);
    const double target = log(2 * fmin(p, 1 - p));
    // Far out the tail is a power of t. That bounds u, and in the end is exact.
    const double log_beta = -log_beta_front(a, b, 0.5, 0.5).value - (a.value + 0.5) * LOG_TWO;
    const double bound = freedom < 100 ? -(target + log(a.value) + log_beta) / a.value : 20;
    double u = bound > 40 ? bound : log(z * z / freedom);
    for (int step = 0; step < 100 && bound <= 40; step++) {
        const double x = 1 / (1 + exp(u)), y = exp(u) * x;
        const double tail = log_incomplete_beta(a, b, x, y).value;
        const double change = (tail - target) * exp(tail - log_beta_front(a, b, x, y).value);
        u = fmin(u + change, bound);
        if (fabs(change) < 1e-9)
            break;
    }
    return copysign(sqrt(freedom) * exp(u / 2), z);
}

#endif
