// Discrete variates for one chain. Counts are doubles, so a parameter out of range can give NaN.
#ifndef KILOCHAIN_KERNELS_RANDOM_DISCRETE_H
#define KILOCHAIN_KERNELS_RANDOM_DISCRETE_H

#include "kernels/math/gamma.h"
#include "kernels/random/philox.h"

// Below this mean a count is found by inversion, and from it on by rejection in constant time.
#define REJECTION_FROM 10

// Inverts a distribution in which P(k) = P(k - 1) (a / k - b), starting from P(0) = `term`.
DEVICE double invert_count(Random *random, double term, double a, double b) {
    double u = random_uniform(random);
    int k = 0;
    // Rounding can leave u above the sum of all the terms.
    while (u > term && term > 0x1p-60) {
        u -= term;
        k++;
        term *= a / k - b;
    }
    return k;
}

// Hoermann, "The transformed rejection method for generating Poisson random variables" (1993).
COLD double random_poisson(Random *random, double mean) {
    if (!(mean >= 0 && mean < 1e300))
        return mean > 0 ? mean : NAN;
    if (mean < REJECTION_FROM)
        return invert_count(random, exp(-mean), mean, 0);
    const double b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b;
    for (;;) {
        const double u = random_uniform(random) - 0.5, v = random_uniform(random);
        const double edge = 0.5 - fabs(u), k = floor((2 * a / edge + b) * u + mean + 0.43);
        if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2))
            return k;
        if (k < 0 || (edge < 0.013 && v > edge))
            continue;
        const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / SQUARE(edge) + b);
        if (log(v * hat) <= log_poisson_term(k, mean))
            return k;
    }
}

// The log of the binomial probability, less a term in n alone.
DEVICE double binomial_kernel(double k, double n, double p) {
    return log_poisson_term(k, n * p) + log_poisson_term(n - k, n * (1 - p));
}

// Whether `level` is at most P(k) / P(mode). Near the mode, a short product spares eight
// logarithms.
DEVICE bool is_under_binomial(double level, double k, double mode, double n, double p) {
    if (fabs(k - mode) > 40)
        return log(level) <= binomial_kernel(k, n, p) - binomial_kernel(mode, n, p);
    // P(i) / P(i - 1) is rise / fall, each of which is near 1.
    const double rise_step = 1 / (n * (1 - p)), fall_step = 1 / (n * p), from = k < mode ? k : mode;
    double rises = 1, falls = 1;
    for (int i = 1; i <= (int)fabs(k - mode); i++) {
        rises *= (n + 1 - from - i) * rise_step;
        falls *= (from + i) * fall_step;
    }
    return k < mode ? level * rises <= falls : level * falls <= rises;
}

// Hoermann, "The generation of binomial random variates" (1993), algorithm BTRS, for p <= 1/2.
DEVICE double binomial_by_rejection(Random *random, double n, double p) {
    const double sd = sqrt(n * p * (1 - p)), mode = floor((n + 1) * p);
    const double b = 1.15 + 2.53 * sd, a = -0.0873 + 0.0248 * b + 0.01 * p;
    for (;;) {
        const double u = random_uniform(random) - 0.5, v = random_uniform(random);
        const double edge = 0.5 - fabs(u), k = floor((2 * a / edge + b) * u + n * p + 0.5);
        if (k < 0 || k > n)
            continue;
        if (edge >= 0.07 && v <= 0.92 - 4.2 / b)
            return k;
        const double hat = (2.83 + 5.1 / b) * sd / (a / SQUARE(edge) + b);
        if (is_under_binomial(v * hat, k, mode, n, p))
            return k;
    }
}

// The successes in a whole number of trials.
COLD double random_binomial(Random *random, double trials, double chance) {
    if (!(trials >= 0 && trials < INFINITY && chance >= 0 && chance <= 1))
        return NAN;
    const double p = chance > 0.5 ? 1 - chance : chance, odds = p / (1 - p);
    const double rarer =
        trials * p < REJECTION_FROM
            ? fmin(invert_count(random, exp(trials * log1p(-p)), (trials + 1) * odds, odds), trials)
            : binomial_by_rejection(random, trials, p);
    return chance > 0.5 ? trials - rarer : rarer;
}

#endif
