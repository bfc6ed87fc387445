// The metrics of GluonTS's Evaluator, for each window and then for groups of windows.
#ifndef KILOCHAIN_KERNELS_FORECAST_METRICS_H
#define KILOCHAIN_KERNELS_FORECAST_METRICS_H

#include "kernels/forecast/batch.h"

// The columns of a row of scores. A mean with nothing to average is NaN.
typedef enum {
    // Summed over windows:
    SCORE_ABS_ERROR,
    SCORE_ABS_TARGET_SUM,
    SCORE_MASKED,   // Missing targets.
    SCORE_UNSCALED, // Windows that MASE and MSIS leave out for want of a seasonal error.
    // Averaged over the windows where they are not NaN:
    SCORE_MSE,
    SCORE_ABS_TARGET_MEAN,
    SCORE_SEASONAL_ERROR,
    SCORE_MASE,
    SCORE_MAPE,
    SCORE_SMAPE,
    SCORE_MSIS,
    SCORE_INTERVAL_80,
    // Then for each level its quantile loss, which is summed, and its coverage, which is averaged.
    SCORE_LEVELS,
} Score;

// The quantiles of a step are those that were asked for, and then these.
typedef enum { AT_2_5, AT_10, AT_50, AT_90, AT_97_5, FIXED_LEVELS } FixedLevel;

// One block a window.
typedef struct {
    const float *values;
    const Window *windows; // [window]
    int horizon, season;
    int level_count;
    const double *levels;   // [level_count]
    const float *means;     // [window][horizon]
    const float *quantiles; // [window][horizon][level_count + FIXED_LEVELS]
    double *scores;         // [window][SCORE_LEVELS + 2 level_count]
} ScoreArgs;

// One block for each column of each group.
typedef struct {
    const double *scores;  // [window][columns]
    const int64_t *bounds; // [group][2], its first window and the one after its last.
    int columns;
    double *totals; // [group][columns]
} AggregateArgs;

#endif
