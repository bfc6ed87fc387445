// All threads of a block call every function here.
#include "kernels/forecast/metrics.h"
#include "kernels/forecast/window.h"

#define MSIS_PENALTY 40 // 2 / alpha, for the 95% interval.

// The mean of |y[t] - y[t - season]| over the history, or at a lag of one where that is too short.
DEVICE double seasonal_error(const float *values, Window window, int season) {
    const int lag = season < window.origin - window.first ? season : 1;
    const float *earlier = values + window.first;
    double sum = 0, pairs = 0;
    VECTORISE(reduction(+ : sum, pairs))
    FOR_BLOCK (t, window.origin - window.first - lag) {
        const double change = fabs((double)earlier[t + lag] - earlier[t]);
        sum += isnan(change) ? 0 : change;
        pairs += isnan(change) ? 0.0 : 1.0;
    }
    sum = block_sum(sum);
    return sum / block_sum(pairs);
}

DEVICE const float *quantiles_at(const ScoreArgs *args, int64_t window, int64_t h) {
    return args->quantiles + (window * args->horizon + h) * (args->level_count + FIXED_LEVELS);
}

typedef enum {
    TARGETS,
    ERRORS,
    SIZES,
    SQUARES,
    PERCENTAGES,
    NONZERO_TARGETS,
    SYMMETRIC_PERCENTAGES,
    NONZERO_PAIRS,
    INTERVAL_SCORES,
    INSIDE_80,
    SUMS,
} Sum;

DEVICE void sum_window(const ScoreArgs *args, int64_t window, double sums[SUMS]) {
    for (int i = 0; i < SUMS; i++)
        sums[i] = 0;
    FOR_BLOCK (h, args->horizon) {
        const double y = window_target(args->values, args->windows[window], h);
        if (isnan(y))
            continue;
        const float *at = quantiles_at(args, window, h) + args->level_count;
        const double error = fabs(y - at[AT_50]), both = fabs(y) + fabsf(at[AT_50]);
        const double miss = y - args->means[window * args->horizon + h];
        const double low = at[AT_2_5], high = at[AT_97_5];
        sums[TARGETS]++;
        sums[ERRORS] += error;
        sums[SIZES] += fabs(y);
        sums[SQUARES] += miss * miss;
        sums[PERCENTAGES] += y != 0 ? error / fabs(y) : 0;
        sums[NONZERO_TARGETS] += y != 0;
        sums[SYMMETRIC_PERCENTAGES] += both != 0 ? 2 * error / both : 0;
        sums[NONZERO_PAIRS] += both != 0;
        sums[INTERVAL_SCORES] +=
            high - low + MSIS_PENALTY * (fmax(low - y, 0.0) + fmax(y - high, 0.0));
        sums[INSIDE_80] += at[AT_10] <= y && y <= at[AT_90];
    }
    for (int i = 0; i < SUMS; i++)
        sums[i] = block_sum(sums[i]);
}

KERNEL(forecast_score, ScoreArgs) {
    const Window window = args->windows[block];
    const double seasonal = seasonal_error(args->values, window, args->season);
    double sums[SUMS], *scores = args->scores + block * (SCORE_LEVELS + 2 * args->level_count);
    sum_window(args, block, sums);
    const double targets = sums[TARGETS], scaled = seasonal > 0 ? targets * seasonal : NAN;
    FOR_BLOCK (l, args->level_count) {
        double loss = 0, below = 0;
        for (int h = 0; h < args->horizon; h++) {
            const double excess =
                (double)quantiles_at(args, block, h)[l] - window_target(args->values, window, h);
            loss += isnan(excess) ? 0 : 2 * excess * ((excess >= 0) - args->levels[l]);
            below += excess >= 0;
        }
        scores[SCORE_LEVELS + 2 * l] = loss;
        scores[SCORE_LEVELS + 2 * l + 1] = below / targets;
    }
    if (thread_rank() != 0)
        return;
    scores[SCORE_ABS_ERROR] = sums[ERRORS];
    scores[SCORE_ABS_TARGET_SUM] = sums[SIZES];
    scores[SCORE_MASKED] = args->horizon - targets;
    scores[SCORE_UNSCALED] = !(seasonal > 0);
    scores[SCORE_MSE] = sums[SQUARES] / targets;
    scores[SCORE_ABS_TARGET_MEAN] = sums[SIZES] / targets;
    scores[SCORE_SEASONAL_ERROR] = seasonal;
    scores[SCORE_MASE] = sums[ERRORS] / scaled;
    scores[SCORE_MAPE] = sums[PERCENTAGES] / sums[NONZERO_TARGETS];
    scores[SCORE_SMAPE] = sums[SYMMETRIC_PERCENTAGES] / sums[NONZERO_PAIRS];
    scores[SCORE_MSIS] = sums[INTERVAL_SCORES] / scaled;
    scores[SCORE_INTERVAL_80] = sums[INSIDE_80] / targets;
}

KERNEL(forecast_aggregate, AggregateArgs) {
    const int64_t *bounds = args->bounds + block / args->columns * 2;
    const int column = (int)(block % args->columns);
    double sum = 0, count = 0;
    FOR_BLOCK (i, bounds[1] - bounds[0]) {
        const double score = args->scores[(bounds[0] + i) * args->columns + column];
        sum += isnan(score) ? 0 : score;
        count += !isnan(score);
    }
    sum = block_sum(sum);
    count = block_sum(count);
    const bool is_sum =
        column < SCORE_LEVELS ? column < SCORE_MSE : (column - SCORE_LEVELS) % 2 == 0;
    if (thread_rank() == 0)
        args->totals[block] = is_sum ? sum : sum / count;
}
