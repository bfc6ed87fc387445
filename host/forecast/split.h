// What a backtest trains on, and where it forecasts.
#ifndef KILOCHAIN_FORECAST_SPLIT_H
#define KILOCHAIN_FORECAST_SPLIT_H

#include "host/forecast/prediction.h"

typedef struct {
    int horizon;
    kc_series training;     // Borrows the caller's values, but its series stop before the tests.
    const kc_series *whole; // The histories with what followed them.
    GArray *spots;          // Of Spot, in `whole`.
    GArray *groups;         // Of Group: all the spots, then those of each tested series.
} Split;

// Everything but the borrowed values lives in the arena.
kc_status split_series(const kc_series *series, const kc_backtest_options *options, Arena *arena,
                       Split *split, kc_error *error);

#endif
