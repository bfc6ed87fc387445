// Pair moves: Metropolis-Hastings steps, with the allocations integrated out, that split, merge,
// start and end clusters. Gibbs sweeps alone can only do so a point at a time.
//
// Order. Stick-breaking weights are in size-biased order: the order in which exponential clocks
// ring, with the weights as their rates. Let T be the time at which the last one rings.
// Given T, and with the order summed over, the prior of all but the last weight is proportional to
// the product of (1 - exp(-weight T)) / weight, which is symmetric. So we draw T, move the
// components with no regard to their labels, and then draw a new order.
//
// Move. Take a guest at random and a host near it. Give the guest a new share of their weight, a
// new mean and a new variance, and let the host keep the pair's weight, mean and variance as they
// were (the matching of Richardson and Green, 1997). A guest whose share becomes negligible has
// been merged; a negligible guest that gains a share has been split off. No dimension changes.
//
// Likelihood. The moves see only a sketch of the data. Each is reversible under the sketch's
// posterior, so one test against the real data makes the whole run of them exact (the surrogate
// transitions of Liu, "Monte Carlo Strategies in Scientific Computing", 2001).
#ifndef KILOCHAIN_KERNELS_MIXTURE_PAIRS_H
#define KILOCHAIN_KERNELS_MIXTURE_PAIRS_H

#include "kernels/math/gamma.h"
#include "kernels/mixture/mixture.h"

// In a split, the log of the guest's variance over the pair's is normal with these.
#define SPLIT_LOG_MEAN (-0.5)
#define SPLIT_LOG_SD 0.7

// What all the moves of a sweep share.
typedef struct {
    const MixtureArgs *args;
    real *components;
    real *densities, *trial_densities; // [node], tile views.
    int movable;                       // All components but the last.
    real amu, bmu, bprec;
    real log_base_constant, log_time;
} Pairing;

typedef struct {
    Component host, guest;
} Pair;

// What a move keeps.
typedef struct {
    real log_weight, mean, variance;
    real depth; // Shares down to exp(-depth) cover the weights that the prior leaves room for.
} Moments;

DEVICE Component gather_component(const real *view, real index) {
    Component component = load_component(view, 0);
    FOR_LANES (l) {
        const real *from = &COMPONENT(view, (int)lane_of(index, l), 0);
        lane_of(component.weight, l) = lane_of(from[SLOT(AT_WEIGHT)], l);
        lane_of(component.log_weight, l) = lane_of(from[SLOT(AT_LOG_WEIGHT)], l);
        lane_of(component.mean, l) = lane_of(from[SLOT(AT_MEAN)], l);
        lane_of(component.precision, l) = lane_of(from[SLOT(AT_PRECISION)], l);
        lane_of(component.log_peak, l) = lane_of(from[SLOT(AT_LOG_PEAK)], l);
    }
    return component;
}

DEVICE void scatter_component(real *view, real index, mask is_stored, const Component *component) {
    FOR_LANES (l) {
        if (!lane_of(is_stored, l))
            continue;
        real *to = &COMPONENT(view, (int)lane_of(index, l), 0);
        lane_of(to[SLOT(AT_WEIGHT)], l) = lane_of(component->weight, l);
        lane_of(to[SLOT(AT_LOG_WEIGHT)], l) = lane_of(component->log_weight, l);
        lane_of(to[SLOT(AT_MEAN)], l) = lane_of(component->mean, l);
        lane_of(to[SLOT(AT_PRECISION)], l) = lane_of(component->precision, l);
        lane_of(to[SLOT(AT_LOG_PEAK)], l) = lane_of(component->log_peak, l);
    }
}

// --- Order.

// Each wait is exponential, with the weight of the clocks that have yet to ring as its rate.
DEVICE real draw_log_time(const real *components, int movable, LaneRandom *random) {
    const real log_least = COMPONENT(components, movable, AT_LOG_WEIGHT);
    real log_rate = splat(-INFINITY);
    real waits = splat(0); // In units of the last one's mean, which may be beyond any double.
    for (int j = movable; j >= 0; j--) {
        log_rate = log_add(log_rate, COMPONENT(components, j, AT_LOG_WEIGHT));
        waits -= lane_log_positive(lane_random_uniform(random)) * lane_exp(log_least - log_rate);
    }
    return lane_log(waits) - log_least;
}

// log(weight T), kept where its exponential is a normal number. Below, nothing changes with it.
DEVICE real log_exposure(const Pairing *pairing, real log_weight) {
    return at_least(log_weight + pairing->log_time, -600);
}

DEVICE real chance_of_ringing(real exposure) {
    return -lane_expm1(-lane_exp(at_most(exposure, 10)));
}

