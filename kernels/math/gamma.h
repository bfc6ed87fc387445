// The log of the gamma function and its derivatives.
//
// From STIRLING_FROM upwards they use Stirling's series (DLMF 5.11), below it rational functions
// from tests/kernels/fixtures/fit_coefficients.py, and below zero the reflection formula.
#ifndef KILOCHAIN_KERNELS_MATH_GAMMA_H
#define KILOCHAIN_KERNELS_MATH_GAMMA_H

#include "kernels/math/elementary.h"

#define STIRLING_FROM 10.0

// What Stirling's formula lacks, given 1 / x.
#define STIRLING_SERIES(inverse)                                                                   \
    ((inverse)*POLY6(SQUARE(inverse), 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188,   \
                     -691.0 / 360360, 1.0 / 156))

// pi x, less the nearest multiple of pi.
DEVICE real reflection_angle(real x) { return PI * (x - lane_round(x)); }

COLD real lgamma_positive(real x) {
    const real top =
        POLY9(x, 0.5772156649015326, 1.6974607166222317, 1.9458704176024662, 1.1082101603331984,
              0.3325203755706912, 0.051803526415497, 0.003900452567749792, 0.00012199380043232582,
              1.1258715432828386e-06, 5.777527249687079e-10);
    const real bottom =
        POLY9(x, 1.0, 3.365660711020637, 4.531874663429948, 3.1386295875487056, 1.2008858983157815,
              0.2549731706730588, 0.02885555668058804, 0.0015918963060306266,
              3.6009636307926116e-05, 2.2402131612977868e-07);
    const real inverse = 1 / x, log_x = lane_log(x);
    const real small = x * (x - 1) * top / bottom - log_x;
    const real large = (x - 0.5) * (log_x - 1) + (LOG_ROOT_TWO_PI - 0.5 + STIRLING_SERIES(inverse));
    return blend(x < STIRLING_FROM, blend(x == 2, splat(0), small), large);
}

COLD real lgamma_anywhere(real x) {
    const mask is_negative = x < 0;
    const real direct = lgamma_positive(blend(is_negative, 1 - x, x));
    const real reflected = -lane_log(lane_abs(lane_sin(reflection_angle(x))) / PI) - direct;
    return blend(is_negative, blend(x == lane_floor(x), splat(INFINITY), reflected), direct);
}

// log |gamma(x)|.
DEVICE real lane_lgamma(real x) {
    return any_lane(x < 0) ? lgamma_anywhere(x) : lgamma_positive(x);
}

// lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2, for x >= 0.
COLD real lane_lgamma_stirling_diff(real x) {
    const real inverse = 1 / x, large = STIRLING_SERIES(inverse);
    const mask is_small = x < STIRLING_FROM;
    if (!any_lane(is_small))
        return large;
    const real small = lgamma_positive(x) - (x - 0.5) * lane_log(x) + x - LOG_ROOT_TWO_PI;
    return blend(is_small, blend(x == 0, splat(INFINITY), small), large);
}

// log(x) - digamma(x), given 1 / x.
#define DIGAMMA_SERIES(inverse)                                                                    \
    (0.5 * (inverse) + SQUARE(inverse) * POLY6(SQUARE(inverse), 1.0 / 12, -1.0 / 120, 1.0 / 252,   \
                                               -1.0 / 240, 1.0 / 132, -691.0 / 32760, 1.0 / 12))

COLD real digamma_positive(real x) {
    const real top =
        POLY9(x, 0.6841666717870696, 2.436945411420234, 2.7709933064077954, 1.4206960173999792,
              0.3661020553010059, 0.04813961840720897, 0.003062342056914919, 8.179446976067785e-05,
              6.515108502938202e-07, 2.6104245129705473e-10);
    const real bottom = POLY8(x, 1.0, 2.30053541217639, 1.9302564679958663, 0.7735395585822079,
                              0.16000474672762144, 0.017041743806050984, 0.0008737923655336668,
                              1.837631321095249e-05, 1.070417197084753e-07);
    const real from_root = x - 1.4616321449683622 - 9.549995429965697e-17;
    const mask is_small = x < STIRLING_FROM;
    const real small = from_root * top / (x * bottom);
    if (!any_lane(mask_not(is_small)))
        return small;
    const real inverse = 1 / x;
    return blend(is_small, small, lane_log(x) - DIGAMMA_SERIES(inverse));
}

COLD real digamma_anywhere(real x) {
    const mask is_reflected = x <= 0;
    const real angle = reflection_angle(x),
               direct = digamma_positive(blend(is_reflected, 1 - x, x));
    const real reflected = blend(angle == 0, splat(NAN), direct - PI / lane_tan(angle));
    return blend(is_reflected, reflected, direct);
}

// NaN at the poles, where the two sides disagree.
DEVICE real lane_digamma(real x) {
    return any_lane(x <= 0) ? digamma_anywhere(x) : digamma_positive(x);
}

COLD real lane_trigamma(real x) {
    const mask is_negative = x < 0;
    real shifted = blend(is_negative, 1 - x, x), sum = splat(0);
    for (int step = 0; step < STIRLING_FROM; step++) {
        sum += 1 / SQUARE(shifted);
        shifted += 1;
    }
    const real inverse = 1 / shifted, square = SQUARE(inverse);
    sum += inverse + 0.5 * square +
           inverse * square *
               POLY6(square, 1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730,
                     7.0 / 6);
    if (!any_lane(is_negative))
        return sum;
    const real sine = lane_sin(reflection_angle(x));
    return blend(is_negative, SQUARE(PI / sine) - sum, sum);
}

// log(mean^k exp(-mean) / k!) for real k >= 0, free of the cancellation among its terms when both
// are large (Loader, "Fast and accurate computation of binomial probabilities", 2000).
COLD double log_poisson_term(double k, double mean) {
    if (k < STIRLING_FROM)
        return (k == 0 ? 0 : k * log(mean)) - mean - ON_DOUBLE(lgamma_positive, k + 1);
    const double v = (k - mean) / (k + mean), v2 = v * v, inverse = 1 / k;
    const double deviance = fabs(v) < 0.1
                                ? (k - mean) * v + 2 * k * v * v2 *
                                                       POLY7(v2, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9,
                                                             1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17)
                                : k * (mean < 1 ? log(k) - log(mean) : log(k / mean)) + mean - k;
    return -deviance - 0.5 * log(k) - LOG_ROOT_TWO_PI - STIRLING_SERIES(inverse);
}

#endif
