// Fitting a generalised Pareto distribution, by the posterior mean of Zhang and Stephens (2009),
// with the weak prior on its shape of Vehtari et al. (2024).
#ifndef KILOCHAIN_KERNELS_REDUCE_PARETO_H
#define KILOCHAIN_KERNELS_REDUCE_PARETO_H

#include "kernels/math/elementary.h"
#include "kernels/reduce/loo.h"

// The vectors that cover this many doubles of an aligned array.
#define FOR_VECTORS(v, count) FOR_BLOCK (v, ((count) + WIDTH - 1) / WIDTH)

// The index of each lane of a vector.
DEVICE real lane_indices(int64_t vector) {
    real indices = splat(0);
    EACH_LANE(indices, (double)(vector * WIDTH + l));
}

typedef struct {
    double k, sigma; // The shape is infinite where the fit fails.
} Pareto;

// The values of theta = -k / sigma that are tried: quantiles of its prior.
typedef struct {
    int64_t count;
    double limit, step;
} ThetaGrid;

DEVICE real thetas_at(ThetaGrid grid, int64_t vector) {
    return grid.limit +
           grid.step * (1 - lane_sqrt((double)grid.count / (lane_indices(vector) + 0.5)));
}

// The mean of the thetas, each weighted by its profile likelihood.
DEVICE double mean_theta(const double *x, int64_t count, ThetaGrid grid, real *profile) {
    double peak = -INFINITY;
    FOR_VECTORS (v, grid.count) {
        const real theta = thetas_at(grid, v);
        real k = splat(0);
        for (int64_t i = 0; i < count; i++)
            k += lane_log1p(-theta * x[i]);
        k /= (double)count;
        profile[v] = blend(lane_indices(v) < (double)grid.count,
                           (double)count * (lane_log(-theta / k) - k - 1), splat(-INFINITY));
        FOR_LANES (l)
            peak = fmax(peak, lane_of(profile[v], l));
    }
    peak = block_max(peak);
    real weights = splat(0), weighted = splat(0);
    FOR_VECTORS (v, grid.count) {
        const real weight = lane_exp(profile[v] - peak);
        weights += weight;
        weighted += weight * thetas_at(grid, v);
    }
    const double total = block_sum(sum_lanes(weights));
    return block_sum(sum_lanes(weighted)) / total;
}

// x[count] descends, and is padded with zeros to whole vectors. `work` has room for the grid. All
// threads of a block must call it.
DEVICE Pareto fit_pareto(const double *x, int64_t count, double *work) {
    Pareto fit = {INFINITY, NAN};
    const double quartile = x[count - (count + 2) / 4];
    if (!(quartile > 0))
        return fit;
    const ThetaGrid grid = {LEAST_GRID + (int64_t)sqrt((double)count), 1 / x[0],
                            1 / (3 * quartile)};
    const double theta = mean_theta(x, count, grid, (real *)work);
    real sum = splat(0);
    FOR_VECTORS (v, count)
        sum += lane_log1p(-theta * ((const real *)x)[v]);
    const double k = block_sum(sum_lanes(sum)) / count;
    if (isfinite(k)) {
        fit.k = (k * count + 0.5 * 10) / (count + 10); // As if ten more values had a shape of 0.5.
        fit.sigma = -k / theta;
    }
    return fit;
}

// The value that is exceeded with this probability.
DEVICE real pareto_exceeded(Pareto fit, real probability) {
    return fit.sigma / fit.k * lane_expm1(-fit.k * lane_log(probability));
}

#endif
