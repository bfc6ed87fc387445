// Bessel functions. Chiefly the log of the modified one of the first kind, I_v(x), for v, x >= 0.
#ifndef KILOCHAIN_KERNELS_MATH_BESSEL_H
#define KILOCHAIN_KERNELS_MATH_BESSEL_H

#include "kernels/math/gamma.h"

// The power series (DLMF 10.25.2), whose terms are all positive.
DEVICE double log_bessel_series(double v, double x) {
    double term = 1, rest = 0;
    for (int k = 1; term > 0x1p-56 * rest; k++) {
        term *= 0.25 * x * x / (k * (k + v));
        rest += term;
    }
    const double front = v == 0 ? 0 : v * (log(x) - LOG_TWO) - ON_DOUBLE(lgamma_positive, v + 1);
    return front + log1p(rest);
}

// Debye's expansion (DLMF 10.41.3) in powers of 1 / r, r = hypot(v, x), which holds at v = 0 too.
DEVICE double log_bessel_debye(double v, double x, double r) {
    const double q = SQUARE(v / r), inverse = 1 / r;
    const double rest =
        inverse *
        POLY3(inverse, POLY1(q, 3.0, -5.0) / 24, POLY2(q, 81.0, -462.0, 385.0) / 1152,
              POLY3(q, 30375.0, -369603.0, 765765.0, -425425.0) / 414720,
              POLY4(q, 4465125.0, -94121676.0, 349922430.0, -446185740.0, 185910725.0) / 39813120);
    return r - v * asinh(v / x) - 0.5 * log(r) - LOG_ROOT_TWO_PI + log1p(rest);
}

COLD double log_bessel_i(double v, double x) {
    if (!(v >= 0 && x >= 0))
        return NAN;
    if (x == INFINITY)
        return x;
    const double r = hypot(v, x);
    return r < 300 || x < 1 ? log_bessel_series(v, x) : log_bessel_debye(v, x, r);
}

LANE_BY_LANE_2(lane_log_bessel_i, log_bessel_i)

// J and Y of a whole order, from the C library. CUDA's gives NaN for a negative one, so we reflect.
DEVICE double bessel_of_order(bool is_second_kind, double order, double x) {
    if (!(fabs(order) <= 0x7fffffff))
        return NAN;
    const int n = (int)fabs(order);
    return (order < 0 && n % 2 ? -1 : 1) * (is_second_kind ? yn(n, x) : jn(n, x));
}

COLD real lane_bessel_j(real n, real x) {
    EACH_LANE(x, bessel_of_order(false, lane_of(n, l), lane_of(x, l)));
}

COLD real lane_bessel_y(real n, real x) {
    EACH_LANE(x, bessel_of_order(true, lane_of(n, l), lane_of(x, l)));
}

#endif
