// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), addressed so that a seed fixes every draw.
//
// The key is the seed. The counter is (position, iteration, chain, purpose), which in cuRAND's
// terms puts the chain and purpose in the subsequence.
#ifndef KILOCHAIN_KERNELS_RANDOM_PHILOX_H
#define KILOCHAIN_KERNELS_RANDOM_PHILOX_H

#include "kernels/portable.h"

// Keeps apart the streams that one seed feeds.
typedef enum {
    RANDOM_START,      // Starting points.
    RANDOM_TRANSITION, // A sampler's iterations.
    RANDOM_GENERATED,  // Generated quantities and forecast paths.
    RANDOM_DATA,       // Transformed data, and a forecaster's training windows.
} RandomPurpose;

typedef struct {
    uint32_t word[4];
} PhiloxBlock;

#define PHILOX_ROUNDS 10
#define PHILOX_FACTOR_0 0xD2511F53U
#define PHILOX_FACTOR_1 0xCD9E8D57U
#define PHILOX_KEY_STEP_0 0x9E3779B9U
#define PHILOX_KEY_STEP_1 0xBB67AE85U

#ifdef HAVE_CURAND_PHILOX
#include <curand_philox4x32_x.h>

DEVICE PhiloxBlock philox(uint64_t key, PhiloxBlock counter) {
    const uint4 words = {counter.word[0], counter.word[1], counter.word[2], counter.word[3]};
    const uint2 keys = {(uint32_t)key, (uint32_t)(key >> 32)};
    const uint4 result = curand_Philox4x32_10(words, keys);
    const PhiloxBlock block = {{result.x, result.y, result.z, result.w}};
    return block;
}
#else
DEVICE PhiloxBlock philox(uint64_t key, PhiloxBlock counter) {
    uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
    UNROLL
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        const uint64_t low = (uint64_t)PHILOX_FACTOR_0 * counter.word[0];
        const uint64_t high = (uint64_t)PHILOX_FACTOR_1 * counter.word[2];
        counter.word[0] = (uint32_t)(high >> 32) ^ counter.word[1] ^ key0;
        counter.word[1] = (uint32_t)high;
        counter.word[2] = (uint32_t)(low >> 32) ^ counter.word[3] ^ key1;
        counter.word[3] = (uint32_t)low;
        key0 += PHILOX_KEY_STEP_0;
        key1 += PHILOX_KEY_STEP_1;
    }
    return counter;
}
#endif

// The numbers of one chain in one iteration, read in order.
typedef struct {
    uint64_t seed;
    PhiloxBlock counter;
    uint64_t spare; // The second half of the latest block.
    bool has_spare;
} Random;

DEVICE Random random_stream(uint64_t seed, RandomPurpose purpose, uint32_t chain,
                            uint32_t iteration) {
    const Random random = {seed, {{0, iteration, chain, (uint32_t)purpose}}, 0, false};
    return random;
}

DEVICE uint64_t random_bits(Random *random) {
    random->has_spare = !random->has_spare;
    if (!random->has_spare)
        return random->spare;
    const PhiloxBlock block = philox(random->seed, random->counter);
    random->counter.word[0]++;
    random->spare = (uint64_t)block.word[3] << 32 | block.word[2];
    return (uint64_t)block.word[1] << 32 | block.word[0];
}

// Uniform on (0, 1), never either end.
DEVICE double random_uniform(Random *random) {
    return ((double)(int64_t)(random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

#endif
