// The mixture's log likelihood on a slice of the data.
//
// Where the points are dense, the log density over a run of them is a polynomial to within
// rounding. Its sum over the run then takes CHEBYSHEV_NODES evaluations, however long the run.
#ifndef KILOCHAIN_KERNELS_MIXTURE_LIKELIHOOD_H
#define KILOCHAIN_KERNELS_MIXTURE_LIKELIHOOD_H

#include "kernels/mixture/mixture.h"

DEVICE real log_density(const real *components, int count, double y) {
    real shift = splat(0), sum = sum_of_terms(components, count, y, shift);
    if (any_lane(sum < REMOTE)) {
        shift = blend(sum < REMOTE, largest_log_term(components, count, y), shift);
        sum = sum_of_terms(components, count, y, shift);
    }
    return shift + lane_log_positive(sum);
}

// Whether the density changes by less than half on the complex disc of 8 half-widths about the run.
// Its log is then analytic and small on the Bernstein ellipse of parameter 15.9, so interpolation
// at 12 nodes errs by less than 1e-13 (Trefethen, "Approximation Theory and Approximation
// Practice", theorem 8.2).
DEVICE mask is_smooth(const real *components, int count, Run run) {
    const double radius = 8 * run.half_width;
    real sum = splat(0), bound = splat(0);
    for (int j = 0; j < count; j++) {
        const Component component = load_component(components, j);
        const real term = log_term(&component, run.centre);
        const real distance = lane_abs(run.centre - component.mean);
        sum += floored_exp(term);
        bound += floored_exp(term + component.precision * radius * (distance + radius / 2));
    }
    return (bound < 1.5 * sum) & (sum > REMOTE);
}

DEVICE real weigh_run(const MixtureArgs *args, const real *components, Run run) {
    const int count = args->components;
    const mask is_interpolated =
        args->data.run_nodes ? is_smooth(components, count, run) : splat_mask(false);
    real by_nodes = splat(0), by_points = splat(0);
    if (args->data.run_nodes && any_lane(is_interpolated)) {
        const SketchNode *nodes =
            args->data.run_nodes + run.first / args->data.run_points * CHEBYSHEV_NODES;
        for (int k = 0; k < CHEBYSHEV_NODES; k++)
            by_nodes += nodes[k].weight * log_density(components, count, nodes[k].at);
    }
    if (any_lane(mask_not(is_interpolated)))
        for (int i = run.first; i < run.end; i++)
            by_points += log_density(components, count, args->data.points[i]);
    return blend(is_interpolated, by_nodes, by_points);
}

// Leaves in the slice's tally what the proposed mixture gains over the current one.
DEVICE void weigh_slice(const Mixture *mixture, int slice) {
    const MixtureArgs *args = mixture->args;
    real gain = splat(0);
    FOR_RUNS (run, args, slice)
        gain += weigh_run(args, mixture->proposed, run) - weigh_run(args, mixture->current, run);
    tally_of(mixture, slice)[0] = gain;
}

#endif
