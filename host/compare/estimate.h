// Totals over observations, with their standard errors.
#ifndef KILOCHAIN_COMPARE_ESTIMATE_H
#define KILOCHAIN_COMPARE_ESTIMATE_H

#include <math.h>

#include "kilochain/compare.h"

// The sum of the observations' terms, which are taken to be independent. One has no standard error.
static inline kc_total estimate_sum(const double *terms, int64_t count) {
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++)
        sum += terms[i];
    const double mean = sum / (double)count;
    for (int64_t i = 0; i < count; i++)
        squares += (terms[i] - mean) * (terms[i] - mean);
    return (kc_total){sum, sqrt(squares * (double)count / (double)(count - 1))};
}

#endif
