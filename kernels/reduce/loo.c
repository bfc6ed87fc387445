// Pareto-smoothed importance sampling for leaving out one observation (Vehtari et al. 2024), and
// the terms of WAIC, as R's `loo` computes them.
//
// A draw's importance ratio is the reciprocal of its likelihood, scaled so that the greatest is 1.
// The tail is the greatest ratios, and so the least log likelihoods. Only the tail is sorted: each
// other draw keeps its ratio as its weight, so that weight times likelihood is the same for all.
#include "kernels/reduce/loo.h"
#include "kernels/reduce/least.h"
#include "kernels/reduce/pareto.h"
#include "kernels/reduce/series.h"

// One observation's draws, and its block's scratch. Each array is aligned for vectors.
typedef struct {
    int64_t length;
    Range range;
    double *logs;  // [length]
    double *spare; // [length]
    double *work;
} Column;

// The smoothed tail. With a size of 0 every draw keeps its ratio.
typedef struct {
    int64_t size;
    double cutoff;   // The least log likelihood outside it.
    double *weights; // [size]
    double *gains;   // [size], the log of each weight over the ratio that it replaces.
} Tail;

// Finds the range of the draws, and those that are not finite.
DEVICE void inspect(Column *column, LooTerms *terms) {
    double least = INFINITY, greatest = -INFINITY, faults = 0;
    VECTORISE(reduction(min : least) reduction(max : greatest) reduction(+ : faults))
    FOR_BLOCK (i, column->length) {
        const double x = column->logs[i];
        least = x < least ? x : least;
        greatest = x > greatest ? x : greatest;
        faults += fabs(x) < INFINITY ? 0 : 1;
    }
    column->range.least = least = -block_max(-least);
    column->range.greatest = greatest = block_max(greatest);
    terms->fault_count = (int64_t)block_sum(faults);
    terms->fault = least == -INFINITY ? least : greatest == INFINITY ? greatest : NAN;
}

// The likelihood's mean, and how well its draws mix.
DEVICE void measure_likelihood(const LooArgs *args, const Column *column, LooTerms *terms) {
    const SplitShape *shape = &args->shape;
    FOR_VECTORS (v, column->length)
        ((real *)column->spare)[v] = lane_exp(((real *)column->logs)[v] - column->range.greatest);
    block_sync();
    terms->lpd = column->range.greatest + log(mean_of(column->spare, column->length));

    Series series = series_in(shape, args->twiddles, column->spare, column->work);
    sequence_means(shape, series.values, shape->rows, series.means);
    const double ess = effective_size(&series.lags, take_spread(&series));
    terms->r_eff = isnan(ess) ? 1 : ess / column->length;
    block_sync();
}

// The tail takes up to 0.7 of column->spare, and a vector more.
DEVICE Tail smooth_tail(const Column *column, LooTerms *terms) {
    const double length = (double)column->length, least = column->range.least;
    const int64_t size = (int64_t)ceil(fmin(0.2 * length, 3 * sqrt(length / terms->r_eff)));
    double *excess = column->spare, *logs = excess + (size + WIDTH - 1) / WIDTH * WIDTH;
    Tail tail = {0, least, excess, logs};
    terms->pareto_k = INFINITY;
    if (size < LEAST_TAIL)
        return tail;
    sort_least(column->logs, column->length, column->range, size + 1, logs);
    const double cutoff = logs[size];
    if (logs[size - 1] == least)
        return tail;

    FOR_VECTORS (v, size) { // Past the tail's end, the excess comes out as 0.
        const real x = at_most(((real *)logs)[v], cutoff);
        ((real *)excess)[v] = lane_exp(least - x) * -lane_expm1(x - cutoff);
    }
    block_sync();
    const Pareto fit = fit_pareto(excess, size, column->work);
    terms->pareto_k = fit.k;
    if (!isfinite(fit.k))
        return tail;

    const double base = exp(least - cutoff);
    FOR_VECTORS (v, size) {
        const real chance = (lane_indices(v) + 0.5) / (double)size;
        const real weight = at_most(base + pareto_exceeded(fit, chance), 1);
        ((real *)tail.weights)[v] = weight;
        ((real *)tail.gains)[v] = lane_log(weight) + (((real *)logs)[v] - least);
    }
    block_sync();
    tail.size = size;
    tail.cutoff = cutoff;
    return tail;
}

