// Drawing the component of each point. Only the tallies are kept, never the assignments, so a
// chain's memory does not grow with the data.
//
// Where the points are dense, each term is nearly constant over a run of them. A point then picks a
// component by the terms' bounds on the run and evaluates only that one, as in rejection sampling.
#ifndef KILOCHAIN_KERNELS_MIXTURE_ALLOCATE_H
#define KILOCHAIN_KERNELS_MIXTURE_ALLOCATE_H

#include "kernels/mixture/mixture.h"

// Draws from a point's exact conditional, with every term evaluated.
DEVICE real choose_exactly(const real *RESTRICT components, real *RESTRICT tally, int count,
                           double y, real uniform) {
    real shift = splat(0);
    for (bool is_shifted = false;; is_shifted = true) {
        real sum = splat(0);
        for (int j = 0; j < count; j++) {
            const Component component = load_component(components, j);
            sum += floored_exp(log_term(&component, y) - shift);
            TALLY(tally, j, AT_RUNNING) = sum;
        }
        if (is_shifted || !any_lane(sum < REMOTE))
            return first_to_reach(&TALLY(tally, 0, AT_RUNNING), TALLY_SLOTS, count, uniform * sum);
        shift = blend(sum < REMOTE, largest_log_term(components, count, y), shift);
    }
}

// Leaves in the tally the running sums of the terms' greatest values on the run. Returns the total.
DEVICE real bound_terms(const real *RESTRICT components, real *RESTRICT tally, int count, Run run) {
    real sum = splat(0);
    for (int j = 0; j < count; j++) {
        const Component component = load_component(components, j);
        const real distance = at_least(lane_abs(run.centre - component.mean) - run.half_width, 0);
        sum += floored_exp(component.log_peak - 0.5 * component.precision * SQUARE(distance));
        TALLY(tally, j, AT_BOUNDS) = sum;
    }
    return sum;
}

// Whether the level, which fell in the chosen component's bound, is also within its term at y.
DEVICE mask is_within_term(const real *components, const real *tally, real chosen, real level,
                           double y) {
    Component component = load_component(components, 0);
    real top = level;
    FOR_LANES (l) {
        const int j = (int)lane_of(chosen, l);
        lane_of(component.mean, l) = lane_of(COMPONENT(components, j, AT_MEAN), l);
        lane_of(component.precision, l) = lane_of(COMPONENT(components, j, AT_PRECISION), l);
        lane_of(component.log_peak, l) = lane_of(COMPONENT(components, j, AT_LOG_PEAK), l);
        lane_of(top, l) = lane_of(TALLY(tally, j, AT_BOUNDS), l);
    }
    const real term = floored_exp(log_term(&component, y));
    return top - level < term;
}

DEVICE void tally_point(const real *components, real *tally, real chosen, double y) {
    FOR_LANES (l) {
        const int j = (int)lane_of(chosen, l);
        const double residual = y - lane_of(COMPONENT(components, j, AT_MEAN), l);
        lane_of(TALLY(tally, j, AT_COUNT), l) += 1;
        lane_of(TALLY(tally, j, AT_RESIDUALS), l) += residual;
        lane_of(TALLY(tally, j, AT_SQUARES), l) += residual * residual;
    }
}

// A rejected point is drawn exactly, with a number that is its own so that no lane's rejection
// moves another's stream. Both ways follow the point's conditional, and so does their mixture.
DEVICE void allocate_run(const Mixture *mixture, real *tally, Run run, int sweep,
                         LaneRandom *random) {
    const int count = mixture->args->components;
    const real *components = mixture->current;
    const real total = bound_terms(components, tally, count, run);
    for (int i = run.first; i < run.end; i++) {
        const double y = mixture->args->data.points[i];
        const real level = total * lane_random_uniform(random);
        real chosen = first_to_reach(&TALLY(tally, 0, AT_BOUNDS), TALLY_SLOTS, count, level);
        const mask is_kept = is_within_term(components, tally, chosen, level, y) & (total > REMOTE);
        if (any_lane(mask_not(is_kept))) {
            LaneRandom own = sweep_stream(&mixture->chains, RANDOM_GENERATED, sweep);
            lane_random_skip(&own, i);
            const real exact =
                choose_exactly(components, tally, count, y, lane_random_uniform(&own));
            chosen = blend(is_kept, chosen, exact);
        }
        tally_point(components, tally, chosen, y);
    }
}

DEVICE void allocate_slice(const Mixture *mixture, int slice, int sweep) {
    const MixtureArgs *args = mixture->args;
    real *tally = tally_of(mixture, slice);
    for (int slot = 0; slot < args->components * TALLY_SLOTS; slot++)
        tally[SLOT(slot)] = splat(0);
    LaneRandom random = sweep_stream(&mixture->chains, RANDOM_DATA, sweep);
    lane_random_skip(&random, slice * SLICE_POINTS);
    FOR_RUNS (run, args, slice) {
        if (args->data.run_points > 1) {
            allocate_run(mixture, tally, run, sweep, &random);
        } else {
            const real chosen = choose_exactly(mixture->current, tally, args->components,
                                               run.centre, lane_random_uniform(&random));
            tally_point(mixture->current, tally, chosen, run.centre);
        }
    }
}

#endif
