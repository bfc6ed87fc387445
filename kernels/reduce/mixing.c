// R-hat and the effective sample size of each series of a column, as Vehtari et al. (2021) define
// them and R's `posterior` computes them, and the comparisons between its chains.
#include "kernels/reduce/marginal.h"
#include "kernels/reduce/series.h"

// One series of one column.
typedef struct {
    SeriesKind kind;
    int64_t column;
    const Marginal *marginal;
    const double *draws; // [length], split.
    Series series;
} Subject;

DEVICE Subject subject_of(const Batch *batch, SeriesKind kind, int64_t column) {
    const SplitShape *shape = &batch->shape;
    const int64_t index = kind * batch->columns + column;
    const Subject subject = {kind, column, &batch->marginals[batch->first + column],
                             batch->values + column * shape->length,
                             series_in(shape, batch->twiddles,
                                       batch->series + index * shape->length,
                                       batch->work + index * batch->work_size)};
    return subject;
}

DEVICE bool is_defined(const Subject *subject) {
    if (!is_varied(subject->marginal))
        return false;
    if (subject->kind == SERIES_FOLDED)
        return isfinite(subject->marginal->median);
    return subject->kind == SERIES_BULK || is_bounded(subject->marginal);
}

// Computes a series other than the scores, which are there already.
DEVICE void derive(const Subject *subject, int64_t count) {
    const double *READ_ONLY draws = subject->draws;
    double *RESTRICT values = subject->series.values;
    const Marginal *marginal = subject->marginal;
    if (subject->kind == SERIES_LOW || subject->kind == SERIES_HIGH) {
        const double cut =
            marginal->quantiles[subject->kind == SERIES_LOW ? LEVEL_LOW : LEVEL_HIGH];
        FOR_BLOCK (i, count)
            values[i] = draws[i] <= cut ? 1 : 0;
    } else {
        const double mean = marginal->mean;
        const bool is_squared = subject->kind == SERIES_SQUARE;
        FOR_BLOCK (i, count)
            values[i] = (draws[i] - mean) * (is_squared ? draws[i] - mean : 1);
    }
    block_sync();
}

// What the verdict needs of a judged column's scores, before they are centred.
DEVICE void compare_scores(const Batch *batch, const Subject *subject, Mixing *mixing) {
    const SplitShape *shape = &batch->shape;
    const Series *series = &subject->series;
    const int64_t second_half = shape->sequences - shape->chains;
    compare_ends(shape, series->values, series->spare[0], series->spare[1], mixing);
    double *chain_means = series->spare[0];
    FOR_BLOCK (chain, shape->chains)
        chain_means[chain] = 0.5 * (series->means[chain] + series->means[second_half + chain]);
    block_sync();
    compare_superchains(shape, chain_means, series->spare[1], mixing);
    if (subject->kind != SERIES_BULK)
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
    ChainScreen *screens = batch->screens + subject->column * shape->chains;
    screen_positions(shape->chains, chain_means, mixing->chain_variance, screens);
    if (shape->rows > 1 && !subject->marginal->has_atom)
        screen_motion(shape, scores, series->spare[1], screens);
}

// Compares whole chains of draws, middle ones included, given the squares within the sequences.
DEVICE void compare_values(const SplitShape *shape, const Subject *subject, double squares,
                           Mixing *mixing) {
    const Series *series = &subject->series;
    const int64_t second_half = shape->sequences - shape->chains;
    const bool has_middle = shape->kept < shape->length;
    double *chain_means = series->spare[0], between_halves = 0;
    FOR_BLOCK (chain, shape->chains) {
        const double a = series->means[chain], b = series->means[second_half + chain];
        const double halves = 0.5 * (a + b);
        const double middle =
            has_middle ? subject->draws[shape->kept + chain] - subject->marginal->mean - halves : 0;
        chain_means[chain] = halves + middle / shape->draws;
        between_halves +=
            shape->rows * (0.5 * (a - b) * (a - b) + 2 * middle * middle / shape->draws);
    }
    mixing->within_variance =
        (squares + block_sum(between_halves)) / max_index(shape->length - shape->chains, 1);
    compare_superchains(shape, chain_means, series->spare[1], mixing);
}

DEVICE void measure(const Batch *batch, Subject *subject, Mixing *mixing) {
    const SplitShape *shape = &batch->shape;
    Series *series = &subject->series;
    const bool is_score = subject->kind == SERIES_BULK || subject->kind == SERIES_FOLDED;
    if (!is_score)
        derive(subject, shape->kept);
    sequence_means(shape, series->values, shape->rows, series->means);
    if (is_score && batch->is_judged[batch->first + subject->column])
        compare_scores(batch, subject, mixing);

    const Spread spread = take_spread(series);
    if (subject->kind == SERIES_VALUE)
        compare_values(shape, subject, spread.squares, mixing);
    mixing->variance = spread.variance;
    mixing->rhat = sqrt(spread.variance / spread.within);
    if (subject->kind != SERIES_FOLDED)
        mixing->ess = effective_size(&series->lags, spread);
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
    Subject subject = subject_of(args, kind, column);
    Mixing mixing = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, {NAN, NAN}};
    if (is_defined(&subject))
        measure(args, &subject, &mixing);
    if (thread_rank() == 0)
        args->mixing[args->first * SERIES_COUNT + block] = mixing;
}

// A block takes a chunk of the chains, and keeps each one's worst showing in a judged column.
// Nothing is stored until the last column, so the loads need not wait for each other.
KERNEL(reduce_screen, Batch) {
    const int64_t chains = args->shape.chains;
    FOR_CHUNK (chain, block, SCREEN_CHUNK, chains) {
        ChainScreen worst = args->worst[chain];
        FEW_AT_ONCE
        for (int64_t column = 0; column < args->columns; column++) {
            const ChainScreen screen = args->screens[column * chains + chain];
            if (screen.distance > worst.distance) {
                worst.distance = screen.distance;
                worst.distance_column = screen.distance_column;
            }
            if (screen.motion < worst.motion) {
                worst.motion = screen.motion;
                worst.motion_column = screen.motion_column;
            }
        }
        args->worst[chain] = worst;
    }
}
