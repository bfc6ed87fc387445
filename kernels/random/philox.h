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

DEVICE PhiloxBlock philox(uint64_t key, PhiloxBlock counter) {
    uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++) {
        const uint64_t low = (uint64_t)0xD2511F53U * counter.word[0];
        const uint64_t high = (uint64_t)0xCD9E8D57U * counter.word[2];
        counter.word[0] = (uint32_t)(high >> 32) ^ counter.word[1] ^ key0;
        counter.word[1] = (uint32_t)high;
        counter.word[2] = (uint32_t)(low >> 32) ^ counter.word[3] ^ key1;
        counter.word[3] = (uint32_t)low;
        key0 += 0x9E3779B9U;
        key1 += 0xBB67AE85U;
    }
    return counter;
}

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
