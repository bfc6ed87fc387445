#include "kernels/forecast/layers.h"
#include "kernels/forecast/float_math.h"

#define NORMALISE_EPSILON 1e-5F
#define NORMALISE_MOMENTUM 0.1F

#define ADAM_BETA1 0.9F
#define ADAM_BETA2 0.999F
#define ADAM_EPSILON 1e-8F
// The moments of a dead unit decay into denormals, which are slow, unless they stop short of them.
#define NEGLIGIBLE 1e-18F

#define AVERAGE_ORDER 9.0F

// How many of `count` items block `block` has, when each takes `size`.
DEVICE int64_t share_of(int64_t block, int64_t size, int64_t count) {
    return min_index(size, count - block * size);
}

// Chris Wellons's lowbias32. Philox for every activation would cost as much as the layer.
DEVICE uint32_t scramble(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x7feb352dU;
    x = (x ^ (x >> 15)) * 0x846ca68bU;
    return x ^ (x >> 16);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare.
#define FOR_ROWS(row)                                                                              \
    for (int64_t row = block * args->rows_per_block;                                               \
         row < min_index((block + 1) * args->rows_per_block, args->rows); row++)
// NOLINTEND(bugprone-macro-parentheses)

KERNEL(forecast_rectify, RectifyArgs) {
    const Dropout dropout = args->dropout;
    const uint32_t step = dropout.share > 0 ? (uint32_t)*dropout.step : 0;
    const uint32_t key = scramble(dropout.seed + scramble(step));
    const uint32_t threshold = (uint32_t)(dropout.share * 0x1p32F);
    const float gain = 1 / (1 - dropout.share);
    FOR_ROWS (row) {
        float *activations = args->activations + row * (args->width + 1);
        const uint32_t first = key + (uint32_t)(row * args->width);
        VECTORISE()
        FOR_BLOCK (c, args->width) {
            const float kept = scramble(first + (uint32_t)c) < threshold ? 0 : gain;
            activations[c] = kept * float_max(0, activations[c]);
        }
    }
}

KERNEL(forecast_rectify_backward, RectifyArgs) {
    const float gain = 1 / (1 - args->dropout.share);
    FOR_ROWS (row) {
        const float *activations = args->activations + row * (args->width + 1);
        float *gradients = args->gradients + row * (args->width + 1);
        VECTORISE()
        FOR_BLOCK (c, args->width)
            gradients[c] *= activations[c] > 0 ? gain : 0;
    }
}

// Visits this block's columns in every row. A column always falls to the same thread.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names to declare.
#define FOR_COLUMNS(c) FOR_BLOCK (c, share_of(block, COLUMNS_PER_BLOCK, args->width))
#define FOR_CELLS(row, c)                                                                          \
    for (int64_t row = first; row < (int64_t)args->rows * args->stride; row += args->stride)       \
        VECTORISE()                                                                                \
    FOR_COLUMNS (c)
// NOLINTEND(bugprone-macro-parentheses)

KERNEL(forecast_normalise, NormaliseArgs) {
    const int64_t first = block * COLUMNS_PER_BLOCK;
    const float *inputs = args->inputs, rows = (float)args->rows;
    float *running_mean = args->running + first, *running_variance = running_mean + args->width;
    float *mean = args->moments + first, *precision = mean + args->width;
    BLOCK_SHARED float variance[COLUMNS_PER_BLOCK];
    FOR_COLUMNS (c) {
        mean[c] = args->is_training ? 0 : running_mean[c];
        variance[c] = args->is_training ? 0 : running_variance[c];
    }
    if (args->is_training) {
        FOR_CELLS (row, c)
            mean[c] += inputs[row + c] / rows;
        FOR_CELLS (row, c)
            variance[c] += SQUARE(inputs[row + c] - mean[c]) / rows;
        FOR_COLUMNS (c) {
            const float unbiased = variance[c] * rows / (rows - 1);
            running_mean[c] += NORMALISE_MOMENTUM * (mean[c] + NEGLIGIBLE - running_mean[c]);
            running_variance[c] +=
                NORMALISE_MOMENTUM * (unbiased + NEGLIGIBLE - running_variance[c]);
        }
    }
    FOR_COLUMNS (c)
        precision[c] = 1 / sqrtf(variance[c] + NORMALISE_EPSILON);
    const float *gain = args->affine + first, *bias = gain + args->width;
    float *outputs = args->outputs;
    FOR_CELLS (row, c)
        outputs[row + c] = (inputs[row + c] - mean[c]) * precision[c] * gain[c] + bias[c];
}

KERNEL(forecast_normalise_backward, NormaliseArgs) {
    const int64_t first = block * COLUMNS_PER_BLOCK;
    const float *inputs = args->inputs, *gain = args->affine + first, rows = (float)args->rows;
    const float *mean = args->moments + first, *precision = mean + args->width;
    float *gradients = args->gradients;
    float *of_gain = args->affine_gradient + first, *of_bias = of_gain + args->width;
    FOR_COLUMNS (c)
        of_gain[c] = of_bias[c] = 0;
    FOR_CELLS (row, c) {
        of_gain[c] += gradients[row + c] * (inputs[row + c] - mean[c]) * precision[c];
        of_bias[c] += gradients[row + c];
    }
    FOR_CELLS (row, c) {
        const float standard = (inputs[row + c] - mean[c]) * precision[c];
        const float shared = (of_bias[c] + standard * of_gain[c]) / rows;
        gradients[row + c] = gain[c] * precision[c] * (gradients[row + c] - shared);
    }
}

DEVICE float scheduled_rate(Schedule schedule, int64_t step) {
    if (step < schedule.warmup)
        return schedule.rate * (float)step / (float)schedule.warmup;
    if (step > schedule.cooling_from)
        return schedule.rate * (float)(schedule.last + 1 - step) /
               (float)(schedule.last + 1 - schedule.cooling_from);
    return schedule.rate;
}

KERNEL(forecast_adam, AdamArgs) {
    const float step = (float)*args->step, rate = scheduled_rate(args->schedule, *args->step);
    // The corrections for the moments' start at zero, moved out of the loop.
    const float root = sqrtf(-expm1f(step * logf(ADAM_BETA2)));
    const float stride = rate * root / -expm1f(step * logf(ADAM_BETA1));
    const float epsilon = ADAM_EPSILON * root, kept = 1 - rate * args->weight_decay;

    const int64_t first = block * args->per_block;
    float *weights = args->weights + first, *mean = args->mean + first;
    float *square = args->square + first;
    const float *gradient = args->gradient + first;
    VECTORISE()
    FOR_BLOCK (i, share_of(block, args->per_block, args->count)) {
        const float g = fabsf(gradient[i]) + 1e4F * NEGLIGIBLE;
        const float m = ADAM_BETA1 * mean[i] + (1 - ADAM_BETA1) * gradient[i];
        const float v = square[i] + (1 - ADAM_BETA2) * (g * g - square[i]);
        mean[i] = fabsf(m) < NEGLIGIBLE ? 0 : m;
        square[i] = v;
        weights[i] = kept * weights[i] - stride * m / (sqrtf(v) + epsilon);
    }
}

KERNEL(forecast_average, AverageArgs) {
    const float rate = AVERAGE_ORDER / ((float)*args->step + AVERAGE_ORDER - 1);
    const float *weights = args->weights + block * args->per_block;
    float *average = args->average + block * args->per_block;
    VECTORISE()
    FOR_BLOCK (i, share_of(block, args->per_block, args->count))
        average[i] += rate * (weights[i] - average[i]);
}
