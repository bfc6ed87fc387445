// Stands for the model in a sampler whose gradients are computed between its launches (see
// host/nuts/feed.h). They arrive in the tile's workspace, where nuts_offer left the positions.
// sampler.h includes it.
#ifndef KILOCHAIN_KERNELS_NUTS_FED_H
#define KILOCHAIN_KERNELS_NUTS_FED_H

#include "kernels/model/model.h"
#include "kernels/nuts/feed.h"
#include "kernels/nuts/whiten.h"

DEVICE real model_gradient(const ModelContext *model, const real *position, real *gradient,
                           real *rejection) {
    FOR_TEAM (i, DIMENSION)
        gradient[SLOT(i)] = model->work[SLOT(FED_VECTOR + i)];
    *rejection = model->work[SLOT(FED_REJECTION)];
    return model->work[SLOT(FED_LP)];
}

KERNEL(nuts_offer, OfferArgs) {
    const NutsArgs *nuts = &args->nuts;
    const int first = (int)block * LANES + first_lane();
    for (int chain = first; chain < min_index(first + WIDTH, nuts->chain_count); chain++)
        if (team_rank() == 0)
            args->is_busy[chain] = is_awake(nuts->chains[chain].phase);
    if (!tile_is_awake(nuts, block))
        return;
    real *vectors = tile_view(nuts->vectors + block * nuts->tile_slots * LANES);
    real *position = tile_view(nuts->work + block * nuts->work_slots * LANES) + SLOT(FED_VECTOR);
    unwhiten_positions(&nuts->metric, vector_in(vectors, VECTOR_POSITION, 0), position,
                       position + SLOT(VECTOR_SLOTS));
}

#endif
