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

// What one device has.
typedef struct {
    const Share *share;
    MixtureArgs args;
    Ladder ladder;
    Kernel *start, *propose, *weigh, *choose, *allocate, *update, *sweep;
} Worker;

typedef struct {
    kc_fit *fit;
    Spread spread;
    Worker *workers; // [share]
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

static void load_kernels(Worker *worker, kc_fit *fit) {
    Device *device = worker->share->device;
    const double start = clock_seconds();
    worker->start = device_kernel(device, KERNELS, "mixture_start");
    worker->sweep = device_kernel(device, KERNELS, "mixture_sweep");
    worker->propose = device_kernel(device, KERNELS, "mixture_propose");
    worker->weigh = device_kernel(device, KERNELS, "mixture_weigh");
    worker->choose = device_kernel(device, KERNELS, "mixture_choose");
    worker->allocate = device_kernel(device, KERNELS, "mixture_allocate");
    worker->update = device_kernel(device, KERNELS, "mixture_update");
    fit->run.seconds.compile += clock_seconds() - start;
}

// With this many blocks for each tile.
static void launch(const Worker *worker, Kernel *kernel, int blocks) {
    Device *device = worker->share->device;
    const Grid grid = {worker->share->tiles * blocks, device_traits(device)->info.lanes};
    device_launch(device, kernel, grid, &worker->args);
}

// Gives a share's worker its data, memory and kernels, and starts its chains.
static kc_status equip(Sampler *sampler, int share, const MixtureArgs *common,
                       const MixtureProblem *problem, Arena *arena, kc_error *error) {
    Worker *worker = &sampler->workers[share];
    *worker = (Worker){&sampler->spread.shares.items[share], .args = *common};
    Device *device = worker->share->device;
    const int lanes = device_traits(device)->info.lanes;
    worker->ladder = ladder_upload(device, problem, arena);
    MixtureArgs *args = &worker->args;
    args->data = worker->ladder.rungs[0];
    args->first_tile = worker->share->first_tile;
    args->chain_slots =
        MIXTURE_SCALARS + 2 * (args->components * COMPONENT_SLOTS + worker->ladder.most_nodes);
    args->chains =
        spread_enlist(&sampler->spread, share, &args->schedule, (int64_t)args->chain_slots * lanes);
    const size_t tallies = worker->share->tiles * lanes * args->data.slices * args->components;
    args->tallies = device_allocate(device, arena, tallies, TALLY_SLOTS * sizeof(double));
    load_kernels(worker, sampler->fit);
    launch(worker, worker->start, 1);
    return device_finish(device, error);
}

static kc_status prepare(Sampler *sampler, Run *run, const MixtureProblem *problem, Arena *arena,
                         kc_error *error) {
    const kc_mixture_options *options = &problem->options;
    MixtureArgs common = {
        .prior = problem->prior,
        .columns = add_variables(run, options),
        .components = options->truncation,
        .pair_moves = options->pair_moves,
        .centre = problem->centre,
        .scale = problem->scale,
        .grid_from = (options->grid.from - problem->centre) / problem->scale,
        .grid_step = grid_step(options->grid) / problem->scale,
        .grid_points = options->grid.points,
    };
    TRY(gibbs_schedule(run, options->sweeps, &common.schedule, error));
    TRY(spread_open(&sampler->spread, run, 1, error));
    sampler->workers = ARENA_NEW(arena, Worker, sampler->spread.shares.count);
    for (int share = 0; share < sampler->spread.shares.count; share++)
        TRY(equip(sampler, share, &common, problem, arena, error));
    return KC_OK;
}

static void launch_stages(const Worker *worker) {
    const int slices = worker->args.data.slices;
    if (worker->args.pair_moves > 0) {
        launch(worker, worker->propose, 1);
        launch(worker, worker->weigh, slices);
        launch(worker, worker->choose, 1);
    }
    launch(worker, worker->allocate, slices);
    launch(worker, worker->update, 1);
}

static void launch_share(void *context, int share, int first, int count) {
    Worker *worker = &((Sampler *)context)->workers[share];
    MixtureArgs *args = &worker->args;
    Schedule *schedule = &args->schedule;
    schedule->count = count;
    schedule->first = first;
    if (worker->ladder.rungs[0].slices == 1) {
        launch(worker, worker->sweep, 1);
        return;
    }
    for (; schedule->first < first + count; schedule->first++) {
        args->data = ladder_rung(&worker->ladder, schedule->first, schedule->warmup);
        launch_stages(worker);
    }
}

static void launch_sweeps(void *sampler, int first, int count) {
    spread_sweep(&((Sampler *)sampler)->spread, launch_share, sampler, first, count);
}

static void list_state(void *sampler, SamplerState *state) {
    spread_list_state(&((Sampler *)sampler)->spread, state);
}

// The last component takes the whole rest of the stick, so points in it might have wanted more.
static kc_status check_truncation(const Sampler *sampler, kc_error *error) {
    kc_fit *fit = sampler->fit;
    const int components = sampler->workers[0].args.components;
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

kc_status mixture_sample(Run *run, const MixtureProblem *problem, kc_fit **fit, kc_error *error) {
    const kc_chain_options *chains = run->options;
    Arena *arena = run->arena;
    TRY(identify(run, problem, error));
    g_autoptr(Device) device = NULL;
    TRY(device_open(chains->device, cpu_seconds(problem), &device, error));
    kc_run plan;
    TRY(chains_plan(chains, chain_defaults(problem, device_traits(device)->busy_chains), &plan,
                    error));
    TRY(run_plan(run, device, &plan, error));

    Sampler sampler = {.fit = run->fit};
    TRY(prepare(&sampler, run, problem, arena, error));
    label_grid(run->fit, &problem->options, arena);
    keep_inputs(run->fit, problem);
    warn_of_data(run->fit, problem);
    const Sweeper sweeper = {&sampler.workers[0].args.schedule, launch_sweeps, list_state,
                             &sampler};
    kc_status status = gibbs_iterate(run, sweeper, &chains->progress, error);
    if (status == KC_OK)
        status = check_truncation(&sampler, error);
    return run_close(run, status, fit, error);
}

kc_status kc_mixture(const double *values, int64_t count, const kc_mixture_options *asked,
                     kc_fit **fit, kc_error *error) {
    REQUIRE(error, fit);
    *fit = NULL;
    if (count > 0 && !values)
        return FAIL(error, KC_BAD_OPTION, "the mixture's values are NULL");
    kc_mixture_options options = asked ? *asked : kc_mixture_defaults();
    g_autoptr(Arena) arena = arena_new();
    Run *run = NULL;
    TRY(run_open(arena, "mixture", &options.chains, &run, error));
    run_recall(run, "truncation", &options.truncation);
    run_recall(run, "sweeps", &options.sweeps);
    run_recall(run, "pair-moves", &options.pair_moves);
    MixtureProblem problem;
    TRY(mixture_pose(values, count, &options, arena, &problem, error));
    return mixture_sample(run, &problem, fit, error);
}
