// The crossing between the chains' whitened vectors and the model's lanes.
//
// The whole team calls these. Each member writes only its own elements, so the caller syncs.
#ifndef KILOCHAIN_KERNELS_NUTS_WHITEN_H
#define KILOCHAIN_KERNELS_NUTS_WHITEN_H

#include "kernels/nuts/args.h"
#include "kernels/nuts/vectors.h"

// The directions are orthonormal, so their stretches commute and the whole is its own transpose.
COLD void stretch_by_directions(const Metric *metric, real *lanes, bool is_inverse) {
    for (int first = 0; first < metric->rank; first += DIRECTIONS_AT_ONCE) {
        const double *directions[DIRECTIONS_AT_ONCE];
        double gains[DIRECTIONS_AT_ONCE];
        real along[DIRECTIONS_AT_ONCE];
        FOR_UNROLLED (k, DIRECTIONS_AT_ONCE) {
            const int64_t number = min_index(first + k, metric->rank - 1);
            const double stretch = first + k < metric->rank ? metric->stretches[number] : 1;
            directions[k] = metric->directions + number * DIMENSION;
            gains[k] = (is_inverse ? 1 / stretch : stretch) - 1;
            along[k] = splat(0);
        }
        FOR_SHARE (i, DIMENSION)
            FOR_UNROLLED (k, DIRECTIONS_AT_ONCE)
                along[k] += directions[k][i] * lanes[SLOT(i)];
        FOR_UNROLLED (k, DIRECTIONS_AT_ONCE)
            along[k] = gains[k] * team_sum(along[k]);
        FOR_SHARE (i, DIMENSION) {
            real sum = lanes[SLOT(i)];
            FOR_UNROLLED (k, DIRECTIONS_AT_ONCE)
                sum += directions[k][i] * along[k];
            lanes[SLOT(i)] = sum;
        }
    }
}

COLD void stretch_by_matrix(const double *matrix, real *lanes, real *scratch) {
    enum {
        OWN_ROWS = DIMENSION > 0 ? (DIMENSION - 1) / TEAM + 1 : 1,
        PASSES = (OWN_ROWS - 1) / DENSE_ROWS_AT_ONCE + 1,
        ROWS = (OWN_ROWS - 1) / PASSES + 1,
    };
    FOR_SHARE (i, DIMENSION)
        scratch[SLOT(i)] = lanes[SLOT(i)];
    team_sync();
    for (int first = team_rank(); first < DIMENSION; first += ROWS * TEAM) {
        real sums[ROWS];
        FOR_UNROLLED (k, ROWS)
            sums[k] = splat(0);
        FEW_AT_ONCE
        for (int j = 0; j < DIMENSION; j++) // Down columns, which are the same as rows.
            FOR_UNROLLED (k, ROWS)
                sums[k] += matrix[(int64_t)j * DIMENSION + first + k * TEAM] * scratch[SLOT(j)];
        FOR_UNROLLED (k, ROWS)
            if (first + k * TEAM < DIMENSION)
                lanes[SLOT(first + k * TEAM)] = sums[k];
    }
    team_sync();
}

DEVICE void stretch_lanes(const Metric *metric, real *lanes, real *scratch) {
    if (metric->dense)
        stretch_by_matrix(metric->dense, lanes, scratch);
    else if (metric->rank > 0)
        stretch_by_directions(metric, lanes, false);
}

DEVICE void unwhiten_lanes(const Metric *metric, real *lanes, real *scratch) {
    const double *center = metric->center, *scale = metric->scale;
    stretch_lanes(metric, lanes, scratch);
    FOR_SHARE (i, DIMENSION)
        lanes[SLOT(i)] = center[i] + scale[i] * lanes[SLOT(i)];
}

DEVICE void unwhiten_positions(const Metric *metric, const real *positions, real *lanes,
                               real *scratch) {
    FOR_SHARE (j, PACKS)
        transpose_lanes(positions + SLOT(j), PACKS, lanes + SLOT(j * WIDTH), 1);
    unwhiten_lanes(metric, lanes, scratch);
}

// Overwrites the lanes, whose padding must be zero.
DEVICE void whiten_gradients(const Metric *metric, real *lanes, real *gradients) {
    const double *scale = metric->scale;
    FOR_SHARE (i, DIMENSION)
        lanes[SLOT(i)] *= scale[i];
    stretch_lanes(metric, lanes, gradients);
    FOR_SHARE (j, PACKS)
        transpose_lanes(lanes + SLOT(j * WIDTH), 1, gradients + SLOT(j), PACKS);
}

DEVICE void convert_lanes(const ConvertArgs *args, real *lanes, real *scratch) {
    const Metric *metric = &args->metric;
    if (args->conversion == UNWHITEN_POSITIONS) {
        unwhiten_lanes(metric, lanes, scratch);
        return;
    }
    if (args->conversion == WHITEN_POSITIONS)
        FOR_SHARE (i, DIMENSION)
            lanes[SLOT(i)] = (lanes[SLOT(i)] - metric->center[i]) / metric->scale[i];
    stretch_by_directions(metric, lanes, true);
    if (args->conversion == UNWHITEN_GRADIENTS)
        FOR_SHARE (i, DIMENSION)
            lanes[SLOT(i)] /= metric->scale[i];
}

// Converts rows between rounds, a row in each lane. Sharing the sampler's arithmetic makes a draw
// the very point that the model accepted.
KERNEL(nuts_convert, ConvertArgs) {
    real *lanes = tile_view(args->scratch + block * 2 * DIMENSION * LANES);
    const int64_t end = min_index((block + 1) * args->rows_per_block, args->count);
    for (int64_t first = block * args->rows_per_block; first < end; first += LANES) {
        const int64_t own = first + first_lane();
        FOR_LANES (l)
            FOR_SHARE (i, DIMENSION)
                lane_of(lanes[SLOT(i)], l) =
                    own + l < end ? args->rows[(own + l) * DIMENSION + i] : 0;
        convert_lanes(args, lanes, lanes + SLOT(DIMENSION));
        for (int l = 0; l < WIDTH && own + l < end; l++)
            FOR_SHARE (i, DIMENSION)
                args->rows[(own + l) * DIMENSION + i] = lane_of(lanes[SLOT(i)], l);
    }
}

#endif
