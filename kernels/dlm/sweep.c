// The sampler for a dynamic linear model, with a chain in each lane and a series in each tile.
//
// A sweep moves the variances on their marginal posterior, draws the states by forward filtering
// and backward sampling (Carter and Kohn, 1994; Fruehwirth-Schnatter, 1994), and draws the
// precisions from their gamma conditionals.
#include "kernels/dlm/marginal.h"

// Draws the state before `next`. Each element of `next` is an observation of it, so no matrix is
// inverted and W may be singular.
STEP void draw_predecessor(const double *transition, const Noise *noise, const Vector *next,
                           Belief *belief, LaneRandom *random, Vector *x) {
    FOR_STATES (i, 0, STATES) {
        const double *row = transition + i * STATES;
        Vector gain;
        narrow_by_successor(&belief->factor, row, noise->states.at[i], &gain);
        shift(&belief->mean, &gain, next->at[i] - dot(row, &belief->mean));
    }
    draw_from(belief, random, x);
}

DEVICE void keep_state(const Chain *chain, int t, int draw, const Vector *x) {
    const DlmArgs *model = &chain->args->model;
    for (int part = 0; part < model->part_count; part++)
        keep_element(chain, chain->args->columns.state, (int64_t)part * model->length + t, draw,
                     dot(model->parts + part * STATES, x));
}

// Draws the states from the filter's history, and leaves the last in `last`. Each variance's sum of
// squared errors goes to the chain's work row.
DEVICE void sample_backward(const Chain *chain, const Noise *noise, int draw, LaneRandom *random,
                            Vector *last) {
    const Series *series = &chain->series;
    const DlmArgs *model = series->model;
    for (int v = 0; v < chain->variances; v++)
        chain->work[SLOT(v)] = splat(0);
    Belief belief;
    PLACE(belief.factor, factor_room(series, 0));
    load_belief(history_at(series, model->length), &belief);
    draw_from(&belief, random, last);
    Vector x = *last;
    for (int t = model->length - 1; t >= 0; t--) {
        if (draw >= 0 && chain->args->columns.state >= 0)
            keep_state(chain, t, draw, &x);
        if (is_observed(series, t))
            chain->work[0] += SQUARE(series->y[t] - dot(design_at(model, t), &x));
        const Vector next = x;
        load_belief(history_at(series, t), &belief);
        draw_predecessor(model->transition, noise, &next, &belief, random, &x);
        FOR_STATES (i, 0, STATES)
            if (model->variance_of[i])
                chain->work[SLOT(model->variance_of[i])] +=
                    SQUARE(next.at[i] - dot(model->transition + i * STATES, &x));
    }
}

// How many errors have variance v.
DEVICE int error_count(const Series *series, int v) {
    int count = 0;
    if (v == 0)
        for (int t = 0; t < series->model->length; t++)
            count += is_observed(series, t);
    else
        for (int i = 0; i < STATES; i++)
            count += series->model->variance_of[i] == v ? series->model->length : 0;
    return count;
}

// Refusing a draw beyond the limits is the Metropolis step for the prior that they cut off.
DEVICE void draw_variances(const Chain *chain, LaneRandom *random) {
    for (int v = 0; v < chain->variances; v++) {
        const VariancePrior prior = chain->priors[v];
        const real shape = splat(prior.shape + 0.5 * error_count(&chain->series, v));
        const real drawn = lane_log(prior.rate + 0.5 * chain->work[SLOT(v)]) -
                           lane_random_log_gamma(random, shape);
        chain->log_variances[SLOT(v)] =
            blend(is_allowed(&prior, drawn), drawn, chain->log_variances[SLOT(v)]);
    }
}

// Stores the variances, and a path of observations that goes on from the last state.
DEVICE void keep_draw(const Chain *chain, Vector x, int sweep, int draw) {
    const DlmArgs *model = &chain->args->model;
    const DlmColumns *columns = &chain->args->columns;
    Noise noise;
    noise_at(chain, chain->log_variances, &noise);
    keep_element(chain, columns->observation, 0, draw, noise.observation);
    for (int v = 1; v < chain->variances; v++)
        keep_element(chain, columns->evolution, v - 1, draw,
                     lane_exp(chain->log_variances[SLOT(v)]));

    LaneRandom random = sweep_stream(&chain->chains, RANDOM_GENERATED, sweep);
    for (int ahead = 0; ahead < model->horizon; ahead++) {
        const Vector before = x;
        FOR_STATES (i, 0, STATES)
            x.at[i] = dot(model->transition + i * STATES, &before) +
                      lane_sqrt(noise.states.at[i]) * lane_random_normal(&random);
        const real error = lane_sqrt(noise.observation) * lane_random_normal(&random);
        keep_element(chain, columns->forecast, ahead, draw,
                     dot(design_at(model, model->length + ahead), &x) + error);
    }
}

// The host pools these sums into the next guide.
DEVICE void add_to_sums(const Chain *chain) {
    const int count = chain->variances;
    real *memory = chain->log_variances;
    for (int v = 0; v < count; v++) {
        const real x = cube_root_of(chain->log_variances[SLOT(v)]);
        memory[SLOT(AT_SUMS * count + v)] += x;
        for (int k = 0; k <= v; k++)
            memory[SLOT((AT_PRODUCTS + v) * count + k)] +=
                x * cube_root_of(chain->log_variances[SLOT(k)]);
    }
}

// Each variance starts within a factor of e^2 of the guide's centre.
KERNEL(dlm_start, DlmSampleArgs) {
    const Chain chain = chain_of_block(args, block);
    LaneRandom random = start_stream(&chain.chains);
    for (int v = 0; v < chain.variances; v++)
        chain.log_variances[SLOT(v)] =
            3 * log(guide_at(&chain, AT_CENTRE, v)) + 4 * lane_random_uniform(&random) - 2;
}

KERNEL(dlm_forget_sums, DlmSampleArgs) {
    const Chain chain = chain_of_block(args, block);
    for (int slot = AT_SUMS * chain.variances; slot < CHAIN_SLOTS(chain.variances); slot++)
        chain.log_variances[SLOT(slot)] = splat(0);
}

KERNEL(dlm_sweep, DlmSampleArgs) {
    const Chain chain = chain_of_block(args, block);
    for (int done = 0; done < args->schedule.count; done++) {
        const int sweep = args->schedule.first + done, draw = draw_of_sweep(&args->schedule, sweep);
        LaneRandom random = sweep_stream(&chain.chains, RANDOM_TRANSITION, sweep);
        move_variances(&chain, &random);

        Noise noise;
        Vector last;
        noise_at(&chain, chain.log_variances, &noise);
        filter(&chain.series, &noise, true);
        sample_backward(&chain, &noise, draw, &random, &last);
        draw_variances(&chain, &random);
        if (draw >= 0)
            keep_draw(&chain, last, sweep, draw);
        else if (sweep < args->schedule.warmup)
            add_to_sums(&chain);
    }
}
