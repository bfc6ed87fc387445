// Chains that are far behind the others.
//
// The rest wait while these run under a metric of their own, since the typical set's may not suit
// where they are. One that stops rising has found a mode with no real mass, and is restarted.
#include <math.h>

#include "host/nuts/rounds.h"

enum { PATIENCE = 3, ROUND_DRAWS = 24, LEAST_ITERATIONS = 6 };

static double best_lp(const Warmup *warmup) {
    double best = -INFINITY;
    for (int c = 0; c < warmup->run->chains; c++)
        best = fmax(best, warmup->standings[c].lp);
    return best;
}

// Makes the strays that may still be rising the ones that take part, and counts them.
static int select_rising(Warmup *warmup) {
    const double best = best_lp(warmup);
    int count = 0;
    for (int c = 0; c < warmup->run->chains; c++) {
        Standing *standing = &warmup->standings[c];
        const double least_rise =
            fmax(0.02 * (best - standing->lp), 1 + sqrt(warmup->dimension / 8.0));
        if (standing->takes_part && standing->lp > standing->record_lp + least_rise) {
            standing->record_lp = standing->lp;
            standing->stalls = 0;
        } else if (standing->takes_part) {
            standing->stalls++;
        }
        standing->takes_part = standing->is_behind && standing->stalls < PATIENCE;
        count += standing->takes_part;
    }
    return count;
}

static kc_status catch_up(Warmup *warmup, kc_error *error) {
    for (int count = select_rising(warmup); count > 0 && has_time_for_strays(warmup);) {
        const int iterations = iterations_for(ROUND_DRAWS, count, LEAST_ITERATIONS);
        TRY(explore(warmup, &warmup->strays, iterations, error));
        warmup->stray_iterations += iterations;
        count = select_rising(warmup);
        learn_metric(warmup, &warmup->strays);
    }
    return KC_OK;
}

// The next chain of the same superchain that is not behind, or -1.
static int find_sibling(const Warmup *warmup, int chain) {
    const int size = warmup->run->superchain_size, first = chain / size * size;
    for (int k = 1; k < size; k++)
        if (!warmup->standings[first + (chain + k) % size].is_behind)
            return first + (chain + k) % size;
    return -1;
}

static void forget_progress(Standing *standing) {
    standing->record_lp = -INFINITY;
    standing->stalls = 0;
}

// Moves each stray to a sibling, which keeps superchains independent. Those that have none take
// part in the next round; returns their count.
static int join_siblings(Warmup *warmup) {
    int left = 0;
    for (int c = 0; c < warmup->run->chains; c++) {
        Standing *standing = &warmup->standings[c];
        const int sibling = standing->is_behind ? find_sibling(warmup, c) : -1;
        if (sibling >= 0) {
            sampler_copy_point(warmup->sampler, c, sibling);
            warmup->sampler->chains[c].step_size = warmup->sampler->chains[sibling].step_size;
            *standing = warmup->standings[sibling];
            warmup->run->restarts++;
        }
        forget_progress(standing);
        standing->takes_part = standing->is_behind;
        left += standing->is_behind;
    }
    return left;
}

static kc_status gather(Warmup *warmup, kc_error *error) {
    for (;;) {
        TRY(catch_up(warmup, error));
        const int left = join_siblings(warmup);
        // A new start is worse than none unless there is time to climb from it.
        if (left == 0 || 2 * warmup->stray_iterations > warmup->limit)
            return KC_OK;
        warmup->run->restarts += left;
        TRY(start_chains(warmup, &warmup->strays, error));
        for (int c = 0; c < warmup->run->chains; c++)
            warmup->standings[c].takes_part = false;
    }
}

kc_status gather_strays(Warmup *warmup, bool *has_moved, kc_error *error) {
    *has_moved = false;
    for (int c = 0; c < warmup->run->chains; c++) {
        *has_moved |= warmup->standings[c].is_behind && has_time_for_strays(warmup);
        forget_progress(&warmup->standings[c]);
    }
    if (!*has_moved)
        return KC_OK;
    const double old_best = best_lp(warmup);
    metric_copy(&warmup->strays.metric, &warmup->crowd.metric, warmup->dimension);
    warmup->strays.rounds = 0;
    TRY(gather(warmup, error));
    // Strays may overtake the others, who then follow them. What they learned is then the better
    // guess.
    if (best_lp(warmup) > old_best + typical_margin(warmup))
        metric_copy(&warmup->crowd.metric, &warmup->strays.metric, warmup->dimension);
    return KC_OK;
}
