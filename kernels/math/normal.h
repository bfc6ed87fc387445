// The standard normal distribution function and its inverse, accurate in the tails.
#ifndef KILOCHAIN_KERNELS_MATH_NORMAL_H
#define KILOCHAIN_KERNELS_MATH_NORMAL_H

#include "kernels/math/elementary.h"

// The quantile is Wichura's algorithm AS 241 (1988): one ratio of polynomials within QUANTILE_CORE
// of the median, and two beyond.
#define QUANTILE_CORE 0.425

// The quantile of 1/2 + offset.
ALWAYS_INLINE double core_quantile(double offset) {
    const double r = SQUARE(QUANTILE_CORE) - offset * offset;
    return offset *
           POLY7(r, 3.3871328727963666080, 133.14166789178437745, 1971.5909503065514427,
                 13731.693765509461125, 45921.953931549871457, 67265.770927008700853,
                 33430.575583588128105, 2509.0809287301226727) /
           POLY7(r, 1.0, 42.313330701600911252, 687.18700749205790830, 5394.1960214247511077,
                 21213.794301586595867, 39307.895800092710610, 28729.085735721942674,
                 5226.4952788528545610);
}

// The point above which the probability is `tail`.
ALWAYS_INLINE double tail_quantile(double tail) {
    // The scale makes subnormal numbers normal.
    const double root = sqrt(64 * LOG_TWO - log_positive(tail * 0x1p64));
    const double r = root - 1.6, s = root - 5;
    const double near_top =
        POLY7(r, 1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550,
              3.64784832476320460504, 1.27045825245236838258, 0.241780725177450611770,
              0.0227238449892691845833, 7.74545014278341407640e-4);
    const double near_bottom =
        POLY7(r, 1.0, 2.05319162663775882187, 1.67638483018380384940, 0.689767334985100004550,
              0.148103976427480074590, 0.0151986665636164571966, 5.47593808499534494600e-4,
              1.05075007164441684324e-9);
    const double far_top =
        POLY7(s, 6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580,
              0.296560571828504891230, 0.0265321895265761230930, 0.00124266094738807843860,
              2.71155556874348757815e-5, 2.01033439929228813265e-7);
    const double far_bottom =
        POLY7(s, 1.0, 0.599832206555887937690, 0.136929880922735805310, 0.0148753612908506148525,
              7.86869131145613259100e-4, 1.84631831751005468180e-5, 1.42151175831644588870e-7,
              2.04426310338993978564e-15);
    return (s < 0 ? near_top : far_top) / (s < 0 ? near_bottom : far_bottom);
}

// It calls nothing, so that a VECTORISE loop can hold it. NaN outside [0, 1].
ALWAYS_INLINE double normal_quantile(double p) {
    const double offset = p - 0.5, tail = offset < 0 ? p : 1 - p;
    const double core = core_quantile(offset), size = tail_quantile(tail);
    const double limit = tail == 0 ? INFINITY : NAN;
    return fabs(offset) <= QUANTILE_CORE ? core : copysign(tail > 0 ? size : limit, offset);
}

LANE_BY_LANE(lane_inv_phi, normal_quantile)

// Phi(-x) exp(x^2 / 2) for x >= 0, fitted by tests/kernels/fixtures/fit_coefficients.py.
DEVICE real scaled_normal_tail(real x) {
    x = at_most(x, 1e20); // The powers stay finite, and beside x^2 / 2 the difference is nothing.
    return POLY9(x, 0.49999999999999983, 0.8010151449491411, 0.6325656124525983,
                 0.31726186257772293, 0.11042522259451933, 0.027572560365815707,
                 0.004942946373948817, 0.0006162863419582994, 4.894841022719526e-05,
                 1.921592032079382e-06) /
           POLY10(x, 1.0, 2.399914850701086, 2.6799862315229626, 1.8388474573471256,
                  0.8613303276563283, 0.28893972188492456, 0.07064932678570905,
                  0.012512824609551138, 0.0015496174869450098, 0.00012269546907371144,
                  4.8167169199158375e-06);
}

COLD real lane_phi(real x) {
    const real tail = scaled_normal_tail(lane_abs(x)) * lane_exp(-0.5 * x * x);
    return blend(x < 0, tail, blend(x == 0, splat(0.5), 1 - tail));
}

COLD real lane_log_phi(real x) {
    const real scaled = scaled_normal_tail(lane_abs(x)), exponent = -0.5 * x * x;
    const real tail = scaled * lane_exp(exponent), rest = 1 - tail;
    // One log serves both sides. On the right, the last term restores what rounding `rest` lost.
    const mask is_left = x < 0;
    return lane_log_positive(blend(is_left, scaled, rest)) +
           blend(is_left, exponent, (1 - rest - tail) / rest);
}

#endif
