// Converts rows between whitened coordinates and the model's, outside the sampler's loop.
#include "kernels/nuts/args.h"
#include "kernels/portable.h"

// Each thread touches only its own elements, here and below, so none waits for another's writes.
DEVICE void stretch_row(const ConvertArgs *args, double *row, bool is_inverse) {
    for (int k = 0; k < args->metric.rank; k++) {
        const double *direction = args->metric.directions + (int64_t)k * args->dimension;
        const double stretch = args->metric.stretches[k];
        double along = 0;
        VECTORISE(reduction(+ : along))
        FOR_BLOCK (i, args->dimension)
            along += direction[i] * row[i];
        along = block_sum(along) * ((is_inverse ? 1 / stretch : stretch) - 1);
        FOR_BLOCK (i, args->dimension)
            row[i] += along * direction[i];
    }
}

DEVICE void convert_row(const ConvertArgs *args, double *RESTRICT row) {
    const double *center = args->metric.center, *scale = args->metric.scale;
    if (args->conversion == WHITEN_POSITIONS)
        FOR_BLOCK (i, args->dimension)
            row[i] = (row[i] - center[i]) / scale[i];
    stretch_row(args, row, args->conversion != UNWHITEN_POSITIONS);
    if (args->conversion == UNWHITEN_POSITIONS)
        FOR_BLOCK (i, args->dimension)
            row[i] = center[i] + scale[i] * row[i];
    if (args->conversion == UNWHITEN_GRADIENTS)
        FOR_BLOCK (i, args->dimension)
            row[i] /= scale[i];
}

KERNEL(nuts_convert, ConvertArgs) {
    const int64_t end = min_index((block + 1) * NUTS_ROWS_PER_BLOCK, args->count);
    for (int64_t row = block * NUTS_ROWS_PER_BLOCK; row < end; row++)
        convert_row(args, args->rows + row * args->dimension);
}
