// The last stage of warm-up: one step size for all chains.
//
// A round at a fixed step size measures the mean acceptance over all chains, and the step size is
// corrected between rounds. So the acceptance meets its target, which dual averaging overshoots.
#include <math.h>

#include "host/nuts/rounds.h"

enum {
    OWN_ITERATIONS = 3,
    CRAMPED_ITERATIONS = 10,
    CRAMPED_ROUNDS = 30,
    FIRST_DRAWS = 48, // Enough for the first, coarse correction.
    ROUND_DRAWS = 160,
    DOUBT_DRAWS = 500, // At one target, once a trajectory has been rough.
    LEAST_ITERATIONS = 4,
    LEAST_MEMORY = 3,
    ASKED_ROUNDS = 8, // Into which the rest of a warm-up of given length is cut.
    MAX_ROUNDS = 16,
};

// Acceptance targets. Each makes trajectories a fifth to a half longer than the one before.
static const double TARGETS[TARGET_LEVELS] = {0.8, 0.86, 0.92, 0.96, 0.98};
static const double HARMLESS_DIVERGENCE_RATE = 1e-4;
static const double HARMLESS_ROUGH_RATE = 0.04; // In a run of USUAL_DRAWS.
static const double USUAL_DRAWS = 8000;
static const double SETTLED_CORRECTION = 1.15;

// The rate of rejection grows a little faster than the square of the step size.
static double correction(double acceptance, double target) {
    const double factor = pow((1 - target) / fmax(1 - acceptance, 1e-12), 0.4);
    return CLAMP(factor, 0.3, 1.6);
}

// Moves the target up while there are divergences or signs of them, and back if that did not thin
// them out.
static void review_target(Tuner *tuner) {
    const Evidence now = tuner->evidence[tuner->level];
    if (!tuner->may_raise || (now.divergences <= HARMLESS_DIVERGENCE_RATE * now.draws &&
                              now.rough <= tuner->harmless_rough_rate * now.draws))
        return;
    const Evidence before = tuner->evidence[MAX(tuner->level - 2, 0)];
    if (tuner->level >= 2 && now.rough >= 20 &&
        now.rough / now.draws > 0.7 * before.rough / before.draws) {
        tuner->level -= 2;
        tuner->may_raise = false;
    } else if (tuner->level + 1 < TARGET_LEVELS) {
        tuner->level++;
    }
    tuner->target = TARGETS[tuner->level];
}

static void order_all(Warmup *warmup, bool tunes_step) {
    for (int c = 0; c < warmup->run->chains; c++)
        order_chain(&warmup->sampler->chains[c], CHAIN_TO_CONTINUE, tunes_step, -1);
    warmup->record.rows = 0;
}

static kc_status run_all(Warmup *warmup, bool tunes_step, int iterations, kc_error *error) {
    order_all(warmup, tunes_step);
    TRY(run_round(warmup, &warmup->crowd.metric, iterations, warmup->run->max_depth, error));
    warmup->done += iterations;
    return KC_OK;
}

static void share_step_size(Warmup *warmup, double step_size) {
    for (int c = 0; c < warmup->run->chains; c++)
        warmup->sampler->chains[c].step_size = step_size;
}

// Among thousands of chains a few are still on their way out of some narrow corner, where the log
// density is ordinary but the shared step size would freeze them. They go on alone for a while.
static kc_status wait_for_cramped(Warmup *warmup, double usual_step, kc_error *error) {
    for (int round = 0; round < CRAMPED_ROUNDS && has_time_for_strays(warmup); round++) {
        int count = 0;
        for (int c = 0; c < warmup->run->chains; c++) {
            Chain *chain = &warmup->sampler->chains[c];
            if (chain->step_size < usual_step / 2) {
                order_chain(chain, CHAIN_TO_CONTINUE, true, -1);
                count++;
            }
        }
        if (count == 0)
            break;
        TRY(run_round(warmup, &warmup->crowd.metric, CRAMPED_ITERATIONS, warmup->run->max_depth,
                      error));
        warmup->stray_iterations += CRAMPED_ITERATIONS;
    }
    return KC_OK;
}

