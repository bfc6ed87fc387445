// Generated quantities for the draws of an earlier fit.
#include <string.h>

#include "host/base/clock.h"
#include "host/stan/generate.h"
#include "host/stan/model.h"
#include "host/summary/judged.h"

static kc_status check_parameters(const GPtrArray *parameters, const kc_fit *fit, kc_error *error) {
    if (fit_length(fit) == 0)
        return FAIL(error, KC_BAD_INPUT, "the fit has no draws to predict from");
    for (guint i = 0; i < parameters->len; i++) {
        const kc_variable *wanted = parameters->pdata[i];
        const Variable *drawn = fit_variable(fit, wanted->name);
        if (!drawn)
            return FAIL(error, KC_BAD_INPUT,
                        "the fit has no draws of the parameter `%s`; to predict, sample with every "
                        "parameter of this program, and leave none out of --keep",
                        wanted->name);
        if (drawn->info.rank != wanted->rank ||
            memcmp(drawn->info.dims, wanted->dims, wanted->rank * sizeof *wanted->dims) != 0)
            return FAIL(error, KC_BAD_INPUT,
                        "with this data the parameter `%s` has another size than in the fit",
                        wanted->name);
    }
    return KC_OK;
}

// Copies the slab's draws of the program's parameters, in the program's order.
static kc_status collect_parameters(const GPtrArray *parameters, const kc_fit *fit, Slab slab,
                                    double *columns, kc_error *error) {
    for (guint i = 0; i < parameters->len; i++) {
        g_autoptr(Arena) arena = arena_new();
        const Variable *drawn =
            fit_variable(fit, ((const kc_variable *)parameters->pdata[i])->name);
        const int64_t count = drawn->columns * slab.chains * slab.draws;
        const double *values = NULL;
        slab.first_column = drawn->first_column;
        slab.columns = drawn->columns;
        TRY(fit_slab(fit, slab, arena, &values, error));
        device_copy(fit->device, columns, values, count * sizeof(double));
        TRY(device_finish(fit->device, error));
        columns += count;
    }
    return KC_OK;
}

// Predictions look sound whatever they come from: their noise hides how the chains mixed, and they
// hold no divergences.
static kc_status judge_origin(const Generation *generation, const kc_fit *fit, kc_error *error) {
    const Instance *instance = generation->instance;
    const char *verdict = NULL;
    TRY(find_failed_verdict(fit, instance->progress, instance->arena, &verdict, error));
    generation->run->fit->has_failed_origin = verdict != NULL;
    if (verdict)
        fit_warn(generation->run->fit, "Of the fit that these come from: %s", verdict);
    return KC_OK;
}

static kc_status predict_all(Generation *generation, const kc_fit *fit, kc_error *error) {
    Run *run = generation->run;
    kc_run *so_far = &run->fit->run;
    const int64_t chains = fit->run.chains, width = generation->generator.routine->input->size;
    // So many draws of each chain at a time, since the fit may be larger than the memory.
    const int most = (int)CLAMP(fit_window_values(fit) / MAX(width * chains, 1), 1, run->goal);
    const int64_t capacity = width * chains * most;
    double *columns = DEVICE_NEW(fit->device, generation->instance->arena, double, capacity);
    TRY(judge_origin(generation, fit, error));
    TRY(generation_wait(generation, error));
    const double began = clock_seconds();
    while (so_far->draws < run->goal) {
        const Slab slab = {.chains = fit->run.chains,
                           .first_draw = so_far->draws,
                           .draws = MIN(most, run_room(run))};
        const ModelRows source = {
            .values = columns, .row_stride = 1, .element_stride = chains * slab.draws};
        const Stint stint = {"generating", (double)slab.first_draw / run->goal,
                             (double)(slab.first_draw + slab.draws) / run->goal};
        TRY(collect_parameters(generation->generator.inputs, fit, slab, columns, error));
        TRY(generation_run(generation, source, slab.draws, stint, error));
        TRY(run_advance(run, slab.draws, error));
    }
    so_far->seconds.sampling = clock_seconds() - began;
    return KC_OK;
}

static kc_status prepare(Run *run, Generation *generation, const kc_fit *fit, kc_run plan,
                         kc_error *error) {
    const GPtrArray *outputs = generation->generator.outputs;
    if (outputs->len == 0)
        return FAIL(error, KC_BAD_INPUT, "the program has no generated quantities to predict");
    TRY(check_parameters(generation->generator.inputs, fit, error));
    TRY(run_plan(run, fit->device, &plan, error));
    if (run->fit->labels->len == 0)
        kc_fit_set_labels(run->fit, (const char *const *)fit->labels->pdata, fit->labels->len);
    // With no parameters beside them, the verdict has only these to rest on.
    for (guint i = 0; i < outputs->len; i++)
        ((kc_variable *)outputs->pdata[i])->is_judged = true;
    generation_add_variables(generation, run);
    return run_allocate(run, error);
}

kc_status kc_predict(const kc_model *model, kc_data *data, const kc_fit *fit,
                     const kc_predict_options *options, kc_fit **result, kc_error *error) {
    REQUIRE(error, model, fit, result);
    const kc_predict_options defaults = {.seed = kc_chain_defaults().seed};
    options = options ? options : &defaults;
    const double began = clock_seconds();
    *result = NULL;
    if (options->storage.resume)
        return FAIL(error, KC_BAD_OPTION, "predictions cannot be resumed; make them again");
    g_autoptr(Arena) arena = arena_new();
    Run *run = NULL;
    kc_chain_options chains = {.progress = options->progress, .storage = options->storage};
    TRY(run_open(arena, "predict", &chains, &run, error));
    Instance instance = {.arena = arena, .ast = &model->ast, .progress = &options->progress};
    Generation *generation = NULL;
    // The fit's seed, so that random transformed data is what the draws were conditioned on.
    TRY(instance_bind(&instance, data, fit->run.seed, error));
    TRY(generation_new(&instance, true, &generation, error));
    const kc_run *drawn = &fit->run;
    const kc_run plan = {.chains = drawn->chains,
                         .superchain_size = drawn->superchain_size,
                         .warmup = drawn->warmup,
                         .draws = drawn->draws,
                         .thin = drawn->thin,
                         .seed = options->seed,
                         .seconds.compile = clock_seconds() - began};
    TRY(prepare(run, generation, fit, plan, error));
    fit_observe_replicated(run->fit, data);
    generation_compile(generation);
    const kc_status status = predict_all(generation, fit, error);
    generation_warn(generation);
    return run_close(run, status, result, error);
}
