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

static kc_status settle_metric(Warmup *warmup, kc_error *error) {
    const int end = (int)(METRIC_PART * warmup->limit);
    const int climbing = iterations_for(CLIMBING_DRAWS, warmup->run->chains, CLIMBING_ITERATIONS);
    for (int length = climbing; warmup->done < end;) {
        const int left = end - warmup->done, iterations = left < length * 3 / 2 ? left : length;
        bool is_steady = false;
        TRY(learn_together(warmup, iterations, &is_steady, error));
        const int enough = settling_iterations(warmup);
        if (!is_steady)
            length = MAX(climbing, warmup->done / 8);
        else if (length < enough)
            length = MIN(enough, 3 * length);
        else if (is_automatic(warmup) && warmup->crowd.mixing.between_part < MIXED_PART)
            break;
        else
            length = MIN(length * 3 / 2, MAX_ITERATIONS);
    }
    return KC_OK;
}

kc_status warm_up(Warmup *warmup, Sampler *sampler, kc_run *run, kc_error *error) {
    warmup_open(warmup, sampler, run);
    select_all(warmup);
    TRY(start_chains(warmup, &warmup->crowd, error));
    TRY(settle_metric(warmup, error));
    TRY(tune_step_size(warmup, error));
    run->warmup = warmup->done;
    return KC_OK;
}

kc_status warm_up_further(Warmup *warmup, kc_run *run, double target, kc_error *error) {
    const int before = run->warmup;
    warmup->run = run;
    warmup->done = 0;
    run->warmup = KC_AUTOMATIC;
    run->adapt_delta = target;
    warmup->crowd.mixing.memory = fmax(warmup->crowd.mixing.memory, NECK_MEMORY);
    TRY(tune_step_size(warmup, error));
    run->warmup = before + warmup->done;
    return KC_OK;
}
