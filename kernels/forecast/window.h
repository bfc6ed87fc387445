// Reading a window.
#ifndef KILOCHAIN_KERNELS_FORECAST_WINDOW_H
#define KILOCHAIN_KERNELS_FORECAST_WINDOW_H

#include "kernels/forecast/batch.h"
#include "kernels/portable.h"

DEVICE float window_target(const float *values, Window window, int64_t h) {
    return window.origin + h < window.end ? values[window.origin + h] : (float)NAN;
}

// The last observed position of the history before `limit`, or window.first - 1.
DEVICE int64_t last_observed(const float *values, Window window, int64_t limit) {
    int64_t position = limit - 1;
    while (position >= window.first && isnan(values[position]))
        position--;
    return position;
}

// Copies the last `length` values of the history, padded with NaN. All threads call it; it syncs.
DEVICE void copy_history(const float *values, Window window, int length, float *RESTRICT to) {
    const int64_t held = min_index(length, window.origin - window.first), padding = length - held;
    FOR_BLOCK (i, padding)
        to[i] = (float)NAN;
    FOR_BLOCK (i, held)
        to[padding + i] = values[window.origin - held + i];
    block_sync();
}

#endif
