// How the default network trains, with the end of each series held out at first:
//   1. Choose the anchor that forecasts best by itself.
//   2. Train at a constant rate, keeping an average of the weights. Score that on the held-out
//      values at growing intervals, keep the best, and stop once it is long past.
//   3. Calibrate: widen the best average's intervals until they cover the held-out values, and
//      measure how its errors there go together, for sample paths.
//   4. From that average, train on everything while the rate falls to zero.
#include <math.h>

#include "host/base/rounding.h"
#include "host/forecast/prediction.h"
#include "host/forecast/training.h"

enum {
    SAMPLE_WINDOWS = 4096,
    AMPLE_HELD_OUT = 20000, // Values, over all series.
    WARMUP_STEPS = 30,
    FIRST_CHECK = 20,
    PATIENCE_STEPS = 150,
    CALIBRATION_HALVINGS = 8,
};
static const double HELD_OUT_SHARE = 0.15, COOLING_SHARE = 0.25;
static const double CHECK_GROWTH = 1.4, PATIENCE = 2.5;
static const float COOLING_RATE = 0.5F; // At its start, as a share of the rate before.
// What follows the training range is less like it than its own end is. So the 80% interval is made
// to cover a little more there, and is never narrowed.
static const double HELD_OUT_COVERAGE = 0.82, MOST_SPREAD = 4;
static const double MOST_CORRELATION = 0.99;

typedef enum { PART_KEPT, PART_HELD_OUT, PART_WHOLE } Part;

typedef struct {
    Part part;
    int64_t horizon, most_held_out;
} Cut;

static Origins origins_in_part(const float *values, Series series, const void *context) {
    const Cut *cut = context;
    int64_t first = series.first, end = series.first + series.length;
    while (first < end && isnan(values[first]))
        first++;
    while (first < end && isnan(values[end - 1]))
        end--;
    const int64_t share = (int64_t)(HELD_OUT_SHARE * (double)(end - first));
    const int64_t held = MIN(CLAMP(share, cut->horizon, cut->most_held_out), (end - first) / 3);
    if (cut->part == PART_HELD_OUT)
        return (Origins){{first, end - held, end}, held - MIN(held, cut->horizon) / 2};
    end -= cut->part == PART_KEPT ? held : 0;
    return (Origins){{first, first + 1, end}, end - first - 1};
}

static DrawArgs source_of(const Trainer *trainer, const kc_series *series, Part part) {
    const int64_t horizon = trainer->forecaster->info.horizon;
    const Cut cut = {part, horizon, MAX(7 * horizon, AMPLE_HELD_OUT / kc_series_count(series))};
    return trainer_source(trainer, series, origins_in_part, &cut);
}

// Fixed windows, in whole batches.
typedef struct {
    const Window *windows;
    int64_t count;
    int64_t origins; // How many they were drawn from.
} Sample;

static kc_status draw_sample(const Trainer *trainer, DrawArgs draw, Sample *sample,
                             kc_error *error) {
    Device *device = trainer->device;
    int64_t origins = 0;
    TRY(device_download(device, &origins, draw.before + draw.range_count, sizeof origins, error));
    const int64_t rows = trainer->network->rows;
    draw.count = round_up(MIN(SAMPLE_WINDOWS, 4 * origins), rows);
    draw.windows = DEVICE_NEW(device, trainer->arena, Window, draw.count);
    draw.step = device_clone(device, trainer->arena, &(int64_t){-1}, 1, sizeof(int64_t));
    trainer_draw(trainer, &draw);
    *sample = (Sample){draw.windows, draw.count, origins};
    return KC_OK;
}

// NaN if the sample has no targets.
static kc_status sample_loss(const Trainer *trainer, float *weights, Sample sample, double *loss,
                             kc_error *error) {
    for (int64_t first = 0; first < sample.count; first += trainer->network->rows) {
        network_forward(trainer->network, weights, sample.windows + first, false);
        network_loss(trainer->network);
    }
    return network_take_loss(trainer->network, loss, error);
}

// An untrained network forecasts its anchor, so its loss ranks them.
static kc_status choose_anchor(Trainer *trainer, Sample sample, kc_error *error) {
    Encoding *tried = &trainer->network->head.batch.encoding;
    Encoding *chosen = &trainer->forecaster->architecture.encoding;
    const int season = tried->season;
    const int anchors[][2] = {{season, 1}, {season, 4}, {1, 1}, {1, MAX(season, 8)}};
    double least = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(anchors); i++) {
        tried->anchor_period = anchors[i][0];
        tried->anchor_cycles = anchors[i][1];
        double loss = NAN;
        TRY(sample_loss(trainer, trainer->weights, sample, &loss, error));
        if (i == 0 || loss < least) {
            least = loss;
            *chosen = *tried;
        }
    }
    *tried = *chosen;
    return KC_OK;
}

// Leaves the best average in the trainer's weights, and sets *best_step to its step.
static kc_status search(Trainer *trainer, Sample held_out, int64_t last_step, int64_t *best_step,
                        kc_error *error) {
    Device *device = trainer->device;
    const int64_t count = trainer->network->layout.total;
    const size_t bytes = count * sizeof(float);
    float *average = DEVICE_NEW(device, trainer->arena, float, count);
    float *best = DEVICE_NEW(device, trainer->arena, float, count);
    device_copy(device, average, trainer->weights, bytes);
    trainer->averaging.average = average;
    double least = INFINITY;
    for (int64_t step = 0;;) {
        double loss = NAN;
        TRY(trainer_run(trainer, step, error));
        TRY(sample_loss(trainer, average, held_out, &loss, error));
        loss_curve_add(&trainer->forecaster->held_out_loss, (double)step, loss);
        if (step == 0 || loss < least) {
            least = loss;
            *best_step = step;
            device_copy(device, best, average, bytes);
        }
        if (step == last_step || (double)step > PATIENCE * (double)*best_step + PATIENCE_STEPS)
            break;
        step = MIN(MAX((int64_t)(CHECK_GROWTH * (double)step), FIRST_CHECK), last_step);
    }
    trainer->averaging.average = NULL;
    device_copy(device, trainer->weights, best, bytes);
    return KC_OK;
}

