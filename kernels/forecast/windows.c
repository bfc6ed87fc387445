// Drawing windows, and the plain encoding of GluonTS's feed-forward tutorial.
#include "kernels/forecast/float_math.h"
#include "kernels/forecast/window.h"
#include "kernels/random/philox.h"

#define SHORTENED_SHARE 0.05
#define LEAST_PLAIN_SCALE 1e-5F

// The last range with no more than `number` origins before it.
DEVICE int64_t find_range(const DrawArgs *args, int64_t number) {
    int64_t low = 0;
    for (int64_t width = args->range_count; width > 1; width -= width / 2)
        low += args->before[low + width / 2] <= number ? width / 2 : 0;
    return low;
}

KERNEL(forecast_draw_windows, DrawArgs) {
    const int64_t step = *args->step;
    FOR_BLOCK (i, args->count) {
        Random random = random_stream(args->seed, RANDOM_DATA, (uint32_t)i, (uint32_t)step);
        const int64_t number = (int64_t)(random_uniform(&random) * args->before[args->range_count]);
        const int64_t range = find_range(args, number);
        Window window = args->ranges[range];
        window.origin += number - args->before[range];
        // Short histories must be met in training, even where every series is long.
        const double share = random_uniform(&random) / SHORTENED_SHARE;
        if (args->shorten_below > 0 && share < 1) {
            const int64_t kept = 1 + (int64_t)(share * share * args->shorten_below);
            window.first = max_index(window.first, window.origin - kept);
        }
        args->windows[i] = window;
    }
    block_sync();
    if (thread_rank() == 0)
        *args->step = step + 1;
}

// One block a window. Missing values and padding count as zeros, in the scale too.
KERNEL(forecast_encode_plain, Batch) {
    const int context = args->encoding.context, horizon = args->encoding.horizon;
    const Window window = args->windows[block];
    float *inputs = args->inputs + block * args->input_stride;
    copy_history(args->values, window, context, inputs);

    float sum = 0;
    VECTORISE(reduction(+ : sum))
    FOR_BLOCK (i, context) {
        inputs[i] = isnan(inputs[i]) ? 0 : inputs[i];
        sum += fabsf(inputs[i]);
    }
    const float scale = float_max((float)block_sum(sum) / context, LEAST_PLAIN_SCALE);
    VECTORISE()
    FOR_BLOCK (i, context)
        inputs[i] /= scale;
    FOR_BLOCK (h, horizon) {
        args->anchors[block * horizon + h] = 0;
        args->units[block * horizon + h] = scale;
        args->targets[block * horizon + h] = window_target(args->values, window, h);
    }
    if (thread_rank() == 0)
        args->may_be_negative[block] = true; // The recipe never cuts its forecasts off at zero.
}
