#include "host/nuts/warmup.h"

#include <math.h>

#include "host/nuts/rounds.h"

enum {
    CLIMBING_DRAWS = 24, // In a round, from all chains together.
    CLIMBING_ITERATIONS = 5,
    SETTLING_DRAWS = 192,
    SETTLING_ITERATIONS = 10,
    MAX_ITERATIONS = 250, // In a round.
    LONG_TREE = 24,       // Leaves, beyond which correlations are likely to be the reason.
};

static const double METRIC_PART = 0.7; // Of the limit. The step size gets the rest.
static const double MIXED_PART = 0.5;  // See pool_unmixed_part.

static void select_all(Warmup *warmup) {
    for (int c = 0; c < warmup->run->chains; c++)
        warmup->standings[c].takes_part = true;
}

// Whether the middle chain's log density rose by more than chance would have it.
static bool is_climbing(Warmup *warmup) {
    const int chains = warmup->run->chains;
    for (int c = 0; c < chains; c++) {
        const Tally *tally = &warmup->sampler->chains[c].tally;
        warmup->scratch[c] = tally->last_lp - tally->first_lp;
    }
    const double spread = sqrt(warmup->dimension + 1.0); // Of one chain's rise, for a normal.
    return median(warmup->scratch, chains) > spread * (1 + 2 / sqrt(chains));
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

// What a round showed.
typedef struct {
    bool is_steady; // No chain is still on its way to the typical set.
    bool has_mixed;
    double memory; // The slowest coordinate's autocorrelation time, in iterations.
} Outcome;

static kc_status learn_together(Warmup *warmup, int iterations, Outcome *outcome, kc_error *error) {
    select_all(warmup);
    TRY(explore(warmup, &warmup->crowd, iterations, error));
    warmup->done += iterations;
    const bool has_arrived = !is_climbing(warmup);
    for (int c = 0; c < warmup->run->chains && has_arrived; c++)
        warmup->standings[c].takes_part = !warmup->standings[c].is_behind;
    learn_metric(warmup, &warmup->crowd);

    int length = 0;
    const double unmixed = pool_unmixed_part(&warmup->pool, &length);
    const double memory = unmixed / fmax(1 - unmixed, 0.5) * length * warmup->record.thin;
    bool has_moved = false;
    if (has_arrived)
        TRY(gather_strays(warmup, &has_moved, error));
    *outcome = (Outcome){has_arrived && !has_moved, unmixed < MIXED_PART, memory};
    return KC_OK;
}

static kc_status settle_metric(Warmup *warmup, Outcome *outcome, kc_error *error) {
    const int end = (int)(METRIC_PART * warmup->limit);
    const int climbing = iterations_for(CLIMBING_DRAWS, warmup->run->chains, CLIMBING_ITERATIONS);
    for (int length = climbing; warmup->done < end;) {
        const int left = end - warmup->done, iterations = left < length * 3 / 2 ? left : length;
        TRY(learn_together(warmup, iterations, outcome, error));
        const int enough = settling_iterations(warmup);
        if (!outcome->is_steady)
            length = MAX(climbing, warmup->done / 8);
        else if (length < enough)
            length = MIN(enough, 3 * length);
        else if (is_automatic(warmup) && outcome->has_mixed)
            break;
        else
            length = MIN(length * 3 / 2, MAX_ITERATIONS);
    }
    return KC_OK;
}

kc_status warm_up(Sampler *sampler, kc_run *run, Metric *metric, kc_error *error) {
    Warmup warmup;
    warmup_open(&warmup, sampler, run);
    select_all(&warmup);
    TRY(start_chains(&warmup, &warmup.crowd, error));
    Outcome outcome = {0};
    TRY(settle_metric(&warmup, &outcome, error));
    TRY(tune_step_size(&warmup, fmax(outcome.memory, 3), error));
    run->warmup = warmup.done;
    *metric = warmup.crowd.metric;
    return KC_OK;
}
