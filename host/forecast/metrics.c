#include "host/forecast/metrics.h"

#include <math.h>

#include "host/base/decimal.h"
#include "host/base/memory.h"
#include "host/forecast/network.h"

#define METRIC_KERNELS "kernels/forecast/metrics.c"

// A row of metrics has the scores before SCORE_LEVELS, then these, then three for each level.
enum { RMSE = SCORE_LEVELS, NRMSE, ND, MEAN_LOSS, MEAN_WEIGHTED_LOSS, MAE_COVERAGE, OF_LEVELS };
enum { LOSS, WEIGHTED_LOSS, COVERAGE, PER_LEVEL };

static const char *const NAMES[OF_LEVELS] = {
    [SCORE_ABS_ERROR] = "abs_error",
    [SCORE_ABS_TARGET_SUM] = "abs_target_sum",
    [SCORE_MASKED] = "num_masked_target_values",
    [SCORE_UNSCALED] = "num_no_seasonal_error",
    [SCORE_MSE] = "MSE",
    [SCORE_ABS_TARGET_MEAN] = "abs_target_mean",
    [SCORE_SEASONAL_ERROR] = "seasonal_error",
    [SCORE_MASE] = "MASE",
    [SCORE_MAPE] = "MAPE",
    [SCORE_SMAPE] = "sMAPE",
    [SCORE_MSIS] = "MSIS",
    [SCORE_INTERVAL_80] = "interval_80_coverage",
    [RMSE] = "RMSE",
    [NRMSE] = "NRMSE",
    [ND] = "ND",
    [MEAN_LOSS] = "mean_absolute_QuantileLoss",
    [MEAN_WEIGHTED_LOSS] = "mean_wQuantileLoss",
    [MAE_COVERAGE] = "MAE_Coverage",
};
static const char *const LEVEL_NAMES[PER_LEVEL] = {"QuantileLoss", "wQuantileLoss", "Coverage"};

int metric_count(int levels) { return OF_LEVELS + PER_LEVEL * levels; }

const char *const *metric_names(Arena *arena, const double *levels, int count) {
    const char **names = ARENA_NEW(arena, const char *, metric_count(count));
    for (int i = 0; i < OF_LEVELS; i++)
        names[i] = NAMES[i];
    for (int l = 0; l < count; l++) {
        g_autoptr(GString) level = g_string_new(NULL);
        decimal_append(level, levels[l], 15);
        for (int i = 0; i < PER_LEVEL; i++)
            names[OF_LEVELS + PER_LEVEL * l + i] =
                arena_printf(arena, "%s[%s]", LEVEL_NAMES[i], level->str);
    }
    return names;
}

static double ratio(double a, double b) { return b > 0 ? a / b : NAN; }

static void derive(const double *totals, const double *levels, int count, double *metrics) {
    const double size = totals[SCORE_ABS_TARGET_SUM];
    for (int i = 0; i < SCORE_LEVELS; i++)
        metrics[i] = totals[i];
    metrics[RMSE] = sqrt(totals[SCORE_MSE]);
    metrics[NRMSE] = ratio(metrics[RMSE], totals[SCORE_ABS_TARGET_MEAN]);
    metrics[ND] = ratio(totals[SCORE_ABS_ERROR], size);
    metrics[MEAN_LOSS] = metrics[MAE_COVERAGE] = 0;
    for (int l = 0; l < count; l++) {
        double *of_level = metrics + OF_LEVELS + PER_LEVEL * l;
        of_level[LOSS] = totals[SCORE_LEVELS + 2 * l];
        of_level[WEIGHTED_LOSS] = ratio(of_level[LOSS], size);
        of_level[COVERAGE] = totals[SCORE_LEVELS + 2 * l + 1];
        metrics[MEAN_LOSS] += of_level[LOSS] / count;
        // GluonTS 0.12 to 0.16 use the last level's coverage for every level here.
        metrics[MAE_COVERAGE] += fabs(of_level[COVERAGE] - levels[l]) / count;
    }
    metrics[MEAN_WEIGHTED_LOSS] = ratio(metrics[MEAN_LOSS], size);
}

kc_status score_forecasts(Device *device, ScoreArgs args, const Group *groups, int64_t group_count,
                          double *metrics, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    const double *levels = args.levels;
    const int columns = SCORE_LEVELS + 2 * args.level_count;
    const int64_t windows = groups[0].end, cells = group_count * columns;
    args.levels = device_clone(device, arena, levels, args.level_count, sizeof *levels);
    args.scores = DEVICE_NEW(device, arena, double, (windows * columns));
    const AggregateArgs aggregate = {
        .scores = args.scores,
        .bounds = device_clone(device, arena, groups, group_count, sizeof *groups),
        .columns = columns,
        .totals = DEVICE_NEW(device, arena, double, cells),
    };
    device_launch(device, device_kernel(device, METRIC_KERNELS, "forecast_score"),
                  window_grid(windows), &args);
    device_launch(device, device_kernel(device, METRIC_KERNELS, "forecast_aggregate"),
                  window_grid(cells), &aggregate);
    TRY(require_memory((double)cells * sizeof(double), "the metrics", error));
    double *totals = ARENA_NEW(arena, double, cells);
    TRY(device_download(device, totals, aggregate.totals, cells * sizeof *totals, error));
    for (int64_t g = 0; g < group_count; g++)
        derive(totals + g * columns, levels, args.level_count,
               metrics + g * metric_count(args.level_count));
    return KC_OK;
}
