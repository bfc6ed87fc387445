// The logs of the regularised incomplete gamma and beta functions, with their derivatives in the
// shapes. An argument out of range gives NaN.
//
// The tail that lies away from the mean is summed as a series or continued fraction, differentiated
// term by term, and the other tail is its complement. Near the mean the number of terms grows as
// the root of the shapes, and shapes beyond about 1e10 give NaN there.
#ifndef KILOCHAIN_KERNELS_MATH_INCOMPLETE_H
#define KILOCHAIN_KERNELS_MATH_INCOMPLETE_H

#include "kernels/math/gamma.h"

#define INCOMPLETE_MAX_TERMS 1000000

// A value and its derivative.
typedef struct {
    double value, slope;
} Dual;

DEVICE Dual dual(double value, double slope) {
    const Dual result = {value, slope};
    return result;
}

DEVICE Dual dual_add(Dual a, Dual b) { return dual(a.value + b.value, a.slope + b.slope); }
DEVICE Dual dual_shift(Dual a, double by) { return dual(a.value + by, a.slope); }
DEVICE Dual dual_scale(Dual a, double by) { return dual(a.value * by, a.slope * by); }
DEVICE Dual dual_inverse(Dual a) { return dual(1 / a.value, -a.slope * SQUARE(1 / a.value)); }
DEVICE Dual dual_log(Dual a) { return dual(log(a.value), a.slope / a.value); }

DEVICE Dual dual_times(Dual a, Dual b) {
    return dual(a.value * b.value, a.slope * b.value + a.value * b.slope);
}

// log(1 - p), given log(p).
DEVICE Dual log_complement(Dual log_p) {
    const double p = exp(log_p.value), rest = -expm1(log_p.value);
    return dual(p < 0.5 ? log1p(-p) : log(rest), -log_p.slope * p / rest);
}

DEVICE bool still_counts(Dual term, Dual sum) {
    return fabs(term.value) > 0x1p-56 * fabs(sum.value) ||
           fabs(term.slope) > 0x1p-56 * fabs(sum.slope);
}

// b0 + a1 / (b1 + a2 / (b2 + ...)) as a sum of terms, by Steed's method.
typedef struct {
    Dual sum, term, ratio;
} Fraction;

DEVICE Fraction fraction_start(Dual b0, Dual a1, Dual b1) {
    const Dual ratio = dual_inverse(b1), term = dual_times(a1, ratio);
    const Fraction fraction = {dual_add(b0, term), term, ratio};
    return fraction;
}

DEVICE void fraction_extend(Fraction *fraction, Dual a, Dual b) {
    const Dual carried = dual_times(a, fraction->ratio);
    fraction->ratio = dual_inverse(dual_add(b, carried));
    fraction->term =
        dual_times(fraction->term, dual_scale(dual_times(carried, fraction->ratio), -1));
    fraction->sum = dual_add(fraction->sum, fraction->term);
}

// --- Gamma. Slopes are in a.

// P(a, x) over x^a exp(-x) / gamma(a + 1) (DLMF 8.7.1).
DEVICE Dual lower_gamma_series(double a, double x) {
    Dual term = dual(1, 0), sum = term;
    for (int n = 1; still_counts(term, sum); n++) {
        if (n > INCOMPLETE_MAX_TERMS)
            return dual(NAN, NAN);
        const double inverse = 1 / (a + n);
        term = dual_scale(dual(term.value, term.slope - term.value * inverse), x * inverse);
        sum = dual_add(sum, term);
    }
    return sum;
}

// x^a exp(-x) / gamma(a) over Q(a, x): Legendre's fraction.
DEVICE Dual upper_gamma_fraction(double a, double x) {
    Fraction f = fraction_start(dual(x - a + 1, -1), dual(a - 1, 1), dual(x - a + 3, -1));
    for (int n = 2; still_counts(f.term, f.sum); n++) {
        if (n > INCOMPLETE_MAX_TERMS)
            return dual(NAN, NAN);
        fraction_extend(&f, dual(n * (a - n), n), dual(x - a + (2 * n + 1), -1));
    }
    return f.sum;
}

// log Q(a, x) if `is_upper`, else log P(a, x).
COLD Dual log_incomplete_gamma(double a, double x, bool is_upper) {
    if (!(a > 0 && a < INFINITY && x >= 0))
        return dual(NAN, NAN);
    if (x == 0 || x == INFINITY)
        return dual((x == 0) == is_upper ? 0 : -INFINITY, 0);
    const bool sums_upper = x >= a + 1;
    const Dual front = dual(log_poisson_term(a, x), log(x) - ON_DOUBLE(digamma_positive, a + 1));
    const Dual rest = sums_upper ? dual_times(dual(a, 1), dual_inverse(upper_gamma_fraction(a, x)))
                                 : lower_gamma_series(a, x);
    const Dual tail = dual_add(front, dual_log(rest));
    return sums_upper == is_upper ? tail : log_complement(tail);
}

// --- Beta. Slopes are those that the shapes carry. y is 1 - x, given apart for its precision.