// Draws when each clock rang, given that it did by T, and sorts the components by that.
DEVICE void draw_order(const Pairing *pairing, LaneRandom *random) {
    real *components = pairing->components;
    for (int j = 0; j < pairing->movable; j++) {
        const real exposure = log_exposure(pairing, COMPONENT(components, j, AT_LOG_WEIGHT));
        const real level = lane_random_uniform(random) * chance_of_ringing(exposure);
        COMPONENT(components, j, AT_SPARE) = lane_log(-lane_log1p(-level)) - exposure;
        // An insertion sort, which goes on while any lane's component is still on its way down.
        for (int k = j; k > 0; k--) {
            const mask is_early =
                COMPONENT(components, k, AT_SPARE) < COMPONENT(components, k - 1, AT_SPARE);
            if (!any_lane(is_early))
                break;
            for (int field = 0; field < COMPONENT_SLOTS; field++) {
                const real lower = COMPONENT(components, k - 1, field);
                const real upper = COMPONENT(components, k, field);
                COMPONENT(components, k - 1, field) = blend(is_early, upper, lower);
                COMPONENT(components, k, field) = blend(is_early, lower, upper);
            }
        }
    }
}

// --- Choosing a host.

DEVICE real attraction(const Component *host, real guest_mean) {
    return host->weight / (4 + host->precision * SQUARE(host->mean - guest_mean));
}

// The attraction of all components but two. Leaves the running sums in the spare slots.
DEVICE real attraction_of_others(const Pairing *pairing, real guest_mean, real one, real another) {
    real sum = splat(0);
    for (int j = 0; j < pairing->movable; j++) {
        const Component host = load_component(pairing->components, j);
        sum += blend((one == j) | (another == j), splat(0), attraction(&host, guest_mean));
        COMPONENT(pairing->components, j, AT_SPARE) = sum;
    }
    return sum;
}

// --- The move.

DEVICE Moments moments_of(const Pairing *pairing, const Pair *pair) {
    const real log_weight = log_add(pair->host.log_weight, pair->guest.log_weight);
    const real share = lane_exp(pair->guest.log_weight - log_weight);
    const real rest = lane_exp(pair->host.log_weight - log_weight);
    const real gap = pair->guest.mean - pair->host.mean;
    const Moments moments = {log_weight, rest * pair->host.mean + share * pair->guest.mean,
                             rest / pair->host.precision + share / pair->guest.precision +
                                 share * rest * gap * gap,
                             2 + at_least(log_weight + pairing->log_time, 0)};
    return moments;
}

// Half of the guests come from the prior, with a log-uniform share. The others are split off, with
// a beta(1/2, 1) share and a place within the pair. Where the guest would leave the host no
// variance, the pair is not valid; it stays finite, since other numbers are slow.
DEVICE Pair propose_pair(const Pairing *pairing, const Moments *moments, LaneRandom *random,
                         mask *is_valid) {
    const MixturePrior *prior = &pairing->args->prior;
    const mask is_split = lane_random_uniform(random) < 0.5;
    const real uniform = lane_random_uniform(random), place = lane_random_normal(random);
    const real log_share =
        blend(is_split, 2 * lane_log_positive(uniform), -moments->depth * uniform);
    const real share = lane_exp(log_share), rest = 1 - share;

    const real narrowing = lane_exp(-SPLIT_LOG_MEAN - SPLIT_LOG_SD * lane_random_normal(random));
    const real precision =
        blend(is_split, narrowing / moments->variance,
              lane_random_gamma(random, splat(prior->tau_shape)) / pairing->bprec);
    const real spread = blend(is_split, moments->variance * rest, 1 / (pairing->bmu * precision));
    const real mean = blend(is_split, moments->mean, pairing->amu) + place * lane_sqrt(spread);

    const real gap = (mean - moments->mean) / rest;
    const real host_variance = (moments->variance - share / precision) / rest - share * gap * gap;
    *is_valid = host_variance > 0;
    const Pair pair = {make_component(prior, moments->log_weight + lane_log(rest), mean - gap,
                                      1 / lane_abs(host_variance)),
                       make_component(prior, moments->log_weight + log_share, mean, precision)};
    return pair;
}

DEVICE real log_precision_of(const MixturePrior *prior, const Component *component) {
    return 2 * (component->log_peak - component->log_weight) +
           prior->rounding * component->precision;
}

// The prior density of a component's mean and variance.
DEVICE real log_base_density(const Pairing *pairing, const Component *component) {
    const MixturePrior *prior = &pairing->args->prior;
    const real rate = pairing->bprec + 0.5 * pairing->bmu * SQUARE(component->mean - pairing->amu);
    return pairing->log_base_constant - rate * component->precision +
           (prior->tau_shape + 1.5) * log_precision_of(prior, component);
}

// The prior density over the proposal's, in the guest's share, mean and variance.
DEVICE real log_importance(const Pairing *pairing, const Moments *moments, const Pair *pair) {
    const Component *host = &pair->host, *guest = &pair->guest;
    const real log_share = guest->log_weight - moments->log_weight;
    const real log_rest = host->log_weight - moments->log_weight;
    const real log_base = log_base_density(pairing, guest);
    const real from_prior =
        blend(log_share > -moments->depth, log_base - log_share - lane_log(moments->depth),
              splat(-INFINITY));

    const real log_precision = log_precision_of(&pairing->args->prior, guest);
    const real log_variance = lane_log(moments->variance), log_spread = log_variance + log_rest;
    const real squares = SQUARE(guest->mean - moments->mean) * lane_exp(-log_spread) +
                         SQUARE((log_precision + log_variance + SPLIT_LOG_MEAN) / SPLIT_LOG_SD);
    const real from_split =
        log_precision - 0.5 * (squares + log_spread + log_share) - log(4 * PI * SPLIT_LOG_SD);

    const real host_exposure = log_exposure(pairing, host->log_weight);
    const real guest_exposure = log_exposure(pairing, guest->log_weight);
    const real of_weights = lane_log(chance_of_ringing(host_exposure)) - host_exposure +
                            lane_log(chance_of_ringing(guest_exposure)) - guest_exposure;
    const real log_jacobian = -2 * log_rest;
    return log_base + log_base_density(pairing, host) + of_weights + log_jacobian -
           log_add(from_prior, from_split);
}

