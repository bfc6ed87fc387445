// Sampling a Stan program.
#include "host/base/clock.h"
#include "host/nuts/nuts.h"
#include "host/stan/compile.h"
#include "host/stan/generate.h"
#include "host/stan/printing.h"
#include "host/summary/reduce.h"

static kc_status draw(const CompiledDensity *compiled, Generation *generation,
                      const kc_sample_options *options, kc_fit *fit, kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    nuts_add_statistics(fit);
    generation_begin(generation, fit);
    TRY(fit_allocate(fit, error));
    const int dimension = compiled->density.dimension;
    double *positions =
        device_allocate(fit->device, arena, fit_length(fit) * dimension, sizeof(double));
    TRY(nuts_sample(&compiled->density, options, fit, positions, error));
    const ModelRows source = {.values = positions, .row_stride = dimension, .element_stride = 1};
    TRY(generation_run(generation, source, fit, error));
    return report_printing(&compiled->instance, positions, fit, error);
}

kc_status kc_sample(const kc_model *model, kc_data *data, const kc_sample_options *options,
                    kc_fit **result, kc_error *error) {
    const double began = clock_seconds();
    g_autoptr(Arena) arena = arena_new();
    CompiledDensity compiled = {
        .instance = {.arena = arena, .progress = &options->chains.progress}};
    Generation *generation = NULL;
    TRY(compile_density(&compiled, model, data, options->chains.seed, error));
    TRY(generation_new(&compiled.instance, false, &generation, error));

    g_autoptr(Device) device = NULL;
    TRY(device_open(options->chains.device, nuts_cpu_seconds(&compiled.density, options), &device,
                    error));
    reduce_prepare(device);
    TRY(compile_for_device(&compiled, device, error));
    kc_run run = {0};
    TRY(nuts_plan(&compiled.density, device_traits(device), options, &run, error));
    run.seconds.compile = clock_seconds() - began;

    g_autoptr(kc_fit) fit = fit_new(device, &run);
    TRY(draw(&compiled, generation, options, fit, error));
    fit->run.seconds.total = clock_seconds() - began;
    *result = g_steal_pointer(&fit);
    return KC_OK;
}