// digamma(a + b) - digamma(a).
DEVICE double digamma_rise(double a, double b) {
    if (a < STIRLING_FROM)
        return ON_DOUBLE(digamma_positive, a + b) - ON_DOUBLE(digamma_positive, a);
    const double from = 1 / a, to = 1 / (a + b);
    return log1p(b / a) + (DIGAMMA_SERIES(from) - DIGAMMA_SERIES(to));
}

// log(x^a y^b / B(a, b)).
COLD Dual log_beta_front(Dual a, Dual b, double x, double y) {
    const double n = a.value + b.value;
    const double value = log_poisson_term(a.value, n * x) + log_poisson_term(b.value, n * y) -
                         log_poisson_term(n, n) + log(a.value / n * b.value);
    double slope = 0;
    if (a.slope != 0)
        slope += a.slope * ((x < y ? log(x) : log1p(-y)) + digamma_rise(a.value, b.value));
    if (b.slope != 0)
        slope += b.slope * ((y < x ? log(y) : log1p(-x)) + digamma_rise(b.value, a.value));
    return dual(value, slope);
}

// x^a y^b / B(a, b) over I_x(a, b). This is the fraction of DiDonato and Morris (algorithm 708,
// 1992), which unlike DLMF 8.17.22 keeps its precision when a is large and x is near 1.
DEVICE Dual beta_fraction(Dual a, Dual b, double x, double y) {
    const Dual lead = dual_shift(dual_add(dual_scale(a, y), dual_scale(b, -x)), 1);
    Dual inverse = dual_inverse(dual_shift(a, 1)); // 1 / (a + 2m - 1)
    const Dual first = dual_times(dual_times(a, inverse), lead);
    Fraction f = {first, first, first};
    for (int m = 1; m <= INCOMPLETE_MAX_TERMS; m++) {
        const Dual common = dual_times(dual_scale(dual_shift(b, -m), m * x), inverse);
        const Dual top = dual_times(dual_times(dual_times(dual_shift(a, m - 1), inverse), common),
                                    dual_scale(dual_shift(dual_add(a, b), m - 1), x));
        inverse = dual_inverse(dual_shift(a, 2 * m + 1));
        const Dual bottom =
            dual_add(dual_shift(common, m), dual_times(dual_times(dual_shift(a, m), inverse),
                                                       dual_shift(lead, m * (1 + y))));
        if (m == 1)
            f = fraction_start(first, top, bottom);
        else
            fraction_extend(&f, top, bottom);
        if (!still_counts(f.term, f.sum))
            return f.sum;
    }
    return dual(NAN, NAN);
}

// log I_x(a, b).
COLD Dual log_incomplete_beta(Dual a, Dual b, double x, double y) {
    if (!(a.value > 0 && b.value > 0 && a.value + b.value < INFINITY && x >= 0 && y >= 0))
        return dual(NAN, NAN);
    if (x == 0 || y == 0)
        return dual(x == 0 ? -INFINITY : 0, 0);
    const bool sums_upper = x * (b.value + 1) > y * (a.value + 1);
    const Dual fraction = beta_fraction(sums_upper ? b : a, sums_upper ? a : b, sums_upper ? y : x,
                                        sums_upper ? x : y);
    const Dual tail = dual_add(log_beta_front(a, b, x, y), dual_scale(dual_log(fraction), -1));
    return sums_upper ? log_complement(tail) : tail;
}

// --- On lanes. A suffix _da or _db marks the derivative in that shape.

#define GAMMA_TAIL(is_upper) log_incomplete_gamma(lane_of(a, l), lane_of(x, l), is_upper)
COLD real lane_log_gamma_p(real a, real x) { EACH_LANE(x, GAMMA_TAIL(false).value); }
COLD real lane_log_gamma_q(real a, real x) { EACH_LANE(x, GAMMA_TAIL(true).value); }
COLD real lane_log_gamma_p_da(real a, real x) { EACH_LANE(x, GAMMA_TAIL(false).slope); }
COLD real lane_log_gamma_q_da(real a, real x) { EACH_LANE(x, GAMMA_TAIL(true).slope); }

#define BETA_TAIL(da, db)                                                                          \
    log_incomplete_beta(dual(lane_of(a, l), da), dual(lane_of(b, l), db), lane_of(x, l),           \
                        1 - lane_of(x, l))
COLD real lane_log_inc_beta(real a, real b, real x) { EACH_LANE(x, BETA_TAIL(0, 0).value); }
COLD real lane_log_inc_beta_da(real a, real b, real x) { EACH_LANE(x, BETA_TAIL(1, 0).slope); }
COLD real lane_log_inc_beta_db(real a, real b, real x) { EACH_LANE(x, BETA_TAIL(0, 1).slope); }

// The log of the derivative of I_x(a, b) in x, for 0 < x < 1. It keeps its digits at large shapes.
DEVICE double log_beta_density(double a, double b, double x) {
    return log_beta_front(dual(a, 0), dual(b, 0), x, 1 - x).value - log(x * (1 - x));
}

COLD real lane_log_beta_density(real a, real b, real x) {
    EACH_LANE(x, log_beta_density(lane_of(a, l), lane_of(b, l), lane_of(x, l)));
}

#endif
