#include "host/nuts/nuts.h"

#include <inttypes.h>
#include <math.h>

#include "host/base/clock.h"
#include "host/chains/plan.h"
#include "host/model/shape.h"
#include "host/nuts/rounds.h"
#include "host/nuts/warmup.h"

enum {
    FEW_CHAINS = 16, // Fewer would pool too little, and miss second modes.
    TOTAL_DRAWS = 8000,
    LEAST_DRAWS = 100,
    TYPICAL_WARMUP = 100,
    TYPICAL_LEAVES = 30,
    DEPTH_LIMIT = 30,
    MOST_TARGET_ESS = 1000000000,
};

static const double OPERATIONS_PER_SECOND = 1e10; // Of one core, in all its lanes.
static const double COMMON_REJECTION_RATE = 0.01;
static const double USUAL_TARGET = 0.8, FUNNEL_TARGET = 0.99;

kc_sample_options kc_sample_defaults(void) {
    return (kc_sample_options){.chains = kc_chain_defaults(), .max_depth = 10, .init_radius = 2};
}

// With a target, the first draws are as many as would meet it if they were independent.
static int total_draws(const kc_sample_options *options) {
    return options->target_ess > 0 ? (int)fmin(1.2 * options->target_ess, MOST_TARGET_ESS)
                                   : TOTAL_DRAWS;
}

double nuts_cpu_seconds(const Density *density, const kc_sample_options *options) {
    const ChainDefaults typical = {FEW_CHAINS, TYPICAL_WARMUP, total_draws(options), LEAST_DRAWS};
    return chains_iterations(&options->chains, typical) * TYPICAL_LEAVES *
           leapfrog_operations(density) / OPERATIONS_PER_SECOND;
}

// Every chain repeats warm-up, so take no more than fill the hardware and fit its memory.
static int automatic_chains(const Density *density, const DeviceTraits *traits) {
    int chains = traits->busy_chains;
    if (traits->max_team == 1) // The cores, not the threads, which must not change the draws.
        chains = MIN(chains, traits->info.lanes * (int)g_get_num_processors());
    else if (density->split || model_shape(density, traits, chains).lanes == 1)
        chains /= 8;
    // A draw is held unconstrained, constrained and, as a rule, transformed.
    const double bytes = 3.0 * LEAST_DRAWS * sizeof(double) * density->dimension;
    while (chains > FEW_CHAINS && chains * bytes > 0.25 * (double)traits->info.memory_bytes)
        chains /= 2;
    return MAX(chains, FEW_CHAINS);
}

kc_status nuts_plan(const Density *density, const DeviceTraits *traits,
                    const kc_sample_options *options, kc_run *run, kc_error *error) {
    if (!(options->adapt_delta >= 0 && options->adapt_delta < 1))
        return FAIL(error, KC_BAD_OPTION, "adapt delta must be between 0 and 1, not %g",
                    options->adapt_delta);
    if (options->max_depth < 1 || options->max_depth > DEPTH_LIMIT)
        return FAIL(error, KC_BAD_OPTION, "max depth must be from 1 to %d, not %d", DEPTH_LIMIT,
                    options->max_depth);
    if (!(options->init_radius >= 0 && isfinite(options->init_radius)))
        return FAIL(error, KC_BAD_OPTION, "the init radius must be 0 or more, not %g",
                    options->init_radius);
    if (!(options->target_ess >= 0 && options->target_ess <= MOST_TARGET_ESS))
        return FAIL(error, KC_BAD_OPTION, "the target ESS must be from 1 to %d, not %g",
                    MOST_TARGET_ESS, options->target_ess);
    const ChainDefaults defaults = {automatic_chains(density, traits), KC_AUTOMATIC,
                                    total_draws(options), LEAST_DRAWS};
    TRY(chains_plan(&options->chains, defaults, run, error));
    if (density->dimension == 0)
        run->warmup = 0;
    run->adapt_delta = options->adapt_delta;
    run->max_depth = options->max_depth;
    return KC_OK;
}

