// From distributions to forecasts. Unless noted, a kernel takes one window a block.
#ifndef KILOCHAIN_KERNELS_FORECAST_PREDICT_H
#define KILOCHAIN_KERNELS_FORECAST_PREDICT_H

#include "kernels/forecast/head.h"

enum { FREEDOM_NODES = 128 };

// Every step has its own degrees of freedom, and solving for each t quantile would cost more than
// training. So a level is solved at nodes of 1 / freedom from 0 to 1/2, and interpolated to better
// than float32's precision.
typedef struct {
    double level, normal;
    double log_ratios[FREEDOM_NODES + 1]; // Of the t quantile to the normal one.
} QuantileTable;

// One block a table, whose level is set.
typedef struct {
    QuantileTable *tables;
} TabulateArgs;

// How the steps of a path go together. Their normal scores k steps apart have the correlation
// shared + (1 - shared) * persistence^k.
typedef struct {
    double shared, persistence;
} Dependence;

typedef struct {
    Family family;
    int horizon;
    const float *values;
    const Window *windows;       // [window]
    Distribution *distributions; // [window][horizon]
    const QuantileTable *tables; // [level]
    int levels;

    // forecast_seasonal_naive sets the distributions to points, as GluonTS's predictor does.
    int season;

    // forecast_quantiles
    float *means;     // [window][horizon]
    float *quantiles; // [window][horizon][level]

    // forecast_paths
    uint64_t seed;
    const uint64_t *streams; // [window]
    float *paths;            // [window][horizon][path]
    int path_count;
    Dependence dependence;

    // forecast_count_covered: how many targets lie between the first two levels, once the scales
    // are multiplied by the spread.
    float spread;
    // forecast_compare_sides: the products of the signs of errors so many steps apart.
    int lag;
    Total *totals; // [window], of either.
} PredictArgs;

#endif
