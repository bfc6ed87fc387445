#include "host/forecast/training.h"

// Steps run in rounds, between which the host reports progress and may be interrupted.
enum { MOST_STEPS_A_ROUND = 50, ROUNDS_IN_ONE_ON_A_GPU = 10 };
static const double CORE_SECONDS_A_ROUND = 0.2;

static float *new_zeros(Device *device, Arena *arena, int64_t count) {
    float *zeros = DEVICE_NEW(device, arena, float, count);
    device_zero(device, zeros, count * sizeof(float));
    return zeros;
}

Trainer *trainer_new(Device *device, Arena *arena, const kc_series *series,
                     kc_forecaster *forecaster, const Regimen *regimen) {
    const float *values =
        device_clone(device, arena, series->values.items, series->values.count, sizeof(float));
    Network *network =
        network_new(device, arena, &forecaster->architecture, regimen->batch_size, values);
    const Layout *layout = &network->layout;
    float *weights = device_clone(device, arena, forecaster->weights, layout->total, sizeof(float));
    float *gradient = DEVICE_NEW(device, arena, float, layout->trained);
    int64_t *step = device_clone(device, arena, &(int64_t){0}, 1, sizeof(int64_t));
    network->dropout = (Dropout){regimen->dropout, (uint32_t)regimen->seed, step};
    Trainer *trainer = ARENA_NEW(arena, Trainer, 1);
    *trainer = (Trainer){
        .device = device,
        .arena = arena,
        .forecaster = forecaster,
        .regimen = *regimen,
        .network = network,
        .weights = weights,
        .gradient = gradient,
        .draw = {.seed = regimen->seed,
                 .step = step,
                 .windows = DEVICE_NEW(device, arena, Window, regimen->batch_size),
                 .count = regimen->batch_size},
        .adam = {.weights = weights,
                 .mean = new_zeros(device, arena, layout->trained),
                 .square = new_zeros(device, arena, layout->trained),
                 .gradient = gradient,
                 .count = layout->trained,
                 .per_block = elements_per_block(device),
                 .step = step,
                 .schedule = {.rate = regimen->rate, .cooling_from = INT64_MAX},
                 .weight_decay = regimen->weight_decay},
        .averaging = {.weights = weights,
                      .count = layout->total,
                      .per_block = elements_per_block(device),
                      .step = step},
        .draw_kernel = device_kernel(device, "kernels/forecast/windows.c", "forecast_draw_windows"),
        .adam_kernel = device_kernel(device, "kernels/forecast/layers.c", "forecast_adam"),
        .average_kernel = device_kernel(device, "kernels/forecast/layers.c", "forecast_average"),
    };
    return trainer;
}

DrawArgs trainer_source(const Trainer *trainer, const kc_series *series, ChooseOrigins *choose,
                        const void *context) {
    g_autofree Window *ranges = g_new(Window, kc_series_count(series));
    g_autofree int64_t *before = g_new0(int64_t, kc_series_count(series) + 1);
    int64_t count = 0;
    for (int64_t i = 0; i < kc_series_count(series); i++) {
        const Origins origins = choose(series->values.items, *series_at(series, i), context);
        if (origins.count > 0) {
            ranges[count] = origins.window;
            before[count + 1] = before[count] + origins.count;
            count++;
        }
    }
    DrawArgs draw = trainer->draw;
    draw.ranges = device_clone(trainer->device, trainer->arena, ranges, count, sizeof *ranges);
    draw.before = device_clone(trainer->device, trainer->arena, before, count + 1, sizeof *before);
    draw.range_count = count;
    return draw;
}

void trainer_draw(const Trainer *trainer, const DrawArgs *draw) {
    device_launch(trainer->device, trainer->draw_kernel, (Grid){1, 256}, draw);
}

void trainer_learn(Trainer *trainer) {
    network_forward(trainer->network, trainer->weights, trainer->draw.windows, true);
    network_loss(trainer->network);
    network_backward(trainer->network, trainer->weights, trainer->gradient);
    device_launch(trainer->device, trainer->adam_kernel,
                  elementwise_grid(trainer->device, trainer->adam.count), &trainer->adam);
    if (trainer->averaging.average)
        device_launch(trainer->device, trainer->average_kernel,
                      elementwise_grid(trainer->device, trainer->averaging.count),
                      &trainer->averaging);
}

static void take_step(void *context) {
    Trainer *trainer = context;
    trainer_draw(trainer, &trainer->draw);
    trainer_learn(trainer);
}

static int64_t steps_a_round(const Trainer *trainer) {
    const double work = 3 * multiply_adds(&trainer->network->architecture) * trainer->network->rows;
    const double steps = CLAMP(CORE_SECONDS_A_ROUND / core_seconds(work), 1, MOST_STEPS_A_ROUND);
    return (int64_t)steps *
           (device_traits(trainer->device)->max_team > 1 ? ROUNDS_IN_ONE_ON_A_GPU : 1);
}

kc_status trainer_run(Trainer *trainer, int64_t until, kc_error *error) {
    kc_forecaster_info *info = &trainer->forecaster->info;
    while (info->steps < until && trainer->draw.range_count > 0) {
        TRY(progress_report(&trainer->regimen.progress, "training",
                            (double)info->steps / (double)trainer->regimen.steps, error));
        // A short round comes first, so that the loss reported is of a whole one.
        const int64_t count = (until - info->steps - 1) % steps_a_round(trainer) + 1;
        device_repeat(trainer->device, count, take_step, trainer);
        TRY(network_take_loss(trainer->network, &info->loss, error));
        info->steps += count;
        loss_curve_add(&trainer->forecaster->training_loss, (double)info->steps, info->loss);
    }
    return KC_OK;
}

kc_status trainer_finish(Trainer *trainer, kc_error *error) {
    const int64_t count = trainer->network->layout.total;
    float *weights = trainer->forecaster->weights;
    TRY(device_download(trainer->device, weights, trainer->weights, count * sizeof(float), error));
    if (!all_finite(weights, count))
        return FAIL(error, KC_FAILED, "training diverged; try a lower learning rate");
    return KC_OK;
}

// As GluonTS's sampler: any origin with a whole horizon after it, even one with no history.
static Origins origins_anywhere(const float *values G_GNUC_UNUSED, Series series,
                                const void *horizon) {
    const int64_t whole = series.length - *(const int *)horizon + 1;
    return (Origins){{series.first, series.first, series.first + series.length},
                     whole > 0 ? whole : series.length};
}

kc_status train_plainly(Trainer *trainer, const kc_series *series, kc_error *error) {
    trainer->draw =
        trainer_source(trainer, series, origins_anywhere, &trainer->forecaster->info.horizon);
    return trainer_run(trainer, trainer->regimen.steps, error);
}
