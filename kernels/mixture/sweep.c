// The sampler for a Dirichlet-process mixture of normals, truncated, with a chain in each lane.
//
// A sweep has five stages. Pair moves propose a second mixture; the data weigh it against the
// current one; one of the two is chosen; the points are allocated; and all parameters are drawn
// given the allocations. mixture_sweep runs whole sweeps on a tile. For large data the stages are
// kernels of their own, so that slices of the points can spread over the device.
#include "kernels/mixture/allocate.h"
#include "kernels/mixture/conjugate.h"
#include "kernels/mixture/likelihood.h"
#include "kernels/mixture/pairs.h"

// Each stage reads its own stretch of a sweep's random numbers.
enum { PROPOSING, CHOOSING, UPDATING };

DEVICE LaneRandom stage_stream(const Mixture *mixture, int sweep, uint32_t stage) {
    LaneRandom random = sweep_stream(&mixture->chains, RANDOM_TRANSITION, sweep);
    lane_random_skip(&random, stage << 28);
    return random;
}

COLD void propose(const Mixture *mixture, int sweep) {
    LaneRandom random = stage_stream(mixture, sweep, PROPOSING);
    move_pairs(mixture, &random);
}

// One slot of the slices' tallies, added in a fixed order.
DEVICE real total_of(const Mixture *mixture, int slot) {
    real sum = splat(0);
    for (int slice = 0; slice < mixture->args->data.slices; slice++)
        sum += tally_of(mixture, slice)[SLOT(slot)];
    return sum;
}

// The sketch's gain has been paid for already, so only its error is put to the test.
DEVICE void choose(const Mixture *mixture, int sweep) {
    LaneRandom random = stage_stream(mixture, sweep, CHOOSING);
    const mask is_taken =
        is_accepted(&random, total_of(mixture, 0) - mixture->scalars[SLOT(AT_SKETCH_GAIN)]);
    for (int slot = 0; slot < mixture->args->components * COMPONENT_SLOTS; slot++)
        mixture->current[SLOT(slot)] =
            blend(is_taken, mixture->proposed[SLOT(slot)], mixture->current[SLOT(slot)]);
}

// The density is that of values before rounding. The proposed mixture is free to hold it.
DEVICE void keep_density(const Mixture *mixture, int draw) {
    const MixtureArgs *args = mixture->args;
    for (int j = 0; j < args->components; j++) {
        Component component = load_component(mixture->current, j);
        component.log_peak = component.log_weight + 0.5 * lane_log(component.precision) -
                             (LOG_ROOT_TWO_PI + log(args->scale));
        store_component(mixture->proposed, j, &component);
    }
    for (int i = 0; i < args->grid_points; i++)
        keep_value(&mixture->chains, args->columns.dens + i, draw,
                   sum_of_terms(mixture->proposed, args->components,
                                args->grid_from + i * args->grid_step, splat(0)));
}

// Stores a draw in the user's units.
DEVICE void keep_draw(const Mixture *mixture, const real *tally, int draw) {
    const MixtureArgs *args = mixture->args;
    const MixtureColumns *columns = &args->columns;
    const Chains *chains = &mixture->chains;
    real clusters = splat(0);
    for (int j = 0; j < args->components; j++) {
        const Component component = load_component(mixture->current, j);
        const real is_occupied = count_of(TALLY(tally, j, AT_COUNT) > 0);
        clusters += is_occupied;
        keep_value(chains, columns->pi + j, draw, component.weight);
        keep_value(chains, columns->mu + j, draw, args->centre + args->scale * component.mean);
        keep_value(chains, columns->tau + j, draw, component.precision / SQUARE(args->scale));
        keep_value(chains, columns->occupied + j, draw, is_occupied);
    }
    const real *scalars = mixture->scalars;
    keep_value(chains, columns->clusters, draw, clusters);
    if (columns->alpha >= 0)
        keep_value(chains, columns->alpha, draw, scalars[SLOT(AT_ALPHA)]);
    keep_value(chains, columns->amu, draw, args->centre + args->scale * scalars[SLOT(AT_AMU)]);
    keep_value(chains, columns->bmu, draw, scalars[SLOT(AT_BMU)]);
    keep_value(chains, columns->bprec, draw, scalars[SLOT(AT_BPREC)] * SQUARE(args->scale));
    keep_density(mixture, draw);
}

COLD void update(const Mixture *mixture, int sweep) {
    real *tally = tally_of(mixture, 0);
    for (int j = 0; j < mixture->args->components; j++)
        for (int field = AT_COUNT; field <= AT_SQUARES; field++)
            TALLY(tally, j, field) = total_of(mixture, j * TALLY_SLOTS + field);
    LaneRandom random = stage_stream(mixture, sweep, UPDATING);
    draw_parameters(mixture, tally, &random);
    const int draw = draw_of_sweep(&mixture->args->schedule, sweep);
    if (draw >= 0)
        keep_draw(mixture, tally, draw);
}

// Weights from the prior, on broad components at random points of the data.
KERNEL(mixture_start, MixtureArgs) {
    const Mixture mixture = mixture_of_tile(args, block);
    LaneRandom random = start_stream(&mixture.chains);
    mixture.scalars[SLOT(AT_ALPHA)] = splat(args->prior.alpha);
    mixture.scalars[SLOT(AT_AMU)] = splat(0);
    mixture.scalars[SLOT(AT_BMU)] = splat(0.1);
    mixture.scalars[SLOT(AT_BPREC)] = splat(0.1 * args->prior.tau_shape);
    for (int j = 0; j < args->components; j++) {
        real place = lane_random_uniform(&random) * args->data.point_count;
        FOR_LANES (l)
            lane_of(place, l) = args->data.points[(int)lane_of(place, l)];
        COMPONENT(mixture.current, j, AT_MEAN) = place;
        COMPONENT(mixture.current, j, AT_PRECISION) = 1 / lane_random_uniform(&random);
        COMPONENT(mixture.current, j, AT_SPARE) =
            lane_log_positive(lane_random_uniform(&random)) / args->prior.alpha;
    }
    break_sticks(&mixture);
}

// The data must be one slice.
KERNEL(mixture_sweep, MixtureArgs) {
    const Mixture mixture = mixture_of_tile(args, block);
    for (int done = 0; done < args->schedule.count; done++) {
        const int sweep = args->schedule.first + done;
        if (args->pair_moves > 0) {
            propose(&mixture, sweep);
            weigh_slice(&mixture, 0);
            choose(&mixture, sweep);
        }
        allocate_slice(&mixture, 0, sweep);
        update(&mixture, sweep);
    }
}

// --- The stages of the launch's first sweep. Weighing and allocating take a block for each slice
// of each tile, and the others a block for each tile.

KERNEL(mixture_propose, MixtureArgs) {
    const Mixture mixture = mixture_of_tile(args, block);
    propose(&mixture, args->schedule.first);
}

KERNEL(mixture_weigh, MixtureArgs) {
    const Mixture mixture = mixture_of_tile(args, block / args->data.slices);
    weigh_slice(&mixture, (int)(block % args->data.slices));
}

KERNEL(mixture_choose, MixtureArgs) {
    const Mixture mixture = mixture_of_tile(args, block);
    choose(&mixture, args->schedule.first);
}

KERNEL(mixture_allocate, MixtureArgs) {
    const Mixture mixture = mixture_of_tile(args, block / args->data.slices);
    allocate_slice(&mixture, (int)(block % args->data.slices), args->schedule.first);
}

KERNEL(mixture_update, MixtureArgs) {
    const Mixture mixture = mixture_of_tile(args, block);
    update(&mixture, args->schedule.first);
}
