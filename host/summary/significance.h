// Test statistics as standard normal deviates, by approximations that hold far into the tails.
#ifndef KILOCHAIN_SUMMARY_SIGNIFICANCE_H
#define KILOCHAIN_SUMMARY_SIGNIFICANCE_H

#include <math.h>

static inline double normal_upper_tail(double deviate) { return 0.5 * erfc(deviate * M_SQRT1_2); }

// Of |t|, by Wallace (1959).
static inline double student_deviate(double t, double degrees) {
    return (8 * degrees + 1) / (8 * degrees + 3) * sqrt(degrees * log1p(t * t / degrees));
}

// Of a ratio of variances, by Paulson (1942). The lower degrees of freedom may be infinite.
static inline double variance_ratio_deviate(double ratio, double upper_degrees,
                                            double lower_degrees) {
    const double a = 2 / (9 * upper_degrees), b = 2 / (9 * lower_degrees);
    const double root = cbrt(fmin(ratio, 1e30));
    return ((1 - b) * root - (1 - a)) / sqrt(b * root * root + a);
}

#endif
