// Runs the mixture's kernels (kernels/mixture/sweep.c) and names their draws.
#include <inttypes.h>
#include <math.h>

#include "host/base/checksum.h"
#include "host/base/clock.h"
#include "host/chains/plan.h"
#include "host/gibbs/run.h"
#include "host/mixture/ladder.h"

enum { LEAST_CHAINS = 8, CPU_CHAINS = 32 };

static const char KERNELS[] = "kernels/mixture/sweep.c";
static const double SECONDS_A_TERM = 1e-9; // One component at one point, for one chain on one core.
static const double TOLERABLE_OVERFLOW = 0.05; // The share of draws in the last component.
static const double FAR = 5;                   // Standard deviations.

typedef struct {
    Run *run;
    kc_fit *fit;
    MixtureArgs args;
    size_t chain_bytes; // Of args.chains.
    Ladder ladder;
    Kernel *start, *propose, *weigh, *choose, *allocate, *update, *sweep;
} Sampler;

// Slices keep a device busy as well as chains do, and need no warm-up of their own.
static ChainDefaults chain_defaults(const MixtureProblem *problem, int busy_chains) {
    const int sweeps = problem->options.pair_moves > 0 ? 200 : 4000;
    return (ChainDefaults){
        .chains = MAX(busy_chains / MIN(slice_count(problem->count), 16), LEAST_CHAINS),
        .warmup = MAX(sweeps / problem->options.sweeps, 1),
        .total_draws = problem->count < 100000 ? 4000 : 2000,
        .least_draws = 20,
    };
}

static double cpu_seconds(const MixtureProblem *problem) {
    const kc_mixture_options *options = &problem->options;
    const double terms = 2.0 * problem->count * options->truncation +
                         10.0 * problem->sketch_bins * options->pair_moves;
    return SECONDS_A_TERM * terms * options->sweeps *
           chains_iterations(&options->chains, chain_defaults(problem, CPU_CHAINS));
}