void nuts_add_statistics(kc_fit *fit) {
    static const kc_variable statistics[STATISTIC_COUNT] = {
        [STATISTIC_LP] = {.name = "lp", .is_judged = true},
        [STATISTIC_ACCEPTANCE_RATE] = {.name = "acceptance_rate"},
        [STATISTIC_STEP_SIZE] = {.name = "step_size"},
        [STATISTIC_TREE_DEPTH] = {.name = "tree_depth", .is_integer = true},
        [STATISTIC_N_STEPS] = {.name = "n_steps", .is_integer = true},
        [STATISTIC_DIVERGING] = {.name = "diverging", .is_integer = true},
        [STATISTIC_ENERGY] = {.name = "energy"},
    };
    for (int i = 0; i < STATISTIC_COUNT; i++) {
        kc_variable statistic = statistics[i];
        statistic.role = KC_STATISTIC;
        fit_add_variable(fit, &statistic);
    }
}

static void warn_of_rejections(const Sampler *sampler, kc_fit *fit) {
    double rejections = 0, iterations = 0;
    for (int c = 0; c < sampler->chain_count; c++) {
        rejections += sampler->chains[c].tally.rejections;
        iterations += sampler->chains[c].tally.iterations;
    }
    const char *cause = sampler_main_cause(sampler);
    if (cause && rejections >= COMMON_REJECTION_RATE * iterations)
        fit_warn(fit,
                 "The model rejected a point in %.0f%% of the iterations after warm-up, each of "
                 "which counts as a divergence. Declare constraints that keep the parameters "
                 "valid. The most frequent cause: %s",
                 100 * rejections / iterations, cause);
}

struct Nuts {
    Sampler sampler;
    Warmup warmup;
    bool may_shorten; // The user left the target and the length of warm-up to us.
};

kc_status nuts_warm_up(Arena *arena, const Density *density, const kc_sample_options *options,
                       kc_fit *fit, Nuts **result, kc_error *error) {
    Nuts *nuts = *result = ARENA_NEW(arena, Nuts, 1);
    kc_run *run = &fit->run;
    nuts->sampler = (Sampler){.arena = arena, .device = fit->device};
    nuts->may_shorten = options->adapt_delta == 0 && options->chains.warmup == KC_AUTOMATIC;
    const double began = clock_seconds();
    TRY(sampler_open(&nuts->sampler, density, options, run, error));
    const double compiled = clock_seconds();
    TRY(warm_up(&nuts->warmup, &nuts->sampler, run, error));
    run->seconds.compile += compiled - began;
    run->seconds.warmup = clock_seconds() - compiled;
    return KC_OK;
}

kc_status nuts_draw(Nuts *nuts, kc_fit *fit, double *positions, kc_error *error) {
    Sampler *sampler = &nuts->sampler;
    kc_run *run = &fit->run;
    const Round round = {
        .metric = &nuts->warmup.crowd.metric,
        .iterations = run->draws * run->thin,
        .max_depth = run->max_depth,
        .record = {positions, NULL, fit_values(fit, fit_statistic(fit, "lp")), run->chains,
                   run->draws, run->thin},
        .phase = "sampling",
        .done_after = 1,
    };
    const double began = clock_seconds();
    for (int c = 0; c < run->chains; c++)
        order_chain(&sampler->chains[c], CHAIN_TO_CONTINUE, false, c);
    TRY(sampler_run(sampler, &round, error));
    run->seconds.sampling += clock_seconds() - began;
    run->gradients = sampler->gradients;
    warn_of_rejections(sampler, fit);
    return KC_OK;
}

bool nuts_could_shorten_steps(const Nuts *nuts, const kc_run *run) {
    bool was_rough = run->adapt_delta > USUAL_TARGET;
    for (int c = 0; c < run->chains; c++) // No step size keeps a trajectory from a rejection.
        was_rough |= nuts->sampler.chains[c].tally.rough > nuts->sampler.chains[c].tally.rejections;
    return nuts->may_shorten && was_rough && 1 - run->adapt_delta > 3 * (1 - FUNNEL_TARGET);
}

kc_status nuts_shorten_steps(Nuts *nuts, kc_run *run, kc_error *error) {
    const double began = clock_seconds();
    run->warmup += run->draws * run->thin;
    TRY(warm_up_further(&nuts->warmup, run, FUNNEL_TARGET, error));
    run->seconds.warmup += run->seconds.sampling + clock_seconds() - began;
    run->seconds.sampling = 0;
    return KC_OK;
}
