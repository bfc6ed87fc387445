#include "host/nuts/rounds.h"

#include <math.h>
#include <string.h>

#include "host/base/memory.h"

enum {
    AUTOMATIC_LIMIT = 1500,
    POOL_VALUES = 1 << 22,
    LEAST_POOL = 128,
    MOST_POOL = 2048,
    FIRST_DEPTH = 4, // Long trajectories are wasted while the metric is a guess.
};

// The part of the sampling's arithmetic that one estimate of the metric may add. It is small
// because the host has one core and no lanes.
static const double FITTING_BUDGET = 0.004;
static const double USUAL_MEMORY = 5; // Iterations.

kc_status warmup_open(Warmup *warmup, Sampler *sampler, kc_run *run, kc_error *error) {
    Arena *arena = sampler->arena;
    const int dimension = sampler->density->dimension;
    const int capacity = CLAMP(POOL_VALUES / MAX(dimension, 1), LEAST_POOL, MOST_POOL);
    const size_t values = (size_t)capacity * dimension;
    // The pool and its record, with as much again as the pool for fitting a metric to it.
    TRY(require_memory(6.0 * (double)values * sizeof(double), "warm-up", error));
    *warmup = (Warmup){
        .sampler = sampler,
        .run = run,
        .dimension = dimension,
        .limit = run->warmup == KC_AUTOMATIC ? AUTOMATIC_LIMIT : run->warmup,
        .crowd.metric = metric_new(arena, dimension),
        .strays.metric = metric_new(arena, dimension),
        .standings = ARENA_NEW(arena, Standing, run->chains),
        .record.positions = DEVICE_NEW(sampler->device, arena, double, values),
        .record.gradients = DEVICE_NEW(sampler->device, arena, double, values),
        .record.thin = 1,
        .pool.positions = matrix_new(arena, capacity, dimension),
        .pool.gradients = matrix_new(arena, capacity, dimension),
        .capacity = capacity,
        .scratch = ARENA_NEW(arena, double, run->chains),
    };
    return KC_OK;
}

kc_status run_round(Warmup *warmup, const Metric *metric, int iterations, int max_depth,
                    kc_error *error) {
    // An automatic warm-up's end is unknown, but seldom beyond a few hundred iterations.
    const double done = is_automatic(warmup) ? warmup->done / (warmup->done + 100.0)
                                             : warmup->done / (warmup->limit + 1.0);
    const Round round = {metric, iterations, max_depth, warmup->record, "warm-up", done, done};
    return sampler_run(warmup->sampler, &round, error);
}

// Orders the chains that take part, of which an even spread fills the pool, and downloads that.
static kc_status run_pooled(Warmup *warmup, const Learner *learner, ChainPhase order,
                            int iterations, kc_error *error) {
    Sampler *sampler = warmup->sampler;
    Record *record = &warmup->record;
    int count = 0, seen = 0;
    for (int c = 0; c < sampler->chain_count; c++)
        count += warmup->standings[c].takes_part;
    const int stride = iterations_for(count, warmup->capacity / 16, 1);
    record->rows = iterations_for(count, stride, 1);
    record->thin = iterations_for(iterations, warmup->capacity / record->rows, 1);
    record->draws = MAX(iterations / record->thin, 1);
    for (int c = 0; c < sampler->chain_count; c++) {
        sampler->chains[c].row = -1;
        if (!warmup->standings[c].takes_part)
            continue;
        order_chain(&sampler->chains[c], order, iterations > 0,
                    seen % stride == 0 ? seen / stride : -1);
        seen++;
    }
    const int depth = MIN(FIRST_DEPTH + learner->rounds / 2, warmup->run->max_depth);
    TRY(run_round(warmup, &learner->metric, iterations, depth, error));

    Pool *pool = &warmup->pool;
    pool->draws = record->draws;
    pool->thin = record->thin;
    pool->positions.rows = pool->gradients.rows = record->rows * record->draws;
    const size_t bytes = sizeof(double) * pool->positions.rows * warmup->dimension;
    TRY(device_download(sampler->device, pool->positions.values, record->positions, bytes, error));
    return device_download(sampler->device, pool->gradients.values, record->gradients, bytes,
                           error);
}

