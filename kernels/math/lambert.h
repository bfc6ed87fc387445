// The real branches of Lambert's W function, which solves w exp(w) = x. NaN outside their domains.
#ifndef KILOCHAIN_KERNELS_MATH_LAMBERT_H
#define KILOCHAIN_KERNELS_MATH_LAMBERT_H

#include "kernels/math/elementary.h"

// The double nearest to -1 / e. It lies just outside the domain, and counts as its end.
#define LAMBERT_BRANCH_POINT (-0.36787944117144233)

// Fritsch, Shafer and Crowley (algorithm 443, 1973). Each step quadruples the correct digits.
DEVICE double refine_lambert(double x, double w) {
    for (int step = 0; step < 3; step++) {
        const double z = (w < -2 ? log(-x) - log(-w) : log(x / w)) - w; // x / w can underflow.
        const double q = 2 * (1 + w) * (1 + w + z * (2.0 / 3));
        w += w * z / (1 + w) * (q - z) / (q - 2 * z);
    }
    return w;
}

// Starts from the series about the branch point (Corless and others, "On the Lambert W function",
// 1996). `side` is 1 for the principal branch and -1 for the other.
DEVICE double lambert_near_branch(double x, double side) {
    const double distance = fmax(x - LAMBERT_BRANCH_POINT - 1.2428753672788363e-17, 0.0);
    const double p = side * sqrt(2 * 2.718281828459045 * distance);
    const double w = POLY7(p, -1.0, 1.0, -1.0 / 3, 11.0 / 72, -43.0 / 540, 769.0 / 17280,
                           -221.0 / 8505, 680863.0 / 43545600);
    return fabs(p) < 0.03 ? w : refine_lambert(x, w);
}

COLD double lambert_w0(double x) {
    if (!(x >= LAMBERT_BRANCH_POINT))
        return NAN;
    if (x == 0 || x == INFINITY)
        return x;
    return x < -0.25 ? lambert_near_branch(x, 1) : refine_lambert(x, log1p(x));
}

COLD double lambert_wm1(double x) {
    if (!(x >= LAMBERT_BRANCH_POINT && x < 0))
        return x == 0 ? -INFINITY : NAN;
    return x < -0.25 ? lambert_near_branch(x, -1) : refine_lambert(x, log(-x) - log(-log(-x)));
}

LANE_BY_LANE(lane_lambert_w0, lambert_w0)
LANE_BY_LANE(lane_lambert_wm1, lambert_wm1)

#endif