// Labels switch, so only the variables that do not depend on them are judged.
static MixtureColumns add_variables(Run *run, const kc_mixture_options *options) {
    const int size = options->truncation;
    MixtureColumns columns = {.alpha = -1};
    const struct {
        int64_t *column;
        kc_variable info;
    } variables[] = {
        {&columns.clusters, {"K", KC_TRANSFORMED, .is_integer = true, .is_judged = true}},
        {&columns.alpha, {"alpha", KC_PARAMETER, .is_judged = true}},
        {&columns.amu, {"amu", KC_PARAMETER, .is_judged = true}},
        {&columns.bmu, {"bmu", KC_PARAMETER, .is_judged = true}},
        {&columns.bprec, {"bprec", KC_PARAMETER, .is_judged = true}},
        {&columns.pi, {"pi", KC_PARAMETER, 1, {size}, .is_judged = false}},
        {&columns.mu, {"mu", KC_PARAMETER, 1, {size}, .is_judged = false}},
        {&columns.tau, {"tau", KC_PARAMETER, 1, {size}, .is_judged = false}},
        {&columns.occupied, {"occupied", KC_TRANSFORMED, 1, {size}, .is_integer = true}},
        {&columns.dens, {"dens", KC_TRANSFORMED, 1, {options->grid.points}, .is_judged = true}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        int64_t *column = variables[i].column;
        // The count of clusters and the check of the truncation are part of every result.
        const bool is_needed = column == &columns.clusters || column == &columns.occupied;
        if (column != &columns.alpha || options->alpha_prior.shape > 0)
            *column = run_add_variable(run, &variables[i].info, is_needed);
    }
    return columns;
}

static double grid_step(kc_grid grid) { return (grid.to - grid.from) / (grid.points - 1); }

// Labels go by length, so a grid as long as the truncation would also label the components.
static void label_grid(kc_fit *fit, const kc_mixture_options *options, Arena *arena) {
    const kc_grid grid = options->grid;
    if (grid.points == options->truncation)
        return;
    const double step = grid_step(grid), unit = pow(10, floor(log10(step)) - 3);
    const char **labels = ARENA_NEW(arena, const char *, grid.points);
    for (int i = 0; i < grid.points; i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        const double point = unit * round((grid.from + i * step) / unit) + 0.0; // Never -0.
        labels[i] = arena_printf(arena, "%s", g_ascii_formatd(text, sizeof text, "%.15g", point));
    }
    kc_fit_set_labels(fit, labels, grid.points);
}

static kc_status load_kernels(Sampler *sampler, kc_error *error) {
    Device *device = sampler->fit->device;
    const double start = clock_seconds();
    sampler->start = device_kernel(device, KERNELS, "mixture_start");
    sampler->sweep = device_kernel(device, KERNELS, "mixture_sweep");
    sampler->propose = device_kernel(device, KERNELS, "mixture_propose");
    sampler->weigh = device_kernel(device, KERNELS, "mixture_weigh");
    sampler->choose = device_kernel(device, KERNELS, "mixture_choose");
    sampler->allocate = device_kernel(device, KERNELS, "mixture_allocate");
    sampler->update = device_kernel(device, KERNELS, "mixture_update");
    sampler->fit->run.seconds.compile += clock_seconds() - start;
    return device_finish(device, error);
}

static kc_status prepare(Sampler *sampler, const MixtureProblem *problem, Arena *arena,
                         kc_error *error) {
    const kc_mixture_options *options = &problem->options;
    Device *device = sampler->fit->device;
    sampler->ladder = ladder_upload(device, problem, arena);
    MixtureArgs *args = &sampler->args;
    *args = (MixtureArgs){
        .prior = problem->prior,
        .columns = add_variables(sampler->run, options),
        .components = options->truncation,
        .pair_moves = options->pair_moves,
        .data = sampler->ladder.rungs[0],
        .centre = problem->centre,
        .scale = problem->scale,
        .grid_from = (options->grid.from - problem->centre) / problem->scale,
        .grid_step = grid_step(options->grid) / problem->scale,
        .grid_points = options->grid.points,
        .chain_slots = MIXTURE_SCALARS +
                       2 * (options->truncation * COMPONENT_SLOTS + sampler->ladder.most_nodes),
    };
    TRY(gibbs_schedule(sampler->run, options->sweeps, &args->schedule, error));
    const size_t lanes = (size_t)gibbs_tiles(sampler->fit) * device_traits(device)->info.lanes;
    const size_t tallies = lanes * args->data.slices * options->truncation;
    args->chains = device_allocate(device, arena, lanes, args->chain_slots * sizeof(double));
    sampler->chain_bytes = lanes * args->chain_slots * sizeof(double);
    device_zero(device, args->chains, sampler->chain_bytes);
    args->tallies = device_allocate(device, arena, tallies, TALLY_SLOTS * sizeof(double));
    return load_kernels(sampler, error);
}

static void launch_stages(const Sampler *sampler) {
    const kc_fit *fit = sampler->fit;
    const MixtureArgs *args = &sampler->args;
    const int64_t tiles = gibbs_tiles(fit);
    if (args->pair_moves > 0) {
        gibbs_launch(fit, sampler->propose, tiles, args);
        gibbs_launch(fit, sampler->weigh, tiles * args->data.slices, args);
        gibbs_launch(fit, sampler->choose, tiles, args);
    }
    gibbs_launch(fit, sampler->allocate, tiles * args->data.slices, args);
    gibbs_launch(fit, sampler->update, tiles, args);
}

static void launch_sweeps(void *context, int first, int count) {
    Sampler *sampler = context;
    MixtureArgs *args = &sampler->args;
    Schedule *schedule = &args->schedule;
    schedule->count = count;
    schedule->first = first;
    if (sampler->ladder.rungs[0].slices == 1) {
        gibbs_launch(sampler->fit, sampler->sweep, gibbs_tiles(sampler->fit), args);
        return;
    }
    for (; schedule->first < first + count; schedule->first++) {
        args->data = ladder_rung(&sampler->ladder, schedule->first, schedule->warmup);
        launch_stages(sampler);
    }
}

static void list_state(void *context, SamplerState *state) {
    Sampler *sampler = context;
    state_on_device(state, sampler->args.chains, sampler->chain_bytes);
}

// The last component takes the whole rest of the stick, so points in it might have wanted more.
static kc_status check_truncation(const Sampler *sampler, kc_error *error) {
    kc_fit *fit = sampler->fit;
    const int components = sampler->args.components;
    const int64_t length = fit_length(fit);
    g_autoptr(Arena) arena = arena_new();
    const double *last = NULL;
    double *is_occupied = ARENA_NEW(arena, double, length);
    TRY(fit_window(fit, fit_variable(fit, "occupied")->first_column + components - 1, 1, arena,
                   &last, error));
    TRY(device_download(fit->device, is_occupied, last, length * sizeof(double), error));
    double share = 0;
    for (int64_t i = 0; i < length; i++)
        share += is_occupied[i] / (double)length;
    if (share > TOLERABLE_OVERFLOW)
        fit_warn(fit,
                 "The truncation binds: the last of the %d components is occupied in %.0f%% of "
                 "the draws, so K may be too low. Raise --truncation.",
                 components, 100 * share);
    return KC_OK;
}

static void warn_of_data(kc_fit *fit, const MixtureProblem *problem) {
    if (problem->missing > 0)
        fit_warn(fit, "Missing values were left out: %" PRId64 " of %" PRId64 ".", problem->missing,
                 problem->missing + problem->count);
    const double mean = problem->prior.amu_mean; // In standard units, as the points are.
    const double gap = fmax(problem->points[0] - mean, mean - problem->points[problem->count - 1]);
    if (gap * sqrt(problem->prior.amu_precision) > FAR)
        fit_warn(fit,
                 "The prior of amu, about %g, is far from the values, whose median is %g. Check "
                 "their units, or take the default priors.",
                 problem->options.amu.mean, problem->centre);
    // Rarer ties than this change nothing that a user could see.
    if (problem->most_tied >= MAX(0.01 * problem->count, 5))
        fit_warn(fit,
                 "Some values are tied, so all were taken as rounded to steps of %g, their least "
                 "gap. If the step is another, give --resolution.",
                 problem->options.resolution);
}

static void keep_inputs(kc_fit *fit, const MixtureProblem *problem) {
    fit->inputs.grid = problem->options.grid;
    fit_observe(
        fit, &(kc_array){"y", 1, {problem->count + problem->missing}, .values = problem->values});
    kc_fit_name_observed(fit, &problem->options.name, problem->options.name ? 1 : 0);
}

static kc_status identify(Run *run, const MixtureProblem *problem, kc_error *error) {
    const kc_mixture_options *options = &problem->options;
    const double grid[] = {options->grid.from, options->grid.to, options->grid.points};
    const size_t bytes = run->store ? (problem->count + problem->missing) * sizeof(double) : 0;
    TRY(run_input(run, "other data", checksum_add(0, problem->values, bytes), error));
    TRY(run_setting(run, "truncation", &(double){options->truncation}, NAN, error));
    TRY(run_setting(run, "sweeps", &(double){options->sweeps}, NAN, error));
    TRY(run_setting(run, "pair-moves", &(double){options->pair_moves}, NAN, error));
    TRY(run_input(run, "other priors", checksum_add(0, &problem->prior, sizeof problem->prior),
                  error));
    return run_input(run, "another grid", checksum_add(0, grid, sizeof grid), error);
}

kc_status mixture_sample(const MixtureProblem *problem, kc_fit **fit, kc_error *error) {
    kc_chain_options chains = problem->options.chains;
    g_autoptr(Arena) arena = arena_new();
    Run *run = NULL;
    TRY(run_open(arena, "mixture", &chains, &run, error));
    TRY(identify(run, problem, error));
    g_autoptr(Device) device = NULL;
    TRY(device_open(chains.device, cpu_seconds(problem), &device, error));
    kc_run plan;
    TRY(chains_plan(&chains, chain_defaults(problem, device_traits(device)->busy_chains), &plan,
                    error));
    TRY(run_plan(run, device, &plan, error));

    Sampler sampler = {run, .fit = run->fit};
    TRY(prepare(&sampler, problem, arena, error));
    label_grid(run->fit, &problem->options, arena);
    keep_inputs(run->fit, problem);
    warn_of_data(run->fit, problem);
    gibbs_launch(run->fit, sampler.start, gibbs_tiles(run->fit), &sampler.args);
    const Sweeper sweeper = {&sampler.args.schedule, launch_sweeps, list_state, &sampler};
    kc_status status = gibbs_iterate(run, sweeper, &chains.progress, error);
    if (status == KC_OK)
        status = check_truncation(&sampler, error);
    return run_close(run, status, fit, error);
}

kc_status kc_mixture(const double *values, int64_t count, const kc_mixture_options *options,
                     kc_fit **fit, kc_error *error) {
    REQUIRE(error, fit);
    if (count > 0 && !values)
        return FAIL(error, KC_BAD_OPTION, "the mixture's values are NULL");
    const kc_mixture_options defaults = kc_mixture_defaults();
    options = options ? options : &defaults;
    const double start = clock_seconds();
    *fit = NULL;
    g_autoptr(Arena) arena = arena_new();
    MixtureProblem problem;
    TRY(mixture_pose(values, count, options, arena, &problem, error));
    const double posing = clock_seconds() - start;
    TRY(mixture_sample(&problem, fit, error));
    (*fit)->run.seconds.total += posing;
    return KC_OK;
}
