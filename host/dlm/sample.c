// Runs the dynamic linear model's sampler (kernels/dlm/sweep.c) and names its draws.
#include <math.h>

#include "host/base/checksum.h"
#include "host/base/clock.h"
#include "host/base/memory.h"
#include "host/chains/plan.h"
#include "host/dlm/guide.h"
#include "host/dlm/launch.h"
#include "host/dlm/priors.h"
#include "host/dlm/warnings.h"
#include "host/gibbs/run.h"

enum { LEAST_CHAINS = 8, CPU_CHAINS = 32, MAX_ROUNDS = 10000, LEAPS_A_ROUND = 8, LESSONS = 4 };

// What one device has.
typedef struct {
    DlmLauncher launcher;
    DlmSampleArgs args;
    Kernel *start, *forget_sums, *sweep;
} Worker;

typedef struct {
    Run *run;
    kc_fit *fit;
    Spread spread;
    Worker *workers;     // [share]
    double *guides;      // [series][guide], the host's copy.
    double *chains;      // Room for the host's copy of the chains' memory.
    size_t series_cells; // Doubles of that memory for each series.
    int latest_lesson;   // The sweep at which the guides last changed.
} Sampler;

kc_dlm_options kc_dlm_defaults(void) {
    return (kc_dlm_options){.chains = kc_chain_defaults(), .marginal_moves = 1};
}

// Many series keep a device busy with few chains each, but a tile holds only one series.
static ChainDefaults chain_defaults(const DlmProblem *problem, int busy_chains, int lanes) {
    const int series = problem->series->count;
    const int tiles = MAX(busy_chains / series, LEAST_CHAINS) / lanes;
    return (ChainDefaults){
        .chains = MAX(tiles, 1) * lanes,
        .warmup = 64,
        .total_draws = series == 1 ? 8000 : 4000,
        .least_draws = 20,
    };
}

static double cpu_seconds(const DlmProblem *problem, const kc_dlm_options *options) {
    const double passes =
        6 + options->marginal_moves * (double)(LEAPS_A_ROUND + problem->variances);
    return passes * dlm_filter_seconds(problem) * problem->series->count *
           chains_iterations(&options->chains, chain_defaults(problem, CPU_CHAINS, 1));
}

// Returns the variable's first column. Dimensions of 0, and that of a lone series, are left out.
static int64_t add_variable(Run *run, const char *name, kc_role role, int series, int rows,
                            int columns) {
    kc_variable info = {name, role, .is_judged = true};
    const int dims[] = {series > 1 ? series : 0, rows, columns};
    for (size_t d = 0; d < G_N_ELEMENTS(dims); d++)
        if (dims[d] > 0)
            info.dims[info.rank++] = dims[d];
    return run_add_variable(run, &info, false);
}

static DlmColumns add_variables(Run *run, const DlmProblem *problem, bool keeps_states) {
    const int series = problem->series->count, parts = problem->system->parts.count;
    DlmColumns columns = {add_variable(run, "V", KC_PARAMETER, series, 0, 0), -1, -1, -1};
    if (problem->variances > 1)
        columns.evolution = add_variable(run, "W", KC_PARAMETER, series, problem->variances - 1, 0);
    if (keeps_states)
        columns.state = add_variable(run, "state", KC_PARAMETER, series, problem->length, parts);
    if (problem->horizon > 0)
        columns.forecast = add_variable(run, "forecast", KC_GENERATED, series, problem->horizon, 0);
    return columns;
}

// Names the series, or for one series the rows of W. Labels go by length, so W must be the only
// variable of its own.
static void label_rows(kc_fit *fit, const DlmProblem *problem, bool keeps_states) {
    const kc_dlm_parts *parts = &problem->system->parts;
    const int evolving = problem->variances - 1;
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    if (problem->series->count > 1)
        for (int s = 0; s < problem->series->count; s++)
            g_ptr_array_add(labels, (char *)problem->facts[s].name);
    else if (evolving != problem->horizon && !(keeps_states && evolving == problem->length))
        for (int part = 0; part < parts->count; part++)
            if (!parts->part[part].is_static)
                g_ptr_array_add(labels, (char *)parts->part[part].name);
    kc_fit_set_labels(fit, (const char *const *)labels->pdata, labels->len);
}

static void keep_inputs(kc_fit *fit, const DlmProblem *problem) {
    const kc_columns *series = problem->series;
    const kc_dlm_parts *parts = &problem->system->parts;
    fit_observe(fit, &(kc_array){"y", 2, {series->count, series->rows}, .values = series->values});
    for (int s = 0; s < series->count; s++)
        g_ptr_array_add(fit->inputs.series, arena_printf(fit->arena, "%s", problem->facts[s].name));
    for (int p = 0; p < parts->count; p++)
        g_ptr_array_add(fit->inputs.parts, arena_printf(fit->arena, "%s", parts->part[p].name));
}

