// The Kalman filter and smoother at given variances. A block takes a series; its lanes all agree.
#include "kernels/dlm/filter.h"

STEP void put_estimate(Estimate *estimate, const double *weights, const Belief *belief,
                       real variance) {
    Vector sums;
    weigh_columns(weights, &belief->factor, &sums);
    FOR_STATES (j, 0, STATES)
        variance += ENTRY(&belief->factor, j, j) * SQUARE(sums.at[j]);
    const real mean = dot(weights, &belief->mean);
    if (first_lane() == 0) {
        estimate->mean = lane_of(mean, 0);
        estimate->variance = lane_of(variance, 0);
    }
}

DEVICE void put_parts(const Series *series, Estimate *estimates, int t, const Belief *belief) {
    const DlmArgs *model = series->model;
    for (int part = 0; part < model->part_count; part++) {
        const int64_t row = series->number * model->part_count + part;
        put_estimate(&estimates[row * (model->length + model->horizon) + t],
                     model->parts + part * STATES, belief, splat(0));
    }
}

// Given the next state, this one's mean is linear in it. Applies that map, whose gains are in a
// tile view, to a mean or (from zero) to a deviation.
STEP void follow_successor(const double *transition, const real *gains, const Vector *next,
                           Vector *x) {
    FOR_STATES (i, 0, STATES) {
        const real surprise = next->at[i] - dot(transition + i * STATES, x);
        FOR_STATES (k, 0, STATES)
            x->at[k] += gains[SLOT(i * STATES + k)] * surprise;
    }
}

// The step of Rauch, Tung and Striebel (1965): turns the filter's belief into the smoother's, given
// the smoother's for the next time. The covariance is what the next state leaves open, plus the
// next state's own, mapped back column by column.
STEP void smooth_step(const double *transition, const Noise *noise, const Belief *next, real *gains,
                      Belief *belief) {
    FOR_STATES (i, 0, STATES) {
        Vector gain;
        narrow_by_successor(&belief->factor, transition + i * STATES, noise->states.at[i], &gain);
        FOR_STATES (k, 0, STATES)
            gains[SLOT(i * STATES + k)] = gain.at[k];
    }
    follow_successor(transition, gains, &next->mean, &belief->mean);
    FOR_STATES (j, 0, STATES) {
        Vector column, mapped;
        FOR_STATES (i, 0, STATES) {
            column.at[i] = i < j ? ENTRY(&next->factor, i, j) : splat(i == j);
            mapped.at[i] = splat(0);
        }
        follow_successor(transition, gains, &column, &mapped);
        add_column(&belief->factor, &mapped, STATES - 1, ENTRY(&next->factor, j, j));
    }
}

// Times beyond the data are missing observations.
KERNEL(dlm_smooth, DlmSmoothArgs) {
    const DlmArgs *model = &args->model;
    const Series series = series_of_block(model, model->first_tile + block, block);
    const int times = model->length + model->horizon;
    Noise noise;
    noise.observation = splat(args->variances[0]);
    FOR_STATES (i, 0, STATES) {
        const int v = model->variance_of[i];
        noise.states.at[i] = splat(v ? args->variances[v] : 0);
    }

    Belief belief;
    PLACE(belief.factor, factor_room(&series, 0));
    start_belief(&series, &belief);
    real log_likelihood = splat(0);
    for (int t = 0; t < times; t++) {
        advance(&belief, model->transition, &noise.states, series.scratch);
        put_estimate(&args->predicted[series.number * times + t], design_at(model, t), &belief,
                     noise.observation);
        log_likelihood += observe(&series, t, noise.observation, &belief);
        put_parts(&series, args->filtered, t, &belief);
        store_belief(history_at(&series, t + 1), &belief);
    }
    if (first_lane() == 0)
        args->log_likelihoods[series.number] = lane_of(log_likelihood, 0);

    put_parts(&series, args->smoothed, times - 1, &belief);
    Belief next;
    PLACE(next.factor, factor_room(&series, 1));
    for (int t = times - 2; t >= 0; t--) {
        load_belief(history_at(&series, t + 2), &next);
        load_belief(history_at(&series, t + 1), &belief);
        smooth_step(model->transition, &noise, &next, series.scratch, &belief);
        store_belief(history_at(&series, t + 1), &belief);
        put_parts(&series, args->smoothed, t, &belief);
    }
}
