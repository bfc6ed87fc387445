#include "host/forecast/forecaster.h"

#include "host/base/clock.h"
#include "host/forecast/training.h"

kc_status forecaster_complete(kc_forecaster *forecaster, kc_error *error) {
    frequency_name(forecaster->frequency, forecaster->frequency_name);
    kc_forecaster_info *info = &forecaster->info;
    if (info->preset == KC_PRESET_SEASONAL_NAIVE)
        return KC_OK;
    const Architecture *architecture = &forecaster->architecture;
    const Layout layout = architecture_layout(architecture);
    info->distribution = (kc_distribution)(KC_DISTRIBUTION_STUDENT_T + architecture->family);
    info->context = architecture->encoding.context;
    info->season = architecture->encoding.season;
    info->parameters = layout.trained;
    forecaster->weights = g_try_new(float, layout.total);
    return forecaster->weights ? KC_OK : FAIL(error, KC_FAILED, "out of memory for the weights");
}

double multiply_adds(const Architecture *architecture) {
    return (double)architecture_layout(architecture).trained;
}

static kc_status train_network(kc_forecaster *forecaster, const kc_series *series,
                               const Regimen *regimen, kc_device_options where, kc_error *error) {
    // The backward pass is twice the forward one.
    const double work = 3 * multiply_adds(&forecaster->architecture) * regimen->batch_size;
    g_autoptr(Device) device = NULL;
    TRY(device_open_for_float32(where, core_seconds(work * (double)regimen->steps), &device,
                                error));
    forecaster->info.device = device_traits(device)->info;
    initialise_weights(&forecaster->architecture, regimen->seed, forecaster->weights);
    g_autoptr(Arena) arena = arena_new();
    Trainer *trainer = trainer_new(device, arena, series, forecaster, regimen);
    TRY(device_finish(device, error));
    TRY(require_memory((double)kc_series_count(series) * 4 * sizeof(Window), "training", error));
    TRY(forecaster->info.preset == KC_PRESET_TUTORIAL ? train_plainly(trainer, series, error)
                                                      : train_with_care(trainer, series, error));
    return trainer_finish(trainer, error);
}

kc_status kc_forecaster_train(const kc_series *series, const kc_train_options *options,
                              kc_forecaster **forecaster, kc_error *error) {
    REQUIRE(error, series, options, forecaster);
    const double start = clock_seconds();
    g_autoptr(kc_forecaster) trained = g_new0(kc_forecaster, 1);
    Regimen regimen = {0};
    TRY(plan_training(series, options, trained, &regimen, error));
    TRY(forecaster_complete(trained, error));
    if (trained->weights)
        TRY(train_network(trained, series, &regimen, options->device, error));
    trained->info.seconds = clock_seconds() - start;
    *forecaster = g_steal_pointer(&trained);
    return KC_OK;
}

const kc_forecaster_info *kc_forecaster_describe(const kc_forecaster *forecaster) {
    return &forecaster->info;
}

const char *kc_forecaster_frequency(const kc_forecaster *forecaster) {
    return *forecaster->frequency_name ? forecaster->frequency_name : NULL;
}

void kc_forecaster_free(kc_forecaster *forecaster) {
    if (forecaster)
        g_free(forecaster->weights);
    g_free(forecaster);
}