static size_t guide_bytes(const DlmSampleArgs *args) {
    return sizeof(double) * args->series * GUIDE_SIZE(args->model.variances);
}

static kc_status load_kernels(Worker *worker, const DlmProblem *problem, kc_fit *fit,
                              kc_error *error) {
    const double start = clock_seconds();
    TRY(dlm_compile(problem, &worker->launcher, error));
    worker->start = dlm_kernel(&worker->launcher, "dlm_start");
    worker->forget_sums = dlm_kernel(&worker->launcher, "dlm_forget_sums");
    worker->sweep = dlm_kernel(&worker->launcher, "dlm_sweep");
    fit->run.seconds.compile += clock_seconds() - start;
    return KC_OK;
}

static void launch(Worker *worker, Kernel *kernel) {
    dlm_launch(&worker->launcher, kernel, &worker->args.model);
}

// Gives a share's worker its data, memory and kernels, and starts its chains.
static kc_status equip(Sampler *sampler, int share, const DlmProblem *problem,
                       const DlmPriors *priors, Arena *arena, kc_error *error) {
    const Share *own = &sampler->spread.shares.items[share];
    Device *device = own->device;
    Worker *worker = &sampler->workers[share];
    DlmSampleArgs *args = &worker->args;
    const int64_t variances = problem->variances;
    worker->launcher =
        (DlmLauncher){device, "kernels/dlm/sweep.c", own->tiles,
                      .progress = &sampler->run->options->progress, .first_tile = own->first_tile};
    TRY(dlm_upload(problem, priors->spare_scale, &worker->launcher, arena, &args->model, error));
    args->priors = device_clone(device, arena, priors->priors, args->series * variances,
                                sizeof(VariancePrior));
    args->guides = device_clone(device, arena, priors->guides, guide_bytes(args), 1);
    args->chains = spread_enlist(&sampler->spread, share, &args->schedule,
                                 CHAIN_SLOTS(variances) * device_traits(device)->info.lanes);
    TRY(load_kernels(worker, problem, sampler->fit, error));
    launch(worker, worker->start);
    launch(worker, worker->forget_sums);
    return device_finish(device, error);
}

static kc_status prepare(Sampler *sampler, const DlmProblem *problem, const kc_dlm_options *options,
                         const DlmPriors *priors, Arena *arena, kc_error *error) {
    DlmSampleArgs common = {
        .columns = add_variables(sampler->run, problem, options->keeps_states),
        .series = (int)problem->series->count,
        .leaps = options->marginal_moves * LEAPS_A_ROUND,
        .steps = options->marginal_moves * problem->variances,
    };
    TRY(gibbs_schedule(sampler->run, 1, &common.schedule, error));
    Spread *spread = &sampler->spread;
    TRY(spread_open(spread, sampler->run, common.series, error));
    sampler->workers = ARENA_NEW(arena, Worker, spread->shares.count);
    for (int share = 0; share < spread->shares.count; share++) {
        sampler->workers[share].args = common;
        TRY(equip(sampler, share, problem, priors, arena, error));
    }
    sampler->guides = priors->guides;
    sampler->series_cells = gibbs_tiles(sampler->fit) * spread->tile_values;
    sampler->chains =
        arena_try_allocate(arena, common.series * sampler->series_cells, sizeof(double));
    if (!sampler->chains)
        return FAIL(error, KC_FAILED, "out of memory; take fewer chains or series");
    return KC_OK;
}

static void upload_guides(const Sampler *sampler) {
    for (int share = 0; share < sampler->spread.shares.count; share++) {
        const Worker *worker = &sampler->workers[share];
        device_upload(worker->launcher.device, worker->args.guides, sampler->guides,
                      guide_bytes(&worker->args));
    }
}

// Pools each series' chains into a new guide. A failure stays with the device.
static void learn(Sampler *sampler, int sweep) {
    const DlmSampleArgs *args = &sampler->workers[0].args;
    Device *device = sampler->fit->device;
    kc_error kept_by_device;
    spread_gather(&sampler->spread);
    if (device_download(device, sampler->chains, args->chains,
                        sizeof(double) * args->series * sampler->series_cells,
                        &kept_by_device) != KC_OK)
        return;
    const int variances = args->model.variances;
    for (int64_t s = 0; s < args->series; s++) {
        const PooledSums sums = {sampler->chains + s * sampler->series_cells, args->schedule.chains,
                                 device_traits(device)->info.lanes, sweep - sampler->latest_lesson};
        guide_learn(sampler->guides + s * GUIDE_SIZE(variances), variances, &sums);
    }
    upload_guides(sampler);
    for (int share = 0; share < sampler->spread.shares.count; share++)
        launch(&sampler->workers[share], sampler->workers[share].forget_sums);
    sampler->latest_lesson = sweep;
}

// The guides change after an eighth, a quarter, a half and the whole of warm-up.
static int next_lesson(int warmup, int sweep) {
    for (int halvings = LESSONS - 1; halvings >= 0; halvings--)
        if (warmup >> halvings > sweep)
            return warmup >> halvings;
    return G_MAXINT;
}

