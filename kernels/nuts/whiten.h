// The crossing between the chains' whitened vectors and the model's lanes.
//
// The whole team calls these. Each member touches only its own elements, so the caller syncs.
#ifndef KILOCHAIN_KERNELS_NUTS_WHITEN_H
#define KILOCHAIN_KERNELS_NUTS_WHITEN_H

#include "kernels/nuts/args.h"
#include "kernels/nuts/vectors.h"

// The directions are orthonormal, so their stretches commute and the whole is its own transpose.
DEVICE void stretch_lanes(const Metric *metric, real *lanes) {
    for (int k = 0; k < metric->rank; k++) {
        const double *direction = metric->directions + (int64_t)k * DIMENSION;
        real along = splat(0);
        FOR_TEAM (i, DIMENSION)
            along += direction[i] * lanes[SLOT(i)];
        along = team_sum(along) * (metric->stretches[k] - 1);
        FOR_TEAM (i, DIMENSION)
            lanes[SLOT(i)] += direction[i] * along;
    }
}

DEVICE void unwhiten_positions(const Metric *metric, const real *positions, real *lanes) {
    const double *center = metric->center, *scale = metric->scale;
    FOR_TEAM (j, PACKS)
        transpose_lanes(positions + SLOT(j), PACKS, lanes + SLOT(j * WIDTH), 1);
    stretch_lanes(metric, lanes);
    FOR_TEAM (i, DIMENSION)
        lanes[SLOT(i)] = center[i] + scale[i] * lanes[SLOT(i)];
}

// Overwrites the lanes, whose padding must be zero.
DEVICE void whiten_gradients(const Metric *metric, real *lanes, real *gradients) {
    const double *scale = metric->scale;
    FOR_TEAM (i, DIMENSION)
        lanes[SLOT(i)] *= scale[i];
    stretch_lanes(metric, lanes);
    FOR_TEAM (j, PACKS)
        transpose_lanes(lanes + SLOT(j * WIDTH), 1, gradients + SLOT(j), PACKS);
}

#endif
