// R-hat and the effective sample size of each series of a column, as Vehtari et al. (2021) define
// them and R's `posterior` computes them, and the comparisons between its chains.
#include "kernels/reduce/autocovariance.h"
#include "kernels/reduce/chains.h"
#include "kernels/reduce/marginal.h"

// A variance below this share of the mean square is the rounding error of a constant.
#define ROUNDING 1e-26

// A block takes a chunk of the twiddle factors.
KERNEL(reduce_tabulate_twiddles, Batch) {
    FOR_CHUNK (entry, block, REDUCE_CHUNK, 2 * args->shape.padded)
        tabulate_twiddle(args->twiddles, entry);
}

// One series of one column, with its block's part of the batch's work space.
typedef struct {
    SeriesKind kind;
    int64_t column;
    const Marginal *marginal;
    const double *draws; // [length], split.
    double *values;      // [row][sequence]
    double *means;       // [span], of the sequences.
    double *spare[2];    // [span]
    Lags lags;
} Series;

DEVICE Series series_of(const Batch *batch, SeriesKind kind, int64_t column) {
    const SplitShape *shape = &batch->shape;
    const int64_t index = kind * batch->columns + column;
    double *values = batch->series + index * shape->length;
    double *transform = batch->work + index * batch->work_size;
    double *means = transform + shape->side_by_side * shape->padded;
    const Series series = {kind,
                           column,
                           &batch->marginals[batch->first + column],
                           batch->values + column * shape->length,
                           values,
                           means,
                           {means + shape->span, means + 2 * shape->span},
                           {batch, values, means + 3 * shape->span, 0, transform}};
    return series;
}

DEVICE bool is_defined(const Series *series) {
    if (!is_varied(series->marginal))
        return false;
    if (series->kind == SERIES_FOLDED)
        return isfinite(series->marginal->median);
    return series->kind == SERIES_BULK || is_bounded(series->marginal);
}

