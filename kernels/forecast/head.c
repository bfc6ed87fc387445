#include "kernels/forecast/head.h"
#include "kernels/forecast/float_math.h"
#include "kernels/math/gamma.h"

#define LOG_ROOT_TWO_PI_FLOAT 0.918938533F
#define LEAST_PLAIN_SCALE 1.1920929e-7F // GluonTS's floor.
#define ANCHORED_SCALE_OFFSET 0.01F
#define LEAST_COUNT_MEAN 1e-6F
#define LEAST_UNIT 1e-35F

// With an anchor, these multiply a location's own output and the weights of the curves, and so set
// how fast each is learnt.
#define FREE_GAIN 0.15F
#define CURVE_GAIN 0.25F

// A target far from its context must not overflow, nor wreck Adam's moments.
#define TARGET_LIMIT 1e8F
#define GRADIENT_LIMIT 1e3F

// One window's part of each array, all [horizon].
typedef struct {
    const float *targets, *anchors, *units;
    float *locations, *scales, *freedoms;
    float *of_locations, *of_scales, *of_freedoms; // Gradients.
    bool is_anchored;
    int horizon;
} Row;

DEVICE int curve_weights_at(const HeadArgs *args) { return args->stride - CURVES; }

// Also adds the weighted curves to the locations.
DEVICE Row open_row(const HeadArgs *args, int64_t window) {
    const Batch *batch = &args->batch;
    const int horizon = batch->encoding.horizon;
    float *outputs = args->outputs + window * args->stride;
    float *gradients = args->gradients + window * args->stride;
    if (batch->encoding.is_anchored) {
        VECTORISE()
        FOR_BLOCK (h, horizon)
            outputs[h] *= FREE_GAIN;
    }
    for (int k = 0; k < CURVES && batch->encoding.is_anchored; k++) {
        const float weight = CURVE_GAIN * outputs[curve_weights_at(args) + k];
        const float *curve = batch->curves + (window * CURVES + k) * horizon;
        VECTORISE()
        FOR_BLOCK (h, horizon)
            outputs[h] += weight * curve[h];
    }
    const Row row = {batch->targets + window * horizon,
                     batch->anchors + window * horizon,
                     batch->units + window * horizon,
                     outputs,
                     outputs + horizon,
                     outputs + 2 * horizon,
                     gradients,
                     gradients + horizon,
                     gradients + 2 * horizon,
                     batch->encoding.is_anchored,
                     horizon};
    return row;
}

DEVICE FloatDual scale_at(const Row *row, int64_t h) {
    const FloatDual soft = softplus(row->scales[h]);
    const float offset = row->is_anchored ? ANCHORED_SCALE_OFFSET : 0;
    const FloatDual scale = {float_max(soft.value + offset, LEAST_PLAIN_SCALE),
                             soft.value < LEAST_PLAIN_SCALE ? 0 : soft.slope};
    return scale;
}

// The mean of a count, and its derivative in the raw location.
DEVICE FloatDual count_mean_at(const Row *row, int64_t h) {
    const float unit = row->units[h];
    const FloatDual soft = softplus(row->anchors[h] / unit + row->locations[h]);
    const FloatDual mean = {unit * soft.value + LEAST_COUNT_MEAN, unit * soft.slope};
    return mean;
}

// A target in the network's units. A missing one is finite too, so that loops need no branch.
typedef struct {
    float value, unit;
    float is_observed; // One or zero.
} Target;

DEVICE Target target_at(const Row *row, int64_t h) {
    const float departure = row->targets[h] - row->anchors[h], unit = row->units[h] + LEAST_UNIT;
    const Target target = {float_clip((isnan(departure) ? 0 : departure) / unit, TARGET_LIMIT),
                           unit, isnan(departure) ? 0.0F : 1.0F};
    return target;
}

DEVICE float limited(float gradient) { return float_clip(gradient, GRADIENT_LIMIT); }

// Each of these writes the gradients and returns this thread's part of the loss.

DEVICE float student_t_loss(const Row *row, float weight) {
    float sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_BLOCK (h, row->horizon) {
        const Target target = target_at(row, h);
        const FloatDual scale = scale_at(row, h), excess = softplus(row->freedoms[h]);
        const float freedom = 2 + excess.value, precision = 1 / scale.value;
        const float z = (target.value - row->locations[h]) * precision, ratio = z * z / freedom;
        const FloatDual normaliser = half_step_log_gamma(0.5F * freedom);
        const float tail = float_log1p(ratio), pull = (freedom + 1) / (freedom + z * z);
        sum += target.is_observed *
               (LOG_ROOT_TWO_PI_FLOAT - normaliser.value + 0.5F * (freedom + 1) * tail +
                float_log(scale.value * target.unit));
        const float kept = weight * target.is_observed;
        row->of_locations[h] = kept * limited(-pull * z * precision);
        row->of_scales[h] = kept * limited((1 - pull * z * z) * precision * scale.slope);
        row->of_freedoms[h] = kept * 0.5F * (tail - pull * ratio - normaliser.slope) * excess.slope;
    }
    return sum;
}