kc_status start_chains(Warmup *warmup, Learner *learner, kc_error *error) {
    learner->rounds = 0;
    metric_reset(&learner->metric, warmup->dimension);
    for (int c = 0; c < warmup->run->chains; c++)
        if (warmup->standings[c].takes_part)
            warmup->sampler->chains[c].step_size = 1;
    TRY(run_pooled(warmup, learner, CHAIN_TO_START, 0, error));
    metric_fit_scales(&learner->metric, &warmup->pool);
    return KC_OK;
}

// A chain is behind if both its density and its mass are. Density alone would condemn a wide mode
// beside a narrow one, or the mouth of a funnel; and mass is only a rough estimate.
static void mark_behind(Warmup *warmup) {
    const Standing *best = warmup->standings;
    for (int c = 0; c < warmup->run->chains; c++)
        if (warmup->standings[c].log_mass > best->log_mass)
            best = &warmup->standings[c];
    const double margin = typical_margin(warmup);
    for (int c = 0; c < warmup->run->chains; c++) {
        Standing *standing = &warmup->standings[c];
        standing->is_behind =
            standing->lp < best->lp - margin && standing->log_mass < best->log_mass - margin;
    }
}

kc_status explore(Warmup *warmup, Learner *learner, int iterations, kc_error *error) {
    TRY(run_pooled(warmup, learner, CHAIN_TO_CONTINUE, iterations, error));
    learner->rounds++;
    const double log_determinant = metric_log_determinant(&learner->metric, warmup->dimension);
    double leaves = 0, trees = 0;
    for (int c = 0; c < warmup->run->chains; c++) {
        Standing *standing = &warmup->standings[c];
        const Chain *chain = &warmup->sampler->chains[c];
        if (!standing->takes_part)
            continue;
        standing->lp = chain->tally.mean_lp;
        standing->log_mass = standing->lp + chain->tally.log_volume + log_determinant;
        leaves += (double)chain->tally.gradients;
        trees += iterations;
    }
    warmup->tree_leaves = leaves / trees;
    mark_behind(warmup);
    return KC_OK;
}

// Leaves the pool as it is if no chain in it takes part.
static void drop_from_pool(Warmup *warmup) {
    Pool *pool = &warmup->pool;
    const size_t bytes = sizeof(double) * pool->draws * warmup->dimension;
    int kept = 0;
    for (int c = 0; c < warmup->run->chains; c++) {
        const int first = warmup->sampler->chains[c].row * pool->draws;
        if (first < 0 || !warmup->standings[c].takes_part)
            continue;
        memmove(matrix_row(pool->positions, kept), matrix_row(pool->positions, first), bytes);
        memmove(matrix_row(pool->gradients, kept), matrix_row(pool->gradients, first), bytes);
        kept += pool->draws;
    }
    if (kept > 0)
        pool->positions.rows = pool->gradients.rows = kept;
}

// As many directions as the pool can support and the run can afford. The longer the trees and the
// slower the mixing, the more there is to save.
static int count_candidates(const Warmup *warmup, const Learner *learner) {
    const kc_run *run = warmup->run;
    const double sampling = (double)run->chains * run->draws * run->thin * warmup->tree_leaves *
                            leapfrog_operations(warmup->sampler->density) *
                            fmax(learner->mixing.memory / USUAL_MEMORY, 1);
    // A device with more lanes to fill finishes that much sooner.
    const double speed = MAX(1, device_traits(warmup->sampler->device)->busy_chains / 32);
    int count = MIN(metric_max_rank(warmup->dimension), warmup->pool.positions.rows / 3);
    while (count > learner->candidates &&
           metric_fitting_operations(&warmup->pool, count) > FITTING_BUDGET * sampling / speed)
        count = count * 3 / 4;
    return count;
}

void learn_metric(Warmup *warmup, Learner *learner) {
    drop_from_pool(warmup);
    metric_fit_scales(&learner->metric, &warmup->pool);
    learner->mixing = pool_mixing(&warmup->pool);
    const int candidates = count_candidates(warmup, learner);
    if (candidates >= 2)
        metric_fit_directions(&learner->metric, &warmup->pool, candidates,
                              leapfrog_operations(warmup->sampler->density));
    learner->candidates = learner->metric.rank > 0 ? MAX(candidates, learner->candidates) : 0;
}