// Computes a series other than the scores, which are there already.
DEVICE void derive(const Series *series, int64_t count) {
    const double *READ_ONLY draws = series->draws;
    double *RESTRICT values = series->values;
    const Marginal *marginal = series->marginal;
    if (series->kind == SERIES_LOW || series->kind == SERIES_HIGH) {
        const double cut = marginal->quantiles[series->kind == SERIES_LOW ? LEVEL_LOW : LEVEL_HIGH];
        FOR_BLOCK (i, count)
            values[i] = draws[i] <= cut ? 1 : 0;
    } else {
        const double mean = marginal->mean;
        const bool is_squared = series->kind == SERIES_SQUARE;
        FOR_BLOCK (i, count)
            values[i] = (draws[i] - mean) * (is_squared ? draws[i] - mean : 1);
    }
    block_sync();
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
DEVICE double centre(const Series *series, const SplitShape *shape) {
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

// Geyer's (1992) initial monotone sequence, over the autocorrelations of all sequences together.
DEVICE double effective_size(Lags *lags, double within, double variance) {
    const SplitShape *shape = &lags->batch->shape;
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

// What the verdict needs of a judged column's scores, before they are centred.
DEVICE void compare_scores(const Batch *batch, const Series *series, Mixing *mixing) {
    const SplitShape *shape = &batch->shape;
    const int64_t second_half = shape->sequences - shape->chains;
    compare_ends(shape, series->values, series->spare[0], series->spare[1], mixing);
    double *chain_means = series->spare[0];
    FOR_BLOCK (chain, shape->chains)
        chain_means[chain] = 0.5 * (series->means[chain] + series->means[second_half + chain]);
    block_sync();
    compare_superchains(shape, chain_means, series->spare[1], mixing);
    if (series->kind != SERIES_BULK)
        return;
    const double *scores = series->values;
    if (batch->diverging)
        mixing->divergent_sum = block_sum(partial_dot(scores, batch->diverging, shape->kept));
    if (batch->acceptance) {
        mixing->tail_acceptance[TAIL_WIDE] =
            tail_acceptance(shape, scores, batch->acceptance, 1.645);
        mixing->tail_acceptance[TAIL_FAR] =
            tail_acceptance(shape, scores, batch->acceptance, 2.326);
    }
    ChainScreen *screens = batch->screens + series->column * shape->chains;
    screen_positions(shape->chains, chain_means, mixing->chain_variance, screens);
    if (shape->rows > 1 && !series->marginal->has_atom)
        screen_motion(shape, scores, series->spare[1], screens);
}

// Compares whole chains of draws, middle ones included, given the squares within the sequences.
DEVICE void compare_values(const SplitShape *shape, const Series *series, double squares,
                           Mixing *mixing) {
    const int64_t second_half = shape->sequences - shape->chains;
    const bool has_middle = shape->kept < shape->length;
    double *chain_means = series->spare[0], between_halves = 0;
    FOR_BLOCK (chain, shape->chains) {
        const double a = series->means[chain], b = series->means[second_half + chain];
        const double halves = 0.5 * (a + b);
        const double middle =
            has_middle ? series->draws[shape->kept + chain] - series->marginal->mean - halves : 0;
        chain_means[chain] = halves + middle / shape->draws;
        between_halves +=
            shape->rows * (0.5 * (a - b) * (a - b) + 2 * middle * middle / shape->draws);
    }
    mixing->within_variance =
        (squares + block_sum(between_halves)) / max_index(shape->length - shape->chains, 1);
    compare_superchains(shape, chain_means, series->spare[1], mixing);
}

DEVICE void measure(const Batch *batch, Series *series, Mixing *mixing) {
    const SplitShape *shape = &batch->shape;
    const bool is_score = series->kind == SERIES_BULK || series->kind == SERIES_FOLDED;
    if (!is_score)
        derive(series, shape->kept);
    sequence_means(shape, series->values, shape->rows, false, series->means);
    if (is_score && batch->is_judged[batch->first + series->column])
        compare_scores(batch, series, mixing);

    const double mean = mean_of(series->means, shape->sequences);
    const double between = variance_of(series->means, shape->sequences);
    const double noise = ROUNDING * (between + mean * mean);
    double squares = centre(series, shape);
    if (squares <= noise * shape->kept)
        squares = 0;
    if (series->kind == SERIES_VALUE)
        compare_values(shape, series, squares, mixing);

    mixing->variance = squares / shape->kept + between;
    if (shape->rows < 2 || !(mixing->variance > noise))
        return;
    const double within = squares / (shape->kept - shape->sequences);
    mixing->rhat = sqrt(mixing->variance / within);
    if (shape->rows >= 3 && series->kind != SERIES_FOLDED)
        mixing->ess = effective_size(&series->lags, within, mixing->variance);
}

// A block takes one series of one column.
KERNEL(reduce_mixing, Batch) {
    const SeriesKind kind = (SeriesKind)(block % SERIES_COUNT);
    const int64_t column = block / SERIES_COUNT;
    if (kind == SERIES_BULK) {
        const ChainScreen ordinary = {0, 1, args->first + column, args->first + column};
        FOR_BLOCK (chain, args->shape.chains)
            args->screens[column * args->shape.chains + chain] = ordinary;
    }
    Series series = series_of(args, kind, column);
    Mixing mixing = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, {NAN, NAN}};
    if (is_defined(&series))
        measure(args, &series, &mixing);
    if (thread_rank() == 0)
        args->mixing[args->first * SERIES_COUNT + block] = mixing;
}

// A block takes a chunk of the chains, and keeps each one's worst showing in a judged column.
KERNEL(reduce_screen, Batch) {
    for (int64_t column = 0; column < args->columns; column++) {
        FOR_CHUNK (chain, block, REDUCE_CHUNK, args->shape.chains) {
            const ChainScreen *screen = &args->screens[column * args->shape.chains + chain];
            ChainScreen *worst = &args->worst[chain];
            if (screen->distance > worst->distance) {
                worst->distance = screen->distance;
                worst->distance_column = screen->distance_column;
            }
            if (screen->motion < worst->motion) {
                worst->motion = screen->motion;
                worst->motion_column = screen->motion_column;
            }
        }
    }
}
