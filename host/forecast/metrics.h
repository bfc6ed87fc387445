// Forecasts scored on the device, under the names of GluonTS's Evaluator.
#ifndef KILOCHAIN_FORECAST_METRICS_H
#define KILOCHAIN_FORECAST_METRICS_H

#include "host/device/device.h"
#include "kernels/forecast/metrics.h"

int metric_count(int levels);
const char *const *metric_names(Arena *arena, const double *levels, int count);

// The windows from `first` up to `end`.
typedef struct {
    int64_t first, end;
} Group;

// Fills metrics[group][metric]. The first group must hold every window. `args` needs no scores,
// and has its levels on the host.
kc_status score_forecasts(Device *device, ScoreArgs args, const Group *groups, int64_t group_count,
                          double *metrics, kc_error *error);

#endif