static void launch_share(void *context, int share, int first, int count) {
    Worker *worker = &((Sampler *)context)->workers[share];
    worker->args.schedule.first = first;
    worker->args.schedule.count = count;
    launch(worker, worker->sweep);
}

static void launch_sweeps(void *context, int first, int count) {
    Sampler *sampler = context;
    const int warmup = sampler->workers[0].args.schedule.warmup, end = first + count;
    while (first < end) {
        const int lesson = next_lesson(warmup, first), stop = MIN(end, lesson);
        spread_sweep(&sampler->spread, launch_share, sampler, first, stop - first);
        if (lesson <= MIN(end, warmup))
            learn(sampler, lesson);
        first = stop;
    }
}

static void list_state(void *context, SamplerState *state) {
    Sampler *sampler = context;
    const DlmSampleArgs *args = &sampler->workers[0].args;
    STATE_OF(state, sampler->latest_lesson);
    state_on_host(state, sampler->guides, guide_bytes(args));
    // The same values again, for which the format has a place.
    state_on_device(state, args->guides, guide_bytes(args));
    spread_list_state(&sampler->spread, state);
    if (!state->saved)
        upload_guides(sampler);
}

static uint32_t add_to_checksum(uint32_t checksum, const void *numbers, int64_t count) {
    return checksum_add(checksum, numbers, count * sizeof(double));
}

static kc_status identify(Run *run, const DlmProblem *problem, const kc_dlm_options *options,
                          kc_error *error) {
    const kc_columns *series = problem->series;
    const System *system = problem->system;
    if (!run->store)
        return KC_OK;
    TRY(run_input(run, "other data",
                  add_to_checksum(0, series->values, series->count * series->rows), error));
    TRY(run_setting(run, "horizon", &(double){options->horizon}, NAN, error));
    TRY(run_setting(run, "marginal-moves", &(double){options->marginal_moves}, NAN, error));
    const int64_t times = problem->design_varies ? problem->length + problem->horizon : 1;
    uint32_t model = add_to_checksum(0, problem->design, times * system->count);
    for (int i = 0; i < system->count; i++) {
        const double state[] = {problem->variance_of[i], system->m0[i], options->keeps_states};
        model = add_to_checksum(model, state, G_N_ELEMENTS(state));
        model = add_to_checksum(model, system->transition[i], system->count);
        model = add_to_checksum(model, system->c0[i], system->count);
    }
    TRY(run_input(run, "another model, other regressors or another choice of --states", model,
                  error));
    const kc_gamma priors[] = {options->observation_prior, options->state_prior};
    return run_input(run, "other priors", checksum_add(0, priors, sizeof priors), error);
}

static kc_status plan_run(Run *run, const DlmProblem *problem, const kc_dlm_options *options,
                          kc_error *error) {
    g_autoptr(Device) device = NULL;
    TRY(device_open(options->chains.device, cpu_seconds(problem, options), &device, error));
    const DeviceTraits *traits = device_traits(device);
    kc_run plan;
    TRY(chains_plan(&options->chains,
                    chain_defaults(problem, traits->busy_chains, traits->info.lanes), &plan,
                    error));
    return run_plan(run, device, &plan, error);
}

kc_status kc_dlm(const kc_dlm_model *model, const kc_columns *series, const kc_dlm_options *asked,
                 kc_fit **fit, kc_error *error) {
    REQUIRE(error, model, series, fit);
    *fit = NULL;
    kc_dlm_options options = asked ? *asked : kc_dlm_defaults();
    if (options.marginal_moves < 0 || options.marginal_moves > MAX_ROUNDS)
        return FAIL(error, KC_BAD_OPTION, "marginal moves must be from 0 to %d", MAX_ROUNDS);
    g_autoptr(Arena) arena = arena_new();
    Run *run = NULL;
    DlmProblem problem;
    DlmPriors priors;
    TRY(run_open(arena, "dlm", &options.chains, &run, error));
    TRY(dlm_pose(model, series, options.horizon, arena, &problem, error));
    TRY(dlm_choose_priors(&problem, &options, arena, &priors, error));
    TRY(identify(run, &problem, &options, error));
    TRY(plan_run(run, &problem, &options, error));

    Sampler sampler = {run, .fit = run->fit};
    TRY(prepare(&sampler, &problem, &options, &priors, arena, error));
    TRY(require_memory((double)series->count *
                           ((double)series->rows * sizeof(double) + 2 * NAME_BYTES),
                       "the series", error));
    label_rows(run->fit, &problem, options.keeps_states);
    keep_inputs(run->fit, &problem);
    dlm_warn(run->fit, &problem, &options);
    const Sweeper sweeper = {&sampler.workers[0].args.schedule, launch_sweeps, list_state,
                             &sampler};
    return run_close(run, gibbs_iterate(run, sweeper, &options.chains.progress, error), fit, error);
}