static kc_status mean_over(const Trainer *trainer, Sample sample, const char *kernel,
                           const PredictArgs *args, double *mean, kc_error *error) {
    Device *device = trainer->device;
    device_launch(device, device_kernel(device, PREDICT_KERNELS, kernel), window_grid(sample.count),
                  args);
    return mean_of_totals(device, args->totals, sample.count, mean, error);
}

// Bisects on the logarithm of the spread. A pull towards one, which is stronger the fewer values
// are held out, keeps chance from deciding. The result is widened by sqrt(1 + 1 / n), as is any
// interval fitted to n cases, which here are the held-out horizons that do not overlap.
static kc_status fit_spread(const Trainer *trainer, Sample held_out, PredictArgs args,
                            kc_error *error) {
    const double pull = 0.02 + sqrt(args.horizon) / (double)(held_out.origins + 1);
    double low = 0, high = log(MOST_SPREAD);
    for (int i = 0; i < CALIBRATION_HALVINGS; i++) {
        const double middle = (low + high) / 2;
        double coverage = NAN;
        args.spread = (float)exp(middle);
        TRY(mean_over(trainer, held_out, "forecast_count_covered", &args, &coverage, error));
        if (isnan(coverage))
            break;
        *(coverage + pull * middle < HELD_OUT_COVERAGE ? &low : &high) = middle;
    }
    const double cases = 1 + (double)held_out.origins / args.horizon;
    trainer->forecaster->info.spread = (float)(exp(low) * sqrt(1 + 1 / cases));
    return KC_OK;
}

// Matches the errors' correlation one step apart, and half a horizon apart. It is found from their
// signs by Sheppard's formula, which outliers do not upset.
static kc_status fit_dependence(const Trainer *trainer, Sample held_out, PredictArgs args,
                                kc_error *error) {
    const int lags[2] = {1, args.horizon / 2 + 1};
    double correlations[2];
    for (int i = 0; i < 2; i++) {
        double agreement = NAN;
        args.lag = lags[i];
        TRY(mean_over(trainer, held_out, "forecast_compare_sides", &args, &agreement, error));
        correlations[i] = agreement > 0 ? MIN(sin(G_PI_2 * agreement), MOST_CORRELATION) : 0;
    }
    const double shared = MIN(correlations[0], correlations[1]);
    trainer->forecaster->dependence =
        (Dependence){shared, (correlations[0] - shared) / (1 - shared)};
    return KC_OK;
}

static kc_status calibrate(const Trainer *trainer, Sample held_out, kc_error *error) {
    static const double LEVELS[] = {0.1, 0.9};
    Device *device = trainer->device;
    Network *network = trainer->network;
    const int horizon = trainer->forecaster->info.horizon;
    const PredictArgs args = {
        .family = network->head.family,
        .horizon = horizon,
        .values = network->head.batch.values,
        .windows = held_out.windows,
        .distributions =
            DEVICE_NEW(device, trainer->arena, Distribution, (held_out.count * horizon)),
        .tables = tabulate_levels(device, trainer->arena, LEVELS, 2),
        .totals = DEVICE_NEW(device, trainer->arena, Total, held_out.count),
    };
    network->head.is_non_negative = trainer->forecaster->is_non_negative;
    network_predict(network, trainer->weights, args.windows, held_out.count, args.distributions);
    TRY(fit_spread(trainer, held_out, args, error));
    return fit_dependence(trainer, held_out, args, error);
}

kc_status train_with_care(Trainer *trainer, const kc_series *series, kc_error *error) {
    Sample held_out, anywhere;
    TRY(draw_sample(trainer, source_of(trainer, series, PART_HELD_OUT), &held_out, error));
    TRY(draw_sample(trainer, source_of(trainer, series, PART_WHOLE), &anywhere, error));
    TRY(choose_anchor(trainer, anywhere, error));

    const int64_t steps = trainer->regimen.steps;
    const int64_t searching = (int64_t)((1 - COOLING_SHARE) * (double)steps);
    int64_t best_step = 0;
    trainer->draw.shorten_below = trainer->forecaster->info.context;
    trainer->draw = source_of(trainer, series, PART_KEPT);
    trainer->adam.schedule.warmup = WARMUP_STEPS;
    TRY(search(trainer, held_out, searching, &best_step, error));
    TRY(calibrate(trainer, held_out, error));

    // Cooling is as much shorter than planned as the search's best run was.
    const int64_t taken = trainer->forecaster->info.steps;
    const int64_t cooling = (steps - searching) * (best_step + 1) / (searching + 1);
    trainer->draw = source_of(trainer, series, PART_WHOLE);
    trainer->adam.schedule.cooling_from = taken;
    trainer->adam.schedule.last = taken + cooling;
    trainer->adam.schedule.rate *= COOLING_RATE;
    return trainer_run(trainer, taken + cooling, error);
}
