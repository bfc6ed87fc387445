// Metropolis moves on the log variances, with the states integrated out by the Kalman filter.
// Given the states a variance is pinned down, so that Gibbs draws alone need dozens of sweeps for
// an effective draw, and many more on a long series.
#ifndef KILOCHAIN_KERNELS_DLM_MARGINAL_H
#define KILOCHAIN_KERNELS_DLM_MARGINAL_H

#include "kernels/dlm/chain.h"

// Leaps come from a Student t with this many degrees of freedom, whose tails cover the posterior's.
#define LEAP_FREEDOM 4

DEVICE real log_posterior(const Chain *chain, const real *log_variances) {
    Noise noise;
    noise_at(chain, log_variances, &noise);
    real sum = filter(&chain->series, &noise, false);
    for (int v = 0; v < chain->variances; v++) {
        const real x = log_variances[SLOT(v)];
        sum -= chain->priors[v].shape * x + chain->priors[v].rate * lane_exp(-x);
        sum = blend(is_allowed(&chain->priors[v], x), sum, splat(-INFINITY));
    }
    return sum;
}

// The density of leaping to these log variances, up to a constant.
DEVICE real log_leap_density(const Chain *chain, const real *point) {
    real squares = splat(0), log_jacobian = splat(0);
    for (int v = 0; v < chain->variances; v++) {
        log_jacobian += point[SLOT(v)] / 3;
        real rest = cube_root_of(point[SLOT(v)]) - guide_at(chain, AT_CENTRE, v);
        for (int k = 0; k < v; k++)
            rest -= guide_at(chain, AT_ROOT + v, k) * chain->work[SLOT(k)];
        chain->work[SLOT(v)] = rest / guide_at(chain, AT_ROOT + v, v);
        squares += SQUARE(chain->work[SLOT(v)]);
    }
    return log_jacobian -
           0.5 * (LEAP_FREEDOM + chain->variances) * lane_log1p(squares / LEAP_FREEDOM);
}

// Proposes all variances afresh from the guide. Returns the log of the Hastings factor.
DEVICE real propose_leap(const Chain *chain, LaneRandom *random) {
    const real gamma = lane_random_gamma(random, splat(0.5 * LEAP_FREEDOM));
    const real stretch = lane_sqrt(0.5 * LEAP_FREEDOM / gamma);
    for (int v = 0; v < chain->variances; v++) {
        chain->work[SLOT(v)] = stretch * lane_random_normal(random);
        real x = splat(guide_at(chain, AT_CENTRE, v));
        for (int k = 0; k <= v; k++)
            x += guide_at(chain, AT_ROOT + v, k) * chain->work[SLOT(k)];
        // A negative root gives a variance that is not allowed.
        chain->trial[SLOT(v)] = 3 * lane_log_positive(at_least(x, 1e-60));
    }
    const real back = log_leap_density(chain, chain->log_variances);
    return back - log_leap_density(chain, chain->trial);
}

// Proposes a step in one variance. Its size varies from half to five times the spread, since a
// variance that may be zero has a posterior with both a narrow peak and a wide plateau.
DEVICE void propose_step(const Chain *chain, int moved, LaneRandom *random) {
    for (int v = 0; v < chain->variances; v++)
        chain->trial[SLOT(v)] = chain->log_variances[SLOT(v)];
    const real size = 0.5 * lane_exp(log(10.0) * lane_random_uniform(random));
    chain->trial[SLOT(moved)] +=
        size * guide_at(chain, AT_SPREAD, moved) * lane_random_normal(random);
}

DEVICE void move_variances(const Chain *chain, LaneRandom *random) {
    const int leaps = chain->args->leaps, moves = leaps + chain->args->steps;
    if (moves == 0)
        return;
    real level = log_posterior(chain, chain->log_variances);
    for (int move = 0; move < moves; move++) {
        real hastings = splat(0);
        if (move < leaps)
            hastings = propose_leap(chain, random);
        else
            propose_step(chain, move % chain->variances, random);
        const real trial_level = log_posterior(chain, chain->trial);
        const mask is_moved = is_accepted(random, trial_level - level + hastings);
        level = blend(is_moved, trial_level, level);
        for (int v = 0; v < chain->variances; v++)
            chain->log_variances[SLOT(v)] =
                blend(is_moved, chain->trial[SLOT(v)], chain->log_variances[SLOT(v)]);
    }
}

#endif
