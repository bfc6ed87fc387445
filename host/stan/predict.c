// Generated quantities for the draws of an earlier fit.
#include <string.h>

#include "host/base/clock.h"
#include "host/stan/generate.h"
#include "host/stan/model.h"

// Copies the fit's columns of the program's parameters, in the program's order.
static kc_status collect_parameters(const GPtrArray *parameters, const kc_fit *fit, double *columns,
                                    kc_error *error) {
    for (guint i = 0; i < parameters->len; i++) {
        const kc_variable *wanted = parameters->pdata[i];
        const Variable *drawn = fit_variable(fit, wanted->name);
        if (!drawn)
            return FAIL(error, KC_BAD_INPUT, "the fit has no draws of the parameter `%s`",
                        wanted->name);
        if (drawn->info.rank != wanted->rank ||
            memcmp(drawn->info.dims, wanted->dims, wanted->rank * sizeof *wanted->dims) != 0)
            return FAIL(error, KC_BAD_INPUT,
                        "with this data the parameter `%s` has another size than in the fit",
                        wanted->name);
        const int64_t count = drawn->columns * fit_length(fit);
        device_copy(fit->device, columns, fit_values(fit, drawn), count * sizeof(double));
        columns += count;
    }
    return device_finish(fit->device, error);
}

kc_status kc_predict(const kc_model *model, kc_data *data, const kc_fit *fit,
                     const kc_predict_options *options, kc_fit **result, kc_error *error) {
    REQUIRE(error, model, fit, result);
    const kc_predict_options defaults = {.seed = kc_chain_defaults().seed};
    options = options ? options : &defaults;
    const double began = clock_seconds();
    g_autoptr(Arena) arena = arena_new();
    Instance instance = {.arena = arena, .ast = &model->ast, .progress = &options->progress};
    Generation *generation = NULL;
    // The fit's seed, so that random transformed data is what the draws were conditioned on.
    TRY(instance_bind(&instance, data, fit->run.seed, error));
    TRY(generation_new(&instance, true, &generation, error));
    const Generator *generator = &generation->generator;
    if (generator->outputs->len == 0)
        return FAIL(error, KC_BAD_INPUT, "the program has no generated quantities to predict");

    double *columns = device_allocate(
        fit->device, arena, generator->routine->input->size * fit_length(fit), sizeof(double));
    TRY(collect_parameters(generator->inputs, fit, columns, error));
    const kc_run *drawn = &fit->run;
    const kc_run run = {.chains = drawn->chains,
                        .superchain_size = drawn->superchain_size,
                        .warmup = drawn->warmup,
                        .draws = drawn->draws,
                        .thin = drawn->thin,
                        .seed = options->seed,
                        .seconds.compile = clock_seconds() - began};
    g_autoptr(kc_fit) predictions = fit_new(fit->device, &run);
    kc_fit_set_labels(predictions, (const char *const *)fit->labels->pdata, fit->labels->len);
    // With no parameters beside them, the verdict has only these to rest on.
    for (guint i = 0; i < generator->outputs->len; i++)
        ((kc_variable *)generator->outputs->pdata[i])->is_judged = true;
    generation_compile(generation, fit->device);
    generation_add_variables(generation, predictions);
    TRY(fit_allocate(predictions, error));
    const ModelRows source = {
        .values = columns, .row_stride = 1, .element_stride = fit_length(fit)};
    TRY(generation_run(generation, source, predictions, error));
    fit_observe_replicated(predictions, data);
    predictions->run.seconds.total = clock_seconds() - began;
    *result = g_steal_pointer(&predictions);
    return KC_OK;
}
