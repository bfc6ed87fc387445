// The statistics that a column's sorted draws give.
#ifndef KILOCHAIN_KERNELS_REDUCE_MARGINAL_H
#define KILOCHAIN_KERNELS_REDUCE_MARGINAL_H

#include "kernels/portable.h"
#include "kernels/reduce/batch.h"

// Sorted values seen from a centre: two ascending lists of distances, leftwards and rightwards.
typedef struct {
    const double *sorted; // [count]
    int64_t count;
    double centre;
    int64_t below; // Values less than the centre.
} Fold;

DEVICE Fold fold_at(const double *sorted, int64_t count, double centre) {
    int64_t low = 0, high = count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (sorted[middle] < centre)
            low = middle + 1;
        else
            high = middle;
    }
    const Fold fold = {sorted, count, centre, low};
    return fold;
}

DEVICE double fold_distance(const Fold *fold, int64_t position) {
    return fabs(fold->sorted[position] - fold->centre);
}

// The `taken` values nearest the centre are consecutive: where they start. Ties go to the left.
DEVICE int64_t fold_window(const Fold *fold, int64_t taken) {
    int64_t low = max_index(fold->below - taken, 0);
    int64_t high = min_index(fold->below, fold->count - taken);
    while (low < high) {
        const int64_t start = (low + high) / 2;
        if (fold_distance(fold, start) <= fold_distance(fold, start + taken))
            high = start;
        else
            low = start + 1;
    }
    return low;
}

// The k-th least distance, counted from 1.
DEVICE double fold_select(const Fold *fold, int64_t k) {
    const int64_t start = fold_window(fold, k);
    return fmax(fold_distance(fold, start), fold_distance(fold, start + k - 1));
}

DEVICE double midpoint(double a, double b) { return a == b ? a : 0.5 * a + 0.5 * b; }

// Type 7 of Hyndman and Fan (1996), at a position counted from 1.
DEVICE double quantile_at(const double *sorted, double position) {
    const double whole = floor(position), part = position - whole;
    const double low = sorted[(int64_t)whole - 1], high = sorted[(int64_t)ceil(position) - 1];
    return low == high ? low : (1 - part) * low + part * high;
}

DEVICE bool has_atom(const double *sorted, const SplitShape *shape) {
    enum { PROBES = 64, SHARE = 16 };
    const int64_t reach = max_index(shape->length / SHARE, shape->draws);
    const int64_t last = shape->length - 1 - reach;
    bool found = false;
    for (int probe = 0; probe <= PROBES && last >= 0; probe++)
        found |= sorted[last * probe / PROBES] == sorted[last * probe / PROBES + reach];
    return found;
}

// All threads of the block must call it, and the first writes. Summing distances from the middle
// keeps the digits of values that lie far from zero.
DEVICE void take_moments(const double *sorted, int64_t count, Marginal *marginal) {
    const double shift = isfinite(sorted[count / 2]) ? sorted[count / 2] : 0;
    double sum = 0, squares = 0, fourths = 0;
    VECTORISE(reduction(+ : sum))
    FOR_STREAM (i, count)
        sum += sorted[i] - shift;
    const double mean = shift + block_sum(sum) / count;
    VECTORISE(reduction(+ : squares, fourths))
    FOR_STREAM (i, count) {
        const double square = (sorted[i] - mean) * (sorted[i] - mean);
        squares += square;
        fourths += square * square;
    }
    squares = block_sum(squares);
    fourths = block_sum(fourths);
    if (thread_rank() == 0) {
        marginal->mean = mean;
        marginal->m2 = squares / count;
        marginal->m4 = fourths / count;
    }
}

// All threads of the block must call it.
DEVICE int64_t count_nans(const double *values, int64_t count) {
    double found = 0;
    FOR_BLOCK (i, count)
        found += isnan(values[i]) ? 1 : 0;
    return (int64_t)block_sum(found);
}

// Whether the draws can be ranked, to any purpose. Nothing else is computed for other columns.
DEVICE bool is_varied(const Marginal *marginal) { return marginal->least < marginal->greatest; }

DEVICE bool is_bounded(const Marginal *marginal) {
    return isfinite(marginal->least) && isfinite(marginal->greatest);
}

#endif
