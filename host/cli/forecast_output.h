// What the forecast commands print.
#ifndef KILOCHAIN_CLI_FORECAST_OUTPUT_H
#define KILOCHAIN_CLI_FORECAST_OUTPUT_H

#include "host/cli/forecast_options.h"

typedef struct {
    const ForecastJob *job;
    const kc_series *series;
    const kc_forecaster *forecaster;
    const kc_backtest *backtest; // NULL after training alone.
    double load_seconds, total_seconds;
} ForecastOutcome;

// As text, or as JSON if the job asks for that.
void forecast_print(Arena *arena, const ForecastOutcome *outcome);

#endif