DEVICE float normal_loss(const Row *row, float weight) {
    float sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_BLOCK (h, row->horizon) {
        const Target target = target_at(row, h);
        const FloatDual scale = scale_at(row, h);
        const float z = (target.value - row->locations[h]) / scale.value;
        sum += target.is_observed *
               (LOG_ROOT_TWO_PI_FLOAT + 0.5F * z * z + float_log(scale.value * target.unit));
        const float kept = weight * target.is_observed;
        row->of_locations[h] = kept * limited(-z / scale.value);
        row->of_scales[h] = kept * limited((1 - z * z) * (scale.slope / scale.value));
    }
    return sum;
}

// With an anchor, a raw dispersion of zero stands for about the variation seen in the context.
DEVICE FloatDual dispersion_at(const Row *row, int64_t h) {
    const FloatDual soft = softplus(row->scales[h]);
    const float unit =
        row->is_anchored ? SQUARE((1 + row->units[h]) / (1 + fabsf(row->anchors[h]))) : 1;
    const FloatDual dispersion = {(soft.value + 1e-4F) * unit, soft.slope * unit};
    return dispersion;
}

// In float64 lanes, since the gamma functions of large counts cancel.
DEVICE float negative_binomial_loss(const Row *row, float weight) {
    float sum = 0;
    FOR_BLOCK (group, (row->horizon + WIDTH - 1) / WIDTH) {
        const int64_t first = group * WIDTH, lanes = min_index(WIDTH, row->horizon - first);
        real y = splat(0), mean = splat(1), size = splat(1);
        float mean_slope[WIDTH], size_slope[WIDTH];
        for (int l = 0; l < lanes; l++) {
            const FloatDual centre = count_mean_at(row, first + l),
                            spread = dispersion_at(row, first + l);
            lane_of(y, l) = float_max(row->targets[first + l], 0);
            lane_of(mean, l) = centre.value;
            lane_of(size, l) = 1.0 / spread.value;
            mean_slope[l] = centre.slope;
            size_slope[l] = -spread.slope / spread.value / spread.value;
        }
        const real odds = lane_log1p(mean / size);
        const real loss = lane_lgamma(size) + lane_lgamma(y + 1) - lane_lgamma(y + size) +
                          size * odds + y * lane_log1p(size / mean);
        const real excess = (y - mean) / (size + mean);
        const real of_mean = -excess * size / mean;
        const real of_size = lane_digamma(size) - lane_digamma(y + size) + odds + excess;
        for (int l = 0; l < lanes; l++) {
            const int64_t h = first + l;
            const float is_observed = isnan(row->targets[h]) ? 0 : 1, kept = weight * is_observed;
            sum += is_observed * (float)lane_of(loss, l);
            row->of_locations[h] = kept * limited((float)(lane_of(of_mean, l) * mean_slope[l]));
            row->of_scales[h] = kept * limited((float)(lane_of(of_size, l) * size_slope[l]));
        }
    }
    return sum;
}

DEVICE void curve_weight_gradients(const HeadArgs *args, const Row *row, int64_t window) {
    FOR_BLOCK (k, CURVES) {
        const float *curve = args->batch.curves + (window * CURVES + k) * row->horizon;
        float sum = 0;
        VECTORISE(reduction(+ : sum))
        for (int h = 0; h < row->horizon; h++)
            sum += row->of_locations[h] * curve[h];
        row->of_locations[curve_weights_at(args) + k] = CURVE_GAIN * sum;
    }
    block_sync();
    FOR_BLOCK (h, row->horizon)
        row->of_locations[h] *= FREE_GAIN;
}

KERNEL(forecast_loss, HeadArgs) {
    const Row row = open_row(args, block);
    block_sync();
    const float part = args->family == FAMILY_STUDENT_T ? student_t_loss(&row, args->weight)
                       : args->family == FAMILY_NORMAL  ? normal_loss(&row, args->weight)
                                                       : negative_binomial_loss(&row, args->weight);
    int observed = 0;
    FOR_BLOCK (h, row.horizon)
        observed += !isnan(row.targets[h]);
    const double loss = block_sum(part), count = block_sum(observed);
    if (thread_rank() == 0) {
        args->totals[block].sum += loss;
        args->totals[block].count += count;
    }
    if (args->batch.encoding.is_anchored)
        curve_weight_gradients(args, &row, block);
}

KERNEL(forecast_distributions, HeadArgs) {
    const Row row = open_row(args, block);
    const bool has_floor = args->is_non_negative && !args->batch.may_be_negative[block];
    FOR_BLOCK (h, row.horizon) {
        Distribution forecast = {0, 0, 0, has_floor ? 0 : -(float)INFINITY};
        if (args->family == FAMILY_NEGATIVE_BINOMIAL) {
            forecast.location = count_mean_at(&row, h).value;
            forecast.scale = args->spread * dispersion_at(&row, h).value;
        } else {
            forecast.location = row.anchors[h] + row.units[h] * row.locations[h];
            forecast.scale = args->spread * row.units[h] * scale_at(&row, h).value;
        }
        if (args->family == FAMILY_STUDENT_T)
            forecast.inverse_freedom = 1 / (2 + softplus(row.freedoms[h]).value);
        args->distributions[block * row.horizon + h] = forecast;
    }
}
