#include "host/nuts/warmup.h"

#include <math.h>

enum {
    CLIMBING_DRAWS = 24, // In a round, from all chains together.
    CLIMBING_ITERATIONS = 5,
    SHARED_CLIMBING_ROUNDS = 5,
    SETTLING_DRAWS = 192,
    SETTLING_ITERATIONS = 10,
    MAX_ITERATIONS = 250, // In a round.
    LONG_TREE = 24,       // Leaves, beyond which correlations are likely to be the reason.
    NECK_MEMORY = 20,     // Iterations that chains take to fill a tail which shorter steps open.
};

static const double METRIC_PART = 0.7; // Of the limit. The step size gets the rest.
static const double MIXED_PART = 0.5;  // Of the variance, between chains.

static void select_all(Warmup *warmup) {
    for (int c = 0; c < warmup->run->chains; c++)
        warmup->standings[c].takes_part = true;
}

// Whether the middle chain's log density rose by more than chance would have it. After the first
// few rounds only the leaders count, and the others become strays.
static bool is_climbing(Warmup *warmup) {
    int count = 0;
    for (int c = 0; c < warmup->run->chains; c++) {
        const Tally *tally = &warmup->sampler->chains[c].tally;
        if (warmup->crowd.rounds <= SHARED_CLIMBING_ROUNDS || !warmup->standings[c].is_behind)
            warmup->scratch[count++] = tally->last_lp - tally->first_lp;
    }
    const double spread = sqrt(warmup->dimension + 1.0); // Of one chain's rise, for a normal.
    return median(warmup->scratch, count) > spread * (1 + 2 / sqrt(count));
}

// Correlations take a pool of several times the dimension, which a long enough run repays.
static int settling_iterations(const Warmup *warmup) {
    const kc_run *run = warmup->run;
    const double repaid = (double)run->chains * run->draws * run->thin / 8;
    const double wanted = fmin(fmin(6.0 * warmup->dimension, repaid), warmup->capacity);
    const bool is_correlated = warmup->tree_leaves > LONG_TREE || warmup->crowd.metric.rank > 0;
    const int draws = MAX(is_correlated ? (int)wanted : 0, SETTLING_DRAWS);
    return MIN(iterations_for(draws, run->chains, SETTLING_ITERATIONS), MAX_ITERATIONS);
}

// One round for all chains. It is steady if none is still on its way to the typical set.
static kc_status learn_together(Warmup *warmup, int iterations, bool *is_steady, kc_error *error) {
    select_all(warmup);
    TRY(explore(warmup, &warmup->crowd, iterations, error));
    warmup->done += iterations;
    const bool has_arrived = !is_climbing(warmup);
    for (int c = 0; c < warmup->run->chains && has_arrived; c++)
        warmup->standings[c].takes_part = !warmup->standings[c].is_behind;
    learn_metric(warmup, &warmup->crowd);
    bool has_moved = false;
    if (has_arrived)
        TRY(gather_strays(warmup, &has_moved, error));
    *is_steady = has_arrived && !has_moved;
    return KC_OK;
}

static int climbing_iterations(const Warmup *warmup) {
    return iterations_for(CLIMBING_DRAWS, warmup->run->chains, CLIMBING_ITERATIONS);
}

static kc_status start(Warmup *warmup, kc_error *error) {
    select_all(warmup);
    warmup->length = climbing_iterations(warmup);
    warmup->stage = STAGE_METRIC;
    return start_chains(warmup, &warmup->crowd, error);
}

static kc_status settle_metric(Warmup *warmup, kc_error *error) {
    const int left = (int)(METRIC_PART * warmup->limit) - warmup->done, length = warmup->length;
    if (left <= 0)
        return guess_step_size(warmup, error);
    bool is_steady = false;
    TRY(learn_together(warmup, left < length * 3 / 2 ? left : length, &is_steady, error));
    const int enough = settling_iterations(warmup);
    if (!is_steady)
        warmup->length = MAX(climbing_iterations(warmup), warmup->done / 8);
    else if (length < enough)
        warmup->length = MIN(enough, 3 * length);
    else if (is_automatic(warmup) && warmup->crowd.mixing.between_part < MIXED_PART)
        warmup->stage = STAGE_OWN_STEPS;
    else
        warmup->length = MIN(length * 3 / 2, MAX_ITERATIONS);
    return KC_OK;
}

kc_status warmup_advance(Warmup *warmup, kc_error *error) {
    switch (warmup->stage) {
    case STAGE_START: return start(warmup, error);
    case STAGE_METRIC: return settle_metric(warmup, error);
    case STAGE_OWN_STEPS: return guess_step_size(warmup, error);
    default: return tune_step_size(warmup, error);
    }
}

void warmup_reopen(Warmup *warmup, int iterations, double target) {
    warmup->earlier = warmup->run->warmup + iterations;
    warmup->done = 0;
    warmup->run->warmup = KC_AUTOMATIC;
    warmup->run->adapt_delta = target;
    warmup->crowd.mixing.memory = fmax(warmup->crowd.mixing.memory, NECK_MEMORY);
    warmup->stage = STAGE_OWN_STEPS;
}

static void list_metric(Metric *metric, int dimension, SamplerState *state) {
    const size_t bytes = sizeof(double) * dimension;
    state_count(state, &metric->rank, metric_max_rank(dimension));
    state_on_host(state, metric->center, bytes);
    state_on_host(state, metric->scale, bytes);
    state_on_host(state, metric->directions, bytes * metric->rank);
    state_on_host(state, metric->stretches, sizeof(double) * metric->rank);
}

// The pool and the strays' metric are made afresh in each round that uses them.
void warmup_list_state(Warmup *warmup, SamplerState *state) {
    kc_run *run = warmup->run;
    STATE_OF(state, run->warmup);
    STATE_OF(state, run->draws);
    STATE_OF(state, run->restarts);
    STATE_OF(state, run->adapt_delta);
    STATE_OF(state, warmup->stage);
    STATE_OF(state, warmup->length);
    STATE_OF(state, warmup->earlier);
    STATE_OF(state, warmup->done);
    STATE_OF(state, warmup->stray_iterations);
    STATE_OF(state, warmup->tuner);
    state->is_wrong |= warmup->tuner.level < 0 || warmup->tuner.level >= TARGET_LEVELS;
    STATE_OF(state, warmup->crowd.mixing);
    STATE_OF(state, warmup->crowd.rounds);
    state_count(state, &warmup->crowd.candidates, G_MAXINT);
    state_count(state, &warmup->strays.candidates, G_MAXINT);
    list_metric(&warmup->crowd.metric, warmup->dimension, state);
    state_on_host(state, warmup->standings, run->chains * sizeof(Standing));
}
