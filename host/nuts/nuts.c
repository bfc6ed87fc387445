#include "host/nuts/nuts.h"

#include <inttypes.h>
#include <math.h>

#include "host/base/clock.h"
#include "host/chains/plan.h"
#include "host/device/ranks/ranks.h"
#include "host/model/shape.h"
#include "host/nuts/draws.h"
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
        chains = MIN(chains, traits->info.lanes * ranks_machine_cores());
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

void nuts_add_statistics(Run *run) {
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
        run_add_variable(run, &statistic, true);
    }
}

struct Nuts {
    Run *run;
    kc_run plan; // Warm-up's own: its draws are those that were first asked for.
    Sampler sampler;
    Warmup warmup;
    Drawing drawing;
    bool may_shorten; // The user left the target and the length of warm-up to us.
};

kc_status nuts_open(Arena *arena, const Density *density, const kc_sample_options *options,
                    const kc_run *plan, Run *run, Nuts **result, kc_error *error) {
    const double began = clock_seconds();
    Nuts *nuts = *result = ARENA_NEW(arena, Nuts, 1);
    *nuts = (Nuts){run, *plan, .sampler = {.arena = arena, .device = run->fit->device}};
    nuts->may_shorten = options->adapt_delta == 0 && options->chains.warmup == KC_AUTOMATIC;
    TRY(sampler_open(&nuts->sampler, density, options, plan, error));
    shares_warn(&nuts->sampler.shares, run->fit);
    TRY(warmup_open(&nuts->warmup, &nuts->sampler, &nuts->plan, error));
    drawing_open(&nuts->drawing, &nuts->sampler);
    run->fit->run.seconds.compile += clock_seconds() - began;
    return device_finish(run->fit->device, error);
}

void nuts_list_state(Nuts *nuts, SamplerState *state) {
    warmup_list_state(&nuts->warmup, state);
    drawing_list_state(&nuts->drawing, state);
}

kc_status nuts_warm_up(Nuts *nuts, kc_error *error) {
    Warmup *warmup = &nuts->warmup;
    kc_run *record = &nuts->run->fit->run;
    if (warmup->stage == STAGE_WARM)
        return KC_OK;
    while (warmup->stage != STAGE_WARM) {
        TRY(run_hold(nuts->run, error));
        const double began = clock_seconds();
        TRY(warmup_advance(warmup, error));
        record->seconds.warmup += clock_seconds() - began;
        record->warmup = warmup->earlier + warmup->done;
        record->restarts = nuts->plan.restarts;
        record->adapt_delta = nuts->plan.adapt_delta;
        record->gradients = nuts->sampler.gradients;
    }
    drawing_reset(&nuts->drawing);
    return run_advance(nuts->run, 0, error);
}

kc_status nuts_draw(Nuts *nuts, DrawSink sink, kc_error *error) {
    return drawing_run(&nuts->drawing, &nuts->warmup.crowd.metric, nuts->run, sink, error);
}

// A resumed run tallies some iterations twice, which cannot change whether there were any such.
bool nuts_could_shorten_steps(const Nuts *nuts) {
    const kc_run *plan = &nuts->plan;
    bool was_rough = plan->adapt_delta > USUAL_TARGET;
    for (int c = 0; c < plan->chains; c++) // No step size keeps a trajectory from a rejection.
        was_rough |= nuts->sampler.chains[c].tally.rough > nuts->sampler.chains[c].tally.rejections;
    return nuts->may_shorten && was_rough && 1 - plan->adapt_delta > 3 * (1 - FUNNEL_TARGET);
}

void nuts_shorten_steps(Nuts *nuts) {
    kc_run *record = &nuts->run->fit->run;
    warmup_reopen(&nuts->warmup, record->draws * record->thin, FUNNEL_TARGET);
    record->seconds.warmup += record->seconds.sampling;
    record->seconds.sampling = 0;
}

void nuts_warn(const Nuts *nuts) {
    const Sampler *sampler = &nuts->sampler;
    double rejections = 0, iterations = (double)nuts->drawing.iterations;
    for (int c = 0; c < sampler->chain_count; c++) {
        rejections += sampler->chains[c].tally.rejections;
        iterations += sampler->chains[c].tally.iterations;
    }
    if (nuts->warmup.stage != STAGE_WARM)
        return;
    // Chains that were ahead when a run was stopped have tallied iterations that it does not hold.
    kc_run *record = &nuts->run->fit->run;
    const double held = (double)record->chains * record->draws * record->thin;
    record->rejections = llround(rejections * held / fmax(iterations, 1));
    const char *cause = sampler_main_cause(sampler);
    if (cause && rejections >= COMMON_REJECTION_RATE * iterations)
        fit_warn(nuts->run->fit,
                 "The model rejected a point in %.0f%% of the iterations after warm-up, each of "
                 "which counts as a divergence. Declare constraints that keep the parameters "
                 "valid. The most frequent cause: %s",
                 100 * rejections / iterations, cause);
}
