// The spread and the effective sample size of one series, laid out as batch.h describes. All
// threads of a block must call these functions together.
#ifndef KILOCHAIN_KERNELS_REDUCE_SERIES_H
#define KILOCHAIN_KERNELS_REDUCE_SERIES_H

#include "kernels/reduce/autocovariance.h"
#include "kernels/reduce/chains.h"

// A variance below this share of the mean square is the rounding error of a constant.
#define ROUNDING 1e-26

typedef struct {
    double *values;   // [row][sequence]
    double *means;    // [span], of the sequences.
    double *spare[2]; // [span]
    Lags lags;
} Series;

// Divides a work space of series_work_size doubles.
DEVICE Series series_in(const SplitShape *shape, const double *twiddles, double *values,
                        double *work) {
    double *means = work + shape->side_by_side * shape->padded;
    const Series series = {values,
                           means,
                           {means + shape->span, means + 2 * shape->span},
                           {shape, twiddles, values, means + 3 * shape->span, 0, work}};
    return series;
}

// Takes means[size] from one span of values, or four. Returns this thread's part of their squares.
ALWAYS_INLINE double centre_spans(double *values, int spans, int64_t span, int64_t size,
                                  const double *means) {
    double squares = 0;
    VECTORISE(reduction(+ : squares))
    FOR_BLOCK (j, size) {
        const double mean = means[j];
        const double a = values[j] - mean;
        const double b = spans > 1 ? values[span + j] - mean : 0;
        const double c = spans > 1 ? values[2 * span + j] - mean : 0;
        const double d = spans > 1 ? values[3 * span + j] - mean : 0;
        values[j] = a;
        if (spans > 1) {
            values[span + j] = b;
            values[2 * span + j] = c;
            values[3 * span + j] = d;
        }
        squares += (a * a + b * b) + (c * c + d * d);
    }
    return squares;
}

// Takes each sequence's mean from it, and returns the sum of the squares that are left.
DEVICE double centre(const Series *series) {
    const SplitShape *shape = series->lags.shape;
    const int64_t span = shape->span, count = shape->kept;
    double squares = 0;
    int64_t start = 0;
    for (; start + SPANS_AT_ONCE * span <= count; start += SPANS_AT_ONCE * span)
        squares += centre_spans(series->values + start, SPANS_AT_ONCE, span, span, series->means);
    for (; start < count; start += span)
        squares += centre_spans(series->values + start, 1, span, min_index(span, count - start),
                                series->means);
    return block_sum(squares);
}

typedef struct {
    double squares;  // Within the sequences.
    double within;   // The variance that they make; NaN where R-hat is undefined.
    double variance; // Of one draw.
} Spread;

// Centres a series whose means are filled in.
DEVICE Spread take_spread(const Series *series) {
    const SplitShape *shape = series->lags.shape;
    const double mean = mean_of(series->means, shape->sequences);
    const double between = variance_of(series->means, shape->sequences);
    const double noise = ROUNDING * (between + mean * mean);
    Spread spread = {centre(series), NAN, NAN};
    if (spread.squares <= noise * shape->kept)
        spread.squares = 0;
    spread.variance = spread.squares / shape->kept + between;
    if (shape->rows >= 2 && spread.variance > noise)
        spread.within = spread.squares / (shape->kept - shape->sequences);
    return spread;
}

// Geyer's (1992) initial monotone sequence, over the autocorrelations of all sequences together.
// NaN where that is undefined.
DEVICE double effective_size(Lags *lags, Spread spread) {
    const SplitShape *shape = lags->shape;
    const double within = spread.within, variance = spread.variance;
    if (shape->rows < 3 || isnan(within))
        return NAN;
    double time = 2; // What `posterior` reports where no pair of lags counts.
    if (shape->rows > 5) {
        double even = 1, pair = 2 - (within - autocovariance(lags, 1, false)) / variance;
        double sum = 0, least = pair;
        for (int64_t lag = 2; lag < shape->rows - 3 && pair > 0; lag += 2) {
            least = fmin(least, pair);
            sum += least;
            even = 1 - (within - autocovariance(lags, lag, least > 1.3)) / variance;
            pair = even + 1 - (within - autocovariance(lags, lag + 1, false)) / variance;
        }
        if (sum > 0)
            time = 2 * sum - 1 + (pair >= 0 || even > 0 ? even : 0);
    }
    return shape->kept / fmax(time, 1 / log10((double)shape->kept));
}

#endif
