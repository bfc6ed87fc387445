// A thread's view of its chains' mixtures.
#ifndef KILOCHAIN_KERNELS_MIXTURE_MIXTURE_H
#define KILOCHAIN_KERNELS_MIXTURE_MIXTURE_H

#include "kernels/gibbs/chains.h"
#include "kernels/mixture/args.h"

// One field of component j, in a tile view of components or of a tally.
#define COMPONENT(view, j, field) (view)[SLOT((j)*COMPONENT_SLOTS + (field))]
#define TALLY(view, j, field) (view)[SLOT((j)*TALLY_SLOTS + (field))]

typedef struct {
    const MixtureArgs *args;
    int64_t tile; // Of the launch.
    Chains chains;
    real *scalars, *current, *proposed, *at_nodes; // Tile views.
} Mixture;

DEVICE Mixture mixture_of_tile(const MixtureArgs *args, int64_t tile) {
    const int64_t in_run = args->first_tile + tile;
    real *scalars = tile_view(args->chains + in_run * args->chain_slots * LANES);
    real *current = scalars + SLOT(MIXTURE_SCALARS);
    const int64_t size = SLOT(args->components * COMPONENT_SLOTS);
    const Mixture mixture = {args,
                             tile,
                             chains_of_tile(&args->schedule, in_run),
                             scalars,
                             current,
                             current + size,
                             current + 2 * size};
    return mixture;
}

DEVICE real *tally_of(const Mixture *mixture, int slice) {
    const MixtureArgs *args = mixture->args;
    const int64_t number = mixture->tile * args->data.slices + slice;
    return tile_view(args->tallies + number * args->components * TALLY_SLOTS * LANES);
}

// The points [first, end), and the interval that holds them.
typedef struct {
    int first, end;
    double centre, half_width;
} Run;

// Empty beyond the slice.
DEVICE Run run_from(const MixtureArgs *args, int slice, int first) {
    const int64_t limit = min_index((slice + 1) * SLICE_POINTS, args->data.point_count);
    Run run = {first, (int)min_index(first + args->data.run_points, limit), 0, 0};
    if (run.first < run.end) {
        run.half_width = (args->data.points[run.end - 1] - args->data.points[first]) / 2;
        run.centre = args->data.points[first] + run.half_width;
    }
    return run;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare.
#define FOR_RUNS(run, args, slice)                                                                 \
    for (Run run = run_from(args, slice, (slice)*SLICE_POINTS); run.first < run.end;               \
         run = run_from(args, slice, run.end))
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    real weight, log_weight, mean, precision;
    real log_peak; // Of the component's term in the likelihood, without 1 / sqrt(2 pi).
} Component;

// Rounding spreads a value evenly over its interval, and the term is the geometric mean over that.
// This bounds the likelihood, which tied values would otherwise drive to infinity.
DEVICE Component make_component(const MixturePrior *prior, real log_weight, real mean,
                                real precision) {
    const real log_peak = log_weight + 0.5 * (lane_log(precision) - prior->rounding * precision);
    const Component component = {lane_exp(log_weight), log_weight, mean, precision, log_peak};
    return component;
}

DEVICE Component load_component(const real *view, int j) {
    const Component component = {COMPONENT(view, j, AT_WEIGHT), COMPONENT(view, j, AT_LOG_WEIGHT),
                                 COMPONENT(view, j, AT_MEAN), COMPONENT(view, j, AT_PRECISION),
                                 COMPONENT(view, j, AT_LOG_PEAK)};
    return component;
}

DEVICE void store_component(real *view, int j, const Component *component) {
    COMPONENT(view, j, AT_WEIGHT) = component->weight;
    COMPONENT(view, j, AT_LOG_WEIGHT) = component->log_weight;
    COMPONENT(view, j, AT_MEAN) = component->mean;
    COMPONENT(view, j, AT_PRECISION) = component->precision;
    COMPONENT(view, j, AT_LOG_PEAK) = component->log_peak;
}

DEVICE real log_term(const Component *component, double y) {
    return component->log_peak - 0.5 * component->precision * SQUARE(y - component->mean);
}

// Terms below exp(-600) count for nothing. Stopping there avoids subnormals, which are slow.
DEVICE real floored_exp(real x) { return lane_exp(at_least(x, -600)); }

// Below this density a point is so far from every component that the floor could matter.
#define REMOTE 1e-200

// The mixture's density at y, times sqrt(2 pi) / exp(shift).
DEVICE real sum_of_terms(const real *components, int count, double y, real shift) {
    real sum = splat(0);
    for (int j = 0; j < count; j++) {
        const Component component = load_component(components, j);
        sum += floored_exp(log_term(&component, y) - shift);
    }
    return sum;
}

COLD real largest_log_term(const real *components, int count, double y) {
    real largest = splat(-INFINITY);
    for (int j = 0; j < count; j++) {
        const Component component = load_component(components, j);
        const real term = log_term(&component, y);
        largest = blend(term > largest, term, largest);
    }
    return largest;
}

// The first of `count` running sums, `stride` slots apart, that reaches the level; else the last.
DEVICE real first_to_reach(const real *sums, int stride, int count, real level) {
    real index = splat(0);
    for (int first = 0; first < count - 1; first += 8) { // The heavy components come first.
        for (int j = first; j < min_index(first + 8, count - 1); j++)
            index += count_of(sums[SLOT(j * stride)] < level);
        if (!any_lane(index == first + 8))
            break;
    }
    return index;
}

// log(exp(a) + exp(b)).
DEVICE real log_add(real a, real b) {
    return blend(a > b, a, b) + lane_log1p(floored_exp(-lane_abs(a - b)));
}

#endif