// Corrects the step size and target after a round. True if both were right already.
static bool adjust(const Warmup *warmup, Tuner *tuner) {
    Evidence seen = {0};
    double acceptance = 0;
    for (int c = 0; c < warmup->run->chains; c++) {
        const Tally *tally = &warmup->sampler->chains[c].tally;
        seen.draws += tally->iterations;
        acceptance += tally->acceptance;
        // No step size keeps a trajectory from a wall that the model puts up.
        seen.rough += MAX(tally->rough - tally->rejections, 0);
        seen.divergences += MAX(tally->divergences - tally->rejections, 0);
    }
    acceptance /= seen.draws;
    const double target = tuner->target, error = correction(acceptance, target);
    if (error * SETTLED_CORRECTION > 1) { // Otherwise divergences only show that the step was long.
        tuner->evidence[tuner->level].draws += seen.draws;
        tuner->evidence[tuner->level].divergences += seen.divergences;
        tuner->evidence[tuner->level].rough += seen.rough;
        review_target(tuner);
    }
    tuner->step_size *= correction(acceptance, tuner->target);
    const Evidence *now = &tuner->evidence[tuner->level];
    const bool is_in_doubt = tuner->may_raise && now->rough > 0 && now->draws < DOUBT_DRAWS;
    return tuner->target == target && !is_in_doubt && fabs(log(error)) < log(SETTLED_CORRECTION);
}

// What is left of the past must be small beside the Monte Carlo error, which many short chains make
// tiny while they do little to average the past away.
static double iterations_to_forget(const kc_run *run, double memory) {
    return memory * (2 + log1p(4 * sqrt(run->chains * memory / run->draws / run->thin)));
}

static int round_length(const Warmup *warmup, const Tuner *tuner) {
    const int round = tuner->rounds;
    const int chains = warmup->run->chains, left = warmup->limit - warmup->done;
    int length = iterations_for(FIRST_DRAWS, chains, LEAST_ITERATIONS);
    if (round > 0 && is_automatic(warmup)) // Each raise makes the next divergence harder to see.
        length = iterations_for(ROUND_DRAWS * (1 + tuner->level), chains,
                                (int)(tuner->forgetting / 2) + 1);
    else if (round > 0)
        length = iterations_for(ROUND_DRAWS, chains, left / MAX(ASKED_ROUNDS - round, 1));
    length = MAX(length, LEAST_ITERATIONS);
    return left < length * 3 / 2 ? left : length;
}

// The median of what the chains find for themselves under the final metric.
kc_status guess_step_size(Warmup *warmup, kc_error *error) {
    const kc_run *run = warmup->run;
    // More draws have a smaller Monte Carlo error, in which less bias can hide.
    const double draws = (double)run->chains * run->draws;
    Tuner *tuner = &warmup->tuner;
    *tuner = (Tuner){
        .target = run->adapt_delta > 0 ? run->adapt_delta : TARGETS[0],
        .may_raise = run->adapt_delta == 0,
        .harmless_rough_rate = HARMLESS_ROUGH_RATE * sqrt(fmin(USUAL_DRAWS / draws, 1)),
        .forgetting = iterations_to_forget(run, fmax(warmup->crowd.mixing.memory, LEAST_MEMORY)),
    };
    TRY(run_all(warmup, true, MIN(OWN_ITERATIONS, warmup->limit - warmup->done), error));
    for (int c = 0; c < run->chains; c++)
        warmup->scratch[c] = warmup->sampler->chains[c].step_size;
    const double usual = median(warmup->scratch, run->chains);
    tuner->step_size = usual * correction(TARGETS[0], tuner->target);
    tuner->first = warmup->done;
    warmup->stage = STAGE_SHARED_STEP;
    return wait_for_cramped(warmup, usual, error);
}

kc_status tune_step_size(Warmup *warmup, kc_error *error) {
    Tuner *tuner = &warmup->tuner;
    if (warmup->done < warmup->limit) {
        share_step_size(warmup, tuner->step_size);
        TRY(run_all(warmup, false, round_length(warmup, tuner), error));
        const int round = tuner->rounds++;
        const bool is_settled = adjust(warmup, tuner) && round > 0;
        if (!is_automatic(warmup) || warmup->done - tuner->first < tuner->forgetting ||
            (!is_settled && round < MAX_ROUNDS))
            return KC_OK;
    }
    share_step_size(warmup, tuner->step_size);
    warmup->run->adapt_delta = tuner->target;
    warmup->run->warmup = warmup->earlier + warmup->done;
    warmup->stage = STAGE_WARM;
    return KC_OK;
}
