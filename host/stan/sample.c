// Sampling a Stan program.
#include "host/base/clock.h"
#include "host/nuts/nuts.h"
#include "host/stan/compile.h"
#include "host/stan/generate.h"
#include "host/stan/printing.h"
#include "host/summary/interim.h"
#include "host/summary/reduce.h"
#include "kernels/fit/join.h"

enum { FUNNEL_GROWTH = 4, FUNNEL_ESS = 4000 };

typedef struct {
    CompiledDensity compiled;
    Generation *generation;
    Device *device;
    Nuts *nuts;
} Job;

// A fit and its unconstrained draws, which are dropped once it is finished.
typedef struct {
    kc_fit *fit;
    Arena *arena;
    double *positions; // [chain][draw][dimension]
} Draws;

static void draws_clear(Draws *draws) {
    kc_fit_free(draws->fit);
    arena_free(draws->arena);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draws, draws_clear)

static kc_status draws_allocate(const Job *job, const kc_run *run, bool has_variables, Draws *draws,
                                kc_error *error) {
    draws->fit = fit_new(job->device, run);
    draws->arena = arena_new();
    nuts_add_statistics(draws->fit);
    if (has_variables)
        generation_add_variables(job->generation, draws->fit);
    TRY(fit_allocate(draws->fit, error));
    const int64_t numbers = fit_length(draws->fit) * job->compiled.density.dimension;
    draws->positions = DEVICE_NEW(job->device, draws->arena, double, numbers);
    return device_finish(job->device, error);
}

static kc_status generate(const Job *job, const Draws *draws, kc_error *error) {
    const ModelRows source = {.values = draws->positions,
                              .row_stride = job->compiled.density.dimension,
                              .element_stride = 1};
    return generation_run(job->generation, source, draws->fit, error);
}

static void join(Device *device, int64_t rows, JoinArgs args) {
    device_launch(device, device_kernel(device, "kernels/fit/join.c", "join_rows"),
                  (Grid){rows, 128}, &args);
}

// Continues the chains until each has this many draws.
static kc_status extend(const Job *job, int total, Draws *draws, kc_error *error) {
    g_auto(Draws) earlier = *draws, later = {0};
    *draws = (Draws){0};
    kc_run run = earlier.fit->run;
    const int64_t kept = run.draws, added = total - kept,
                  dimension = job->compiled.density.dimension;
    run.draws = (int)added;
    TRY(draws_allocate(job, &run, false, &later, error));
    TRY(nuts_draw(job->nuts, later.fit, later.positions, error));

    run = later.fit->run;
    run.draws = total;
    TRY(draws_allocate(job, &run, true, draws, error));
    for (guint i = 0; i < later.fit->warnings->len; i++)
        fit_warn(draws->fit, "%s", (const char *)later.fit->warnings->pdata[i]);
    join(job->device, later.fit->columns * run.chains,
         (JoinArgs){draws->fit->values, earlier.fit->values, later.fit->values, kept, added});
    join(job->device, run.chains,
         (JoinArgs){draws->positions, earlier.positions, later.positions, kept * dimension,
                    added * dimension});
    return generate(job, draws, error);
}

// A funnel's tail fills by rare, long visits. A short run that makes none looks sound, and so
// understates both the spread and its own error.
static kc_status confirm_funnel(const Job *job, Draws *draws, kc_error *error) {
    g_autoptr(kc_summary) summary = NULL;
    TRY(summarise_judged(draws->fit, job->compiled.instance.progress, &summary, error));
    const int total = FUNNEL_GROWTH * draws->fit->run.draws;
    if (!summary->converged || summary->least_ess >= FUNNEL_ESS || !has_room_for(draws->fit, total))
        return KC_OK;
    return extend(job, total, draws, error);
}

// Warm-up is too short to find the neck of a mild funnel. If the draws do, they are taken again.
static kc_status redraw_if_funnel(const Job *job, const kc_sample_options *options, Draws *draws,
                                  kc_error *error) {
    kc_fit *fit = draws->fit;
    if (!nuts_could_shorten_steps(job->nuts, &fit->run))
        return KC_OK;
    g_autoptr(kc_summary) summary = NULL;
    TRY(summarise_judged(fit, job->compiled.instance.progress, &summary, error));
    if (!summary->wants_shorter_steps)
        return KC_OK;
    g_ptr_array_set_size(fit->warnings, 0);
    TRY(nuts_shorten_steps(job->nuts, &fit->run, error));
    TRY(nuts_draw(job->nuts, fit, draws->positions, error));
    TRY(generate(job, draws, error));
    return options->chains.draws == KC_AUTOMATIC ? confirm_funnel(job, draws, error) : KC_OK;
}

static kc_status draw(Job *job, const kc_sample_options *options, Draws *draws, kc_error *error) {
    const Instance *instance = &job->compiled.instance;
    generation_compile(job->generation, job->device);
    TRY(nuts_warm_up(instance->arena, &job->compiled.density, options, draws->fit, &job->nuts,
                     error));
    TRY(nuts_draw(job->nuts, draws->fit, draws->positions, error));
    TRY(generate(job, draws, error));
    TRY(redraw_if_funnel(job, options, draws, error));
    for (EssTarget target = {.ess = options->target_ess}; target.ess > 0;) {
        int total = 0;
        TRY(target_next_draws(&target, draws->fit, instance->progress, &total, error));
        if (total == draws->fit->run.draws)
            break;
        TRY(extend(job, total, draws, error));
    }
    return report_printing(instance, draws->positions, draws->fit, error);
}

kc_status kc_sample(const kc_model *model, kc_data *data, const kc_sample_options *options,
                    kc_fit **result, kc_error *error) {
    REQUIRE(error, model, result);
    const kc_sample_options defaults = kc_sample_defaults();
    options = options ? options : &defaults;
    const double began = clock_seconds();
    g_autoptr(Arena) arena = arena_new();
    Job job = {.compiled.instance = {.arena = arena, .progress = &options->chains.progress}};
    const Density *density = &job.compiled.density;
    TRY(compile_density(&job.compiled, model, data, options->chains.seed, error));
    TRY(generation_new(&job.compiled.instance, false, &job.generation, error));

    TRY(device_open(options->chains.device, nuts_cpu_seconds(density, options), &job.device,
                    error));
    arena_adopt(arena, job.device, (GDestroyNotify)device_unref);
    reduce_prepare(job.device);
    TRY(compile_for_device(&job.compiled, job.device, error));
    kc_run run = {0};
    TRY(nuts_plan(density, device_traits(job.device), options, &run, error));
    run.seconds.compile = clock_seconds() - began;

    g_auto(Draws) draws = {0};
    TRY(draws_allocate(&job, &run, true, &draws, error));
    TRY(draw(&job, options, &draws, error));
    fit_observe_replicated(draws.fit, data);
    draws.fit->run.seconds.total = clock_seconds() - began;
    *result = g_steal_pointer(&draws.fit);
    return KC_OK;
}