// Sums over the draws: of their weights, and of weight times likelihood, as a multiple of
// exp(shift + the least log likelihood).
typedef struct {
    double weight, squared_weight, product, shift;
} Sums;

// Turns column->logs into ratios. The tail's draws are left with the cutoff's, to be taken off.
DEVICE Sums sum_weights(const Column *column, const Tail *tail) {
    const double least = column->range.least, base = exp(least - tail->cutoff);
    double *ratios = column->logs;
    FOR_VECTORS (v, column->length)
        ((real *)ratios)[v] = lane_exp(least - at_least(((real *)ratios)[v], tail->cutoff));
    double shift = 0;
    FOR_BLOCK (j, tail->size)
        shift = tail->gains[j] > shift ? tail->gains[j] : shift;
    shift = block_max(shift);
    FOR_VECTORS (v, tail->size)
        ((real *)tail->gains)[v] = lane_exp(((real *)tail->gains)[v] - shift);
    block_sync();

    double weight = 0, squared = 0, product = 0;
    VECTORISE(reduction(+ : weight, squared))
    FOR_BLOCK (i, column->length) {
        weight += ratios[i];
        squared += ratios[i] * ratios[i];
    }
    FOR_BLOCK (j, tail->size) {
        weight += tail->weights[j] - base;
        squared += tail->weights[j] * tail->weights[j] - base * base;
        product += tail->gains[j];
    }
    Sums sums = {0, 0, (column->length - tail->size) * exp(-shift), shift};
    sums.weight = block_sum(weight);
    sums.squared_weight = block_sum(squared);
    sums.product += block_sum(product);
    return sums;
}

// The relative variance of the weighted mean likelihood, were the draws independent: the sum of the
// squares of each one's share of the products less its share of the weights.
DEVICE double relative_variance(const Column *column, const Tail *tail, Sums sums) {
    const double usual = exp(-sums.shift) / sums.product, scale = 1 / sums.weight;
    const double at_cutoff = usual - scale * exp(column->range.least - tail->cutoff);
    double sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_BLOCK (i, column->length)
        sum += SQUARE(usual - scale * column->logs[i]);
    FOR_BLOCK (j, tail->size)
        sum += SQUARE(tail->gains[j] / sums.product - scale * tail->weights[j]) - SQUARE(at_cutoff);
    return fmax(block_sum(sum), 0);
}

// A block takes a column.
KERNEL(reduce_loo, LooArgs) {
    const int64_t length = args->shape.length;
    double *scratch = args->scratch + block * (2 * args->room + args->work_size);
    Column column = {length, {0, 0}, scratch, scratch + args->room, scratch + 2 * args->room};
    for (int64_t chunk = 0; chunk < column_chunks(&args->shape); chunk++)
        split_chunk(args->shape, chunk, args->columns + block * length, column.logs);
    FOR_BLOCK (i, args->room - length)
        column.logs[length + i] = 0;
    block_sync();

    LooTerms terms = {0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    inspect(&column, &terms);
    if (terms.fault_count == 0) {
        terms.variance = variance_of(column.logs, length);
        measure_likelihood(args, &column, &terms);
        const Tail tail = smooth_tail(&column, &terms);
        const Sums sums = sum_weights(&column, &tail);
        terms.elpd_loo = column.range.least + sums.shift + log(sums.product / sums.weight);
        terms.ess = terms.r_eff * SQUARE(sums.weight) / sums.squared_weight;
        terms.mcse = sqrt(log1p(relative_variance(&column, &tail, sums) / terms.r_eff));
    }
    if (thread_rank() == 0)
        args->terms[block] = terms;
}
