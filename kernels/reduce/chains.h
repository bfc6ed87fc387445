// Comparisons between the chains of one series: what thousands of short chains can show and a few
// long ones cannot. All threads of a block must call these functions together.
//
// Those with many callers are COLD: on a GPU, compiling this is the longest part of a first run.
#ifndef KILOCHAIN_KERNELS_REDUCE_CHAINS_H
#define KILOCHAIN_KERNELS_REDUCE_CHAINS_H

#include "kernels/portable.h"
#include "kernels/reduce/batch.h"

// Passes that write take this many spans at a time, so that a GPU thread has several loads in
// flight before its first store.
enum { SPANS_AT_ONCE = 4 };

// Adds `spans` spans of values, or of their squared steps, to sums[size].
ALWAYS_INLINE void add_spans(const SplitShape *shape, const double *values, int spans, int64_t size,
                             bool of_steps, double *sums) {
    const int64_t width = shape->sequences, span = shape->span;
    VECTORISE()
    FOR_BLOCK (j, size) {
        double sum = sums[j];
        UNROLL
        for (int k = 0; k < spans; k++) {
            const double value = values[k * span + j];
            const double step = of_steps ? values[k * span + j + width] - value : 0;
            sum += of_steps ? step * step : value;
        }
        sums[j] = sum;
    }
}

// Fills means[span] with the mean over some rows of each sequence, repeated to fill the span; or,
// for `of_steps`, with the mean squared step from each of those rows to the next.
ALWAYS_INLINE void average_rows(const SplitShape *shape, const double *series, int64_t rows,
                                bool of_steps, double *means) {
    const int64_t width = shape->sequences, span = shape->span, count = rows * width;
    FOR_BLOCK (j, span)
        means[j] = 0;
    int64_t start = 0;
    for (; start + SPANS_AT_ONCE * span <= count; start += SPANS_AT_ONCE * span)
        add_spans(shape, series + start, SPANS_AT_ONCE, span, of_steps, means);
    for (; start < count; start += span)
        add_spans(shape, series + start, 1, min_index(span, count - start), of_steps, means);
    block_sync();
    FOR_BLOCK (sequence, width) {
        double sum = 0;
        for (int64_t j = sequence; j < span; j += width)
            sum += means[j];
        for (int64_t j = sequence; j < span; j += width)
            means[j] = sum / rows;
    }
    block_sync();
}

COLD void sequence_means(const SplitShape *shape, const double *series, int64_t rows,
                         double *means) {
    average_rows(shape, series, rows, false, means);
}

COLD double mean_of(const double *values, int64_t count) {
    double sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_BLOCK (i, count)
        sum += values[i];
    return block_sum(sum) / count;
}

// NaN for a single pair.
COLD double covariance_of(const double *a, const double *b, int64_t count) {
    const double mean_a = mean_of(a, count), mean_b = a == b ? mean_a : mean_of(b, count);
    double sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_BLOCK (i, count)
        sum += (a[i] - mean_a) * (b[i] - mean_b);
    return block_sum(sum) / (count - 1);
}

DEVICE double variance_of(const double *values, int64_t count) {
    return covariance_of(values, values, count);
}

// The variances behind nested R-hat (Margossian et al. 2024). Overwrites spare[superchain].
DEVICE void compare_superchains(const SplitShape *shape, const double *chain_means, double *spare,
                                Mixing *mixing) {
    const int64_t size = shape->superchain_size, count = shape->chains / size;
    double squares = 0;
    FOR_BLOCK (superchain, count) {
        const double *means = chain_means + superchain * size;
        double sum = 0;
        for (int64_t i = 0; i < size; i++)
            sum += means[i];
        const double mean = spare[superchain] = sum / size;
        for (int64_t i = 0; i < size; i++)
            squares += (means[i] - mean) * (means[i] - mean);
    }
    mixing->sibling_variance = block_sum(squares) / max_index(shape->chains - count, 1);
    mixing->superchain_variance = variance_of(spare, count);
    mixing->chain_variance = variance_of(chain_means, shape->chains);
}

// Compares each chain's first quarter with its last. Overwrites early[span] and late[span].
DEVICE void compare_ends(const SplitShape *shape, const double *series, double *early, double *late,
                         Mixing *mixing) {
    const int64_t chains = shape->chains, rows = max_index(shape->rows / 2, 1);
    sequence_means(shape, series, rows, early);
    sequence_means(shape, series + (shape->rows - rows) * shape->sequences, rows, late);
    const double *first = early, *last = late + shape->sequences - chains;
    mixing->drift = mean_of(last, chains) - mean_of(first, chains);
    mixing->first_variance = variance_of(first, chains);
    mixing->last_variance = variance_of(last, chains);
    mixing->covariance = covariance_of(first, last, chains);
}

// Fills in how far each chain's mean score lies from the others'. Long chains can differ by many
// standard errors and still cover the same ground, so a distance counts only beyond one unit. Among
// hundreds of chains a few make long excursions into a tail, so there it counts half until the
// chain is as far out as a separate mode would put it.
DEVICE void screen_positions(int64_t chains, const double *means, double variance,
                             ChainScreen *screens) {
    const double centre = mean_of(means, chains), inflation = chains / (chains - 1.0);
    FOR_BLOCK (chain, chains) {
        const double gap = fabs(means[chain] - centre) * inflation;
        if (chains > 2 && gap > 1) {
            const double others = ((chains - 1) * variance - gap * gap / inflation) / (chains - 2);
            const double weight = chains >= 100 && gap < 2.5 ? 0.5 : 1;
            screens[chain].distance = weight * gap / sqrt(fmax(others, 1e-12) * inflation);
        }
    }
}

// Fills in how much each chain moves beside the others. Overwrites steps[span].
DEVICE void screen_motion(const SplitShape *shape, const double *series, double *steps,
                          ChainScreen *screens) {
    average_rows(shape, series, shape->rows - 1, true, steps);
    const double usual = mean_of(steps, shape->sequences);
    FOR_BLOCK (chain, shape->chains)
        screens[chain].motion =
            usual > 0 ? (steps[chain] + steps[shape->chains + chain]) / (2 * usual) : 0;
}

// The mean acceptance of the transitions that start from a score beyond -cut or beyond cut,
// whichever is less. NaN if both are too few to tell.
COLD double tail_acceptance(const SplitShape *shape, const double *scores, const double *acceptance,
                            double cut) {
    enum { LEAST_TRANSITIONS = 30 };
    double low = 0, high = 0, low_sum = 0, high_sum = 0;
    VECTORISE(reduction(+ : low, high, low_sum, high_sum))
    FOR_STREAM (i, shape->kept - shape->sequences) {
        const double is_low = scores[i] < -cut ? 1 : 0, is_high = scores[i] > cut ? 1 : 0;
        low += is_low;
        high += is_high;
        low_sum += is_low * acceptance[i];
        high_sum += is_high * acceptance[i];
    }
    low = block_sum(low);
    high = block_sum(high);
    low_sum = block_sum(low_sum);
    high_sum = block_sum(high_sum);
    return fmin(low >= LEAST_TRANSITIONS ? low_sum / low : NAN,
                high >= LEAST_TRANSITIONS ? high_sum / high : NAN);
}

#endif
