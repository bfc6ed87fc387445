// The blocked Gibbs draws given the allocations (Ishwaran and James, 2001). Unlike theirs, the
// hyperparameters are drawn with the empty components integrated out, which would only hold them
// back; those components are then drawn afresh.
#ifndef KILOCHAIN_KERNELS_MIXTURE_CONJUGATE_H
#define KILOCHAIN_KERNELS_MIXTURE_CONJUGATE_H

#include "kernels/mixture/mixture.h"

// Leaves in each component's spare slot log(1 - q), where q is its share of what is left of the
// stick. Then draws alpha given the sticks that the data reach, and stretches the others to suit.
DEVICE void draw_sticks(const Mixture *mixture, const real *tally, LaneRandom *random) {
    const MixtureArgs *args = mixture->args;
    const real alpha = mixture->scalars[SLOT(AT_ALPHA)];
    real left = splat(args->data.point_count), reached = splat(0), log_left = splat(0);
    for (int j = 0; j < args->components - 1; j++) {
        const real count = TALLY(tally, j, AT_COUNT);
        const mask is_reached = left > 0;
        left -= count;
        const real log_taken = lane_random_log_gamma(random, 1 + count);
        const real log_odds = log_taken - lane_random_log_gamma(random, alpha + left);
        const real log_passed = -log_add(splat(0), log_odds);
        COMPONENT(mixture->current, j, AT_SPARE) = log_passed;
        reached += count_of(is_reached);
        log_left += blend(is_reached, log_passed, splat(0));
    }
    const GammaPrior prior = args->prior.alpha_prior;
    if (!(prior.shape > 0))
        return;
    const real drawn = lane_random_gamma(random, prior.shape + reached) / (prior.rate - log_left);
    mixture->scalars[SLOT(AT_ALPHA)] = drawn;
    for (int j = 0; j < args->components - 1; j++)
        COMPONENT(mixture->current, j, AT_SPARE) *= blend(reached > j, splat(1), alpha / drawn);
}

// Draws from the normal-gamma posterior, which for an empty component is the prior.
DEVICE void draw_atoms(const Mixture *mixture, const real *tally, LaneRandom *random) {
    const MixturePrior *prior = &mixture->args->prior;
    const real amu = mixture->scalars[SLOT(AT_AMU)], bmu = mixture->scalars[SLOT(AT_BMU)];
    const real bprec = mixture->scalars[SLOT(AT_BPREC)];
    for (int j = 0; j < mixture->args->components; j++) {
        const real count = TALLY(tally, j, AT_COUNT), sum = TALLY(tally, j, AT_RESIDUALS);
        const real shift = sum / at_least(count, 1), pull = count / (bmu + count);
        const real offset = COMPONENT(mixture->current, j, AT_MEAN) + shift - amu;
        const real squares = at_least(TALLY(tally, j, AT_SQUARES) - sum * shift, 0) +
                             count * prior->rounding + bmu * pull * SQUARE(offset);
        const real gamma = lane_random_gamma(random, prior->tau_shape + 0.5 * count);
        const real precision = at_least(gamma / (bprec + 0.5 * squares), 1e-200);
        COMPONENT(mixture->current, j, AT_PRECISION) = precision;
        COMPONENT(mixture->current, j, AT_MEAN) =
            amu + pull * offset + lane_random_normal(random) / lane_sqrt((bmu + count) * precision);
    }
}

typedef struct {
    real count, precisions, offsets, squares; // The last two are weighted by the precisions.
} Occupied;

DEVICE Occupied sum_occupied(const Mixture *mixture, const real *tally, real centre) {
    Occupied sums = {splat(0), splat(0), splat(0), splat(0)};
    for (int j = 0; j < mixture->args->components; j++) {
        const real is_occupied = count_of(TALLY(tally, j, AT_COUNT) > 0);
        const real precision = is_occupied * COMPONENT(mixture->current, j, AT_PRECISION);
        const real offset = COMPONENT(mixture->current, j, AT_MEAN) - centre;
        sums.count += is_occupied;
        sums.precisions += precision;
        sums.offsets += precision * offset;
        sums.squares += precision * offset * offset;
    }
    return sums;
}

// An empty component was drawn from the old prior, so shifting and scaling makes it a draw from
// the new one.
DEVICE void draw_hyperparameters(const Mixture *mixture, const real *tally, LaneRandom *random) {
    const MixturePrior *prior = &mixture->args->prior;
    real *scalars = mixture->scalars;
    const real old_amu = scalars[SLOT(AT_AMU)], old_bmu = scalars[SLOT(AT_BMU)];
    Occupied sums = sum_occupied(mixture, tally, splat(prior->amu_mean));
    const real certainty = prior->amu_precision + old_bmu * sums.precisions;
    const real amu = prior->amu_mean + old_bmu * sums.offsets / certainty +
                     lane_random_normal(random) / lane_sqrt(certainty);
    sums = sum_occupied(mixture, tally, amu);
    const real bmu = lane_random_gamma(random, prior->bmu.shape + 0.5 * sums.count) /
                     (prior->bmu.rate + 0.5 * sums.squares);
    const real bprec =
        lane_random_gamma(random, prior->bprec.shape + prior->tau_shape * sums.count) /
        (prior->bprec.rate + sums.precisions);

    const real sharpening = scalars[SLOT(AT_BPREC)] / bprec;
    const real widening = lane_sqrt(old_bmu / (bmu * sharpening));
    for (int j = 0; j < mixture->args->components; j++) {
        const mask is_empty = TALLY(tally, j, AT_COUNT) == 0;
        real *mean = &COMPONENT(mixture->current, j, AT_MEAN);
        *mean = blend(is_empty, amu + (*mean - old_amu) * widening, *mean);
        COMPONENT(mixture->current, j, AT_PRECISION) *= blend(is_empty, sharpening, splat(1));
    }
    scalars[SLOT(AT_AMU)] = amu;
    scalars[SLOT(AT_BMU)] = bmu;
    scalars[SLOT(AT_BPREC)] = bprec;
}

// Completes the components from their sticks, means and precisions.
DEVICE void break_sticks(const Mixture *mixture) {
    const int last = mixture->args->components - 1;
    real log_left = splat(0);
    for (int j = 0; j <= last; j++) {
        const real log_passed =
            j < last ? COMPONENT(mixture->current, j, AT_SPARE) : splat(-INFINITY);
        const Component component = make_component(
            &mixture->args->prior, log_left + lane_log(-lane_expm1(log_passed)),
            COMPONENT(mixture->current, j, AT_MEAN), COMPONENT(mixture->current, j, AT_PRECISION));
        store_component(mixture->current, j, &component);
        log_left += log_passed;
    }
}

// The current components' means must be those from which the tally's residuals were taken.
DEVICE void draw_parameters(const Mixture *mixture, const real *tally, LaneRandom *random) {
    draw_sticks(mixture, tally, random);
    draw_atoms(mixture, tally, random);
    draw_hyperparameters(mixture, tally, random);
    break_sticks(mixture);
}

#endif
