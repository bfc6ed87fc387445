// Variates for a chain in each lane, for samplers whose chains all take the same steps.
//
// A chain's values depend on neither its neighbours nor the width, and are independent of its
// `Random` stream and its bulk normals.
#ifndef KILOCHAIN_KERNELS_RANDOM_LANES_H
#define KILOCHAIN_KERNELS_RANDOM_LANES_H

#include "kernels/random/normals.h"

#define LANES_POSITION 0xC0000000U

typedef struct {
    uint64_t seed;
    LaneBlock counter;
    real spare_normals[3], spare_uniform; // The rest of the latest block of each kind.
    int normals_left;
    bool has_uniform;
} LaneRandom;

// `first_chain` is the chain in this thread's lane 0; the other lanes hold the chains after it.
DEVICE LaneRandom lane_random_stream(uint64_t seed, RandomPurpose purpose, uint32_t first_chain,
                                     uint32_t iteration) {
    const PhiloxBlock first = {{LANES_POSITION, iteration, first_chain, (uint32_t)purpose}};
    LaneRandom random = {seed, splat_block(first), {splat(0), splat(0), splat(0)}, splat(0), 0,
                         false};
    random.counter.word[2] += lane_numbers();
    return random;
}

// The block `ahead` places past the next, without reading it: a team can split a run of blocks.
// uniform_of_bits(word, 32) and box_muller turn its words into variates.
DEVICE LaneBlock lane_random_peek(const LaneRandom *random, uint32_t ahead) {
    LaneBlock counter = random->counter;
    counter.word[0] += ahead;
    return lane_philox(random->seed, counter);
}

DEVICE void lane_random_skip(LaneRandom *random, uint32_t blocks) {
    random->counter.word[0] += blocks;
}

DEVICE LaneBlock lane_random_block(LaneRandom *random) {
    const LaneBlock block = lane_random_peek(random, 0);
    lane_random_skip(random, 1);
    return block;
}

DEVICE real uniform_of_words(LaneBits low, LaneBits high) {
    return uniform_of_bits(high << 32 | (low & 0xffffffffU), 52);
}

// Uniform on (0, 1), never either end.
DEVICE real lane_random_uniform(LaneRandom *random) {
    random->has_uniform = !random->has_uniform;
    if (!random->has_uniform)
        return random->spare_uniform;
    const LaneBlock block = lane_random_block(random);
    random->spare_uniform = uniform_of_words(block.word[2], block.word[3]);
    return uniform_of_words(block.word[0], block.word[1]);
}

DEVICE real lane_random_normal(LaneRandom *random) {
    if (random->normals_left > 0)
        return random->spare_normals[--random->normals_left];
    const LaneBlock block = lane_random_block(random);
    const NormalPair low = box_muller(block.word[0], block.word[1]);
    const NormalPair high = box_muller(block.word[2], block.word[3]);
    random->spare_normals[2] = low.second;
    random->spare_normals[1] = high.first;
    random->spare_normals[0] = high.second;
    random->normals_left = 3;
    return low.first;
}

// The variate is `boosted` times exp(log_factor), and the factor is 1 for shapes of 1 or more.
typedef struct {
    real boosted, log_factor;
} GammaParts;

// Marsaglia and Tsang's method, as in continuous.h. All attempts share one position and differ in
// the upper bits of the purpose, so that a lane's rejections do not move its neighbours' streams.
COLD GammaParts lane_gamma_parts(LaneRandom *random, real shape) {
    const mask is_small = shape < 1;
    const real d = blend(is_small, shape + 2.0 / 3, shape - 1.0 / 3), c = 1 / lane_sqrt(9 * d);
    GammaParts parts = {blend(shape > 0, shape, splat(NAN)), splat(0)};
    LaneBlock counter = random->counter;
    lane_random_skip(random, 1);
    for (mask waiting = (shape > 0) & (shape < INFINITY); any_lane(waiting);
         counter.word[3] += 1U << 16) {
        const LaneBlock block = lane_philox(random->seed, counter);
        const real x = box_muller(block.word[0], block.word[1]).first;
        const real w = c * x, excess = w * (3 + w * (3 + w));
        const real log_u = lane_log_positive(uniform_of_bits(block.word[2], 32));
        parts.boosted = blend(waiting, d * (1 + w) * SQUARE(1 + w), parts.boosted);
        if (any_lane(waiting & is_small)) {
            const real log_factor = lane_log_positive(uniform_of_bits(block.word[3], 32)) / shape;
            parts.log_factor = blend(waiting & is_small, log_factor, parts.log_factor);
        }
        waiting &= mask_not(log_u < 0.5 * x * x + d * (3 * lane_log1p(w) - excess));
    }
    return parts;
}

DEVICE real lane_random_gamma(LaneRandom *random, real shape) {
    const GammaParts parts = lane_gamma_parts(random, shape);
    if (!any_lane(shape < 1))
        return parts.boosted;
    return parts.boosted * lane_exp(parts.log_factor);
}

// The log of a gamma variate, which at tiny shapes would itself underflow.
DEVICE real lane_random_log_gamma(LaneRandom *random, real shape) {
    const GammaParts parts = lane_gamma_parts(random, shape);
    return lane_log(parts.boosted) + parts.log_factor;
}

#endif
