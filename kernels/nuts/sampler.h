// The NUTS kernel, which is compiled at run time after a model's `model_gradient` and these:
//   DIMENSION
//   HOT_ON_CHIP     whether a tile's hot vectors fit in BLOCK_SHARED memory
//   IS_FED          in the place of the model, where gradients are computed between launches
//
// In each step the whole tile evaluates one gradient, and then each chain takes its own way, so no
// chain waits for another's tree.
#ifndef KILOCHAIN_KERNELS_NUTS_SAMPLER_H
#define KILOCHAIN_KERNELS_NUTS_SAMPLER_H

#include "kernels/model/model.h"
#include "kernels/nuts/chain.h"
#include "kernels/nuts/whiten.h"

// Whether any of the tile's chains is busy or has an order. Every thread must call it, and it
// syncs.
DEVICE bool tile_is_awake(const NutsArgs *args, int64_t tile) {
    const int64_t first = tile * LANES + first_lane();
    bool any = false;
    for (int64_t chain = first; chain < min_index(first + WIDTH, args->chain_count); chain++)
        any |= is_awake(args->chains[chain].phase);
    return block_any(any);
}

#ifdef IS_FED
#include "kernels/nuts/fed.h"
#endif

// A lane beyond the last chain stays at rest.
DEVICE void load_walker(Walker *w) {
    const NutsArgs *args = w->args;
    w->chain.phase = CHAIN_RESTING;
    w->tree.step = w->tree.start_energy = 0;
    if (!is_crew())
        return;
    if (HOT_ON_CHIP) {
        copy_vector(position_of(w), stored(w, VECTOR_POSITION));
        copy_vector(momentum_of(w), stored(w, VECTOR_MOMENTUM));
    }
    if (w->number < args->chain_count) {
        w->chain = args->chains[w->number];
        w->tree = args->trees[w->number];
        begin_round(w);
    }
}

DEVICE void store_walker(const Walker *w) {
    if (!is_crew() || w->number >= w->args->chain_count)
        return;
    if (HOT_ON_CHIP) {
        copy_vector(stored(w, VECTOR_POSITION), position_of(w));
        copy_vector(stored(w, VECTOR_MOMENTUM), momentum_of(w));
    }
    if (crew_rank() == 0) {
        w->args->chains[w->number] = w->chain;
        w->args->trees[w->number] = w->tree;
    }
}

// Finishes the leapfrog step of each of this thread's chains, and begins the next.
DEVICE void advance_chains(Walker *walkers, real lp, real rejection) {
    real energy = -lp, start_energy = splat(0);
    FOR_LANES (l) {
        if (is_busy(&walkers[l])) {
            lane_of(energy, l) += end_leapfrog(&walkers[l]);
            lane_of(start_energy, l) = walkers[l].tree.start_energy;
        }
    }
    const real weight = lane_exp(at_most(start_energy - energy, MAX_LOG_WEIGHT));
    FOR_LANES (l) {
        const Evaluation found = {
            {lane_of(lp, l), lane_of(energy, l)}, lane_of(weight, l), (int)lane_of(rejection, l)};
        if (is_busy(&walkers[l]))
            advance_chain(&walkers[l], &found);
    }
}

DEVICE void take_step(const NutsArgs *args, const ModelContext *model, Walker *walkers, real *hot) {
    real *position = vector_in(hot, VECTOR_MODEL_POSITION, 0);
    real *gradient = vector_in(hot, VECTOR_MODEL_GRADIENT, 0), rejection;
    unwhiten_positions(&args->metric, vector_in(hot, VECTOR_POSITION, 0), position, gradient);
    team_sync();
    const real lp = model_gradient(model, position, gradient, &rejection);
    team_sync();
    whiten_gradients(&args->metric, gradient, position);
    team_sync();
    advance_chains(walkers, lp, rejection);
}

// Of the whole tile. Every thread must call it, and it syncs.
DEVICE double iterations_left(const Walker *walkers) {
    double left = 0;
    FOR_LANES (l)
        if (is_busy(&walkers[l]) && crew_rank() == 0)
            left += 1 + walkers[l].args->iterations - walkers[l].chain.tally.iterations;
    return block_sum(left);
}

DEVICE bool any_busy(const Walker *walkers) {
    bool any = false;
    FOR_LANES (l)
        any |= is_busy(&walkers[l]);
    return block_any(any);
}

KERNEL(nuts_advance, NutsArgs) {
    if (!tile_is_awake(args, block)) {
        const TileReport idle = {0, 0};
        if (thread_rank() == 0)
            args->reports[block] = idle;
        return;
    }
    BLOCK_SHARED double on_chip[HOT_ON_CHIP ? HOT_VECTORS * VECTOR_SLOTS * LANES : 1];
    real *cold = tile_view(args->vectors + block * args->tile_slots * LANES);
    real *hot = HOT_ON_CHIP ? tile_view(on_chip) : cold;
    const ModelContext model = {args->data,
                                tile_view(args->work + block * args->work_slots * LANES)};
    FOR_TEAM (i, VECTOR_SLOTS)
        vector_in(hot, VECTOR_MODEL_GRADIENT, 0)[SLOT(i)] = splat(0);

    Walker walkers[WIDTH];
    FOR_LANES (l) {
        walkers[l].args = args;
        walkers[l].number = (int)block * LANES + first_lane() + l;
        walkers[l].hot = vector_in(hot, 0, l);
        walkers[l].cold = vector_in(cold, 0, l);
        load_walker(&walkers[l]);
    }
    TileReport report = {0, 0};
    for (; any_busy(walkers) && report.steps < args->max_steps; report.steps++)
        take_step(args, &model, walkers, hot);
    FOR_LANES (l)
        store_walker(&walkers[l]);
    report.iterations_left = iterations_left(walkers);
    if (thread_rank() == 0)
        args->reports[block] = report;
}

#endif