DEVICE real pair_density(const Pair *pair, double y) {
    return floored_exp(log_term(&pair->host, y)) + floored_exp(log_term(&pair->guest, y));
}

// The change in the sketch's log likelihood. It is NaN where the density at a node would fall or
// rise 2^30-fold, for then rounding has a say; refusing both keeps the move reversible.
DEVICE real sketch_gain(const Pairing *pairing, const Pair *old, const Pair *trial) {
    const MixtureArgs *args = pairing->args;
    real gain = splat(0);
    mask is_sound = splat_mask(true);
    for (int i = 0; i < args->data.node_count; i++) {
        const SketchNode node = args->data.nodes[i];
        const real before = pairing->densities[SLOT(i)];
        const real after = before - pair_density(old, node.at) + pair_density(trial, node.at);
        const real ratio = after / before;
        pairing->trial_densities[SLOT(i)] = after;
        is_sound &= (ratio > 0x1p-30) & (ratio < 0x1p30);
        gain += node.weight * lane_log_positive(ratio);
    }
    return blend(is_sound, gain, splat(NAN));
}

// Returns what the sketch's log likelihood gained.
DEVICE real move_pair(const Pairing *pairing, LaneRandom *random) {
    Pair old;
    const real guest = lane_floor(lane_random_uniform(random) * pairing->movable);
    old.guest = gather_component(pairing->components, guest);
    const real total = attraction_of_others(pairing, old.guest.mean, guest, guest);
    const real host = first_to_reach(&COMPONENT(pairing->components, 0, AT_SPARE), COMPONENT_SLOTS,
                                     pairing->movable, total * lane_random_uniform(random));
    old.host = gather_component(pairing->components, host);

    const Moments moments = moments_of(pairing, &old);
    mask is_valid;
    const Pair trial = propose_pair(pairing, &moments, random, &is_valid);
    const real forth = attraction(&old.host, old.guest.mean) / total;
    const real pull = attraction(&trial.host, trial.guest.mean);
    const real back = pull / (pull + attraction_of_others(pairing, trial.guest.mean, guest, host));
    const real gain = sketch_gain(pairing, &old, &trial);
    const real log_ratio = gain + lane_log(back / forth) +
                           log_importance(pairing, &moments, &trial) -
                           log_importance(pairing, &moments, &old);

    const mask is_moved = is_accepted(random, log_ratio) & is_valid & (host != guest);
    if (any_lane(is_moved)) {
        scatter_component(pairing->components, host, is_moved, &trial.host);
        scatter_component(pairing->components, guest, is_moved, &trial.guest);
        for (int i = 0; i < pairing->args->data.node_count; i++)
            pairing->densities[SLOT(i)] =
                blend(is_moved, pairing->trial_densities[SLOT(i)], pairing->densities[SLOT(i)]);
    }
    return blend(is_moved, gain, splat(0));
}

// Makes the proposed mixture from the current one, and notes the sketch's gain.
DEVICE void move_pairs(const Mixture *mixture, LaneRandom *random) {
    const MixtureArgs *args = mixture->args;
    for (int slot = 0; slot < args->components * COMPONENT_SLOTS; slot++)
        mixture->proposed[SLOT(slot)] = mixture->current[SLOT(slot)];
    for (int i = 0; i < args->data.node_count; i++)
        mixture->at_nodes[SLOT(i)] =
            sum_of_terms(mixture->current, args->components, args->data.nodes[i].at, splat(0));

    const real bmu = mixture->scalars[SLOT(AT_BMU)], bprec = mixture->scalars[SLOT(AT_BPREC)];
    const double shape = args->prior.tau_shape;
    const Pairing pairing = {args,
                             mixture->proposed,
                             mixture->at_nodes,
                             mixture->at_nodes + SLOT(args->data.node_count),
                             args->components - 1,
                             mixture->scalars[SLOT(AT_AMU)],
                             bmu,
                             bprec,
                             shape * lane_log(bprec) - lane_lgamma(splat(shape)) +
                                 0.5 * lane_log(bmu) - LOG_ROOT_TWO_PI,
                             draw_log_time(mixture->current, args->components - 1, random)};
    real gain = splat(0);
    for (int move = 0; move < args->pair_moves; move++)
        gain += move_pair(&pairing, random);
    draw_order(&pairing, random);
    mixture->scalars[SLOT(AT_SKETCH_GAIN)] = gain;
}

#endif
