// A thread's chains in a Gibbs sampler: their random numbers and their place in the fit.
#ifndef KILOCHAIN_KERNELS_GIBBS_CHAINS_H
#define KILOCHAIN_KERNELS_GIBBS_CHAINS_H

#include "kernels/gibbs/schedule.h"
#include "kernels/random/lanes.h"

typedef struct {
    const Schedule *schedule;
    int first;             // The chain in lane 0. Lanes past the last chain run but are never kept.
    uint32_t first_stream; // Numbers the chains of all groups.
} Chains;

DEVICE int tiles_in_group(const Schedule *schedule) { return (schedule->chains - 1) / LANES + 1; }

// A launch may hold several groups of schedule->chains chains, each in tiles of its own.
DEVICE Chains chains_of_tile(const Schedule *schedule, int64_t tile) {
    const int group = (int)(tile / tiles_in_group(schedule));
    const int first = (int)(tile % tiles_in_group(schedule)) * LANES + first_lane();
    const Chains chains = {schedule, first, (uint32_t)group * (uint32_t)schedule->chains + first};
    return chains;
}

DEVICE LaneRandom sweep_stream(const Chains *chains, RandomPurpose purpose, int sweep) {
    return lane_random_stream(chains->schedule->seed, purpose, chains->first_stream, sweep);
}

// The same numbers for all chains of a superchain.
DEVICE LaneRandom start_stream(const Chains *chains) {
    LaneRandom random = sweep_stream(chains, RANDOM_START, 0);
    FOR_LANES (l)
        lane_of(random.counter.word[2], l) -=
            (chains->first + l) % chains->schedule->superchain_size;
    return random;
}

// The number of the draw that a sweep makes, or -1 if it is not kept.
DEVICE int draw_of_sweep(const Schedule *schedule, int sweep) {
    const int done = sweep + 1 - schedule->warmup;
    return done > 0 && done % schedule->thin == 0 ? done / schedule->thin - 1 : -1;
}

DEVICE void keep_value(const Chains *chains, int64_t column, int draw, real value) {
    const Schedule *schedule = chains->schedule;
    const int64_t place = schedule->places[column];
    if (place < 0)
        return;
    const int64_t row = place * schedule->chains + chains->first;
    double *values = schedule->values + (draw - schedule->first_held);
    FOR_LANES (l)
        if (chains->first + l < schedule->chains)
            values[(row + l) * schedule->capacity] = lane_of(value, l);
}

// The Metropolis test, which a ratio of NaN fails.
DEVICE mask is_accepted(LaneRandom *random, real log_ratio) {
    return lane_log_positive(lane_random_uniform(random)) < log_ratio;
}

DEVICE real count_of(mask is_counted) { return blend(is_counted, splat(1), splat(0)); }

#endif
