// Standard normals in bulk, from Philox blocks computed side by side in lanes.
//
// A block gives four normals by the Box-Muller transform of its four words, so none exceeds 6.77.
#ifndef KILOCHAIN_KERNELS_RANDOM_NORMALS_H
#define KILOCHAIN_KERNELS_RANDOM_NORMALS_H

#include "kernels/math/elementary.h"
#include "kernels/random/philox.h"

// The position at which a stream's bulk normals start, beyond the reach of reading in order.
#define NORMALS_POSITION 0x80000000U

// A PhiloxBlock in each lane. Only the low 32 bits of a word count; the rest are arbitrary.
typedef struct {
    LaneBits word[4];
} LaneBlock;

DEVICE LaneBlock splat_block(PhiloxBlock block) {
    const LaneBlock lanes = {{splat_bits(block.word[0]), splat_bits(block.word[1]),
                              splat_bits(block.word[2]), splat_bits(block.word[3])}};
    return lanes;
}

// 0, 1, 2 and so on.
DEVICE LaneBits lane_numbers(void) {
    LaneBits numbers = splat_bits(0);
    EACH_LANE(numbers, l);
}

ALWAYS_INLINE LaneBlock lane_philox(uint64_t key, LaneBlock counter) {
    LaneBits key0 = splat_bits(key), key1 = splat_bits(key >> 32);
    UNROLL
    for (int round = 0; round < PHILOX_ROUNDS; round++) {
        const LaneBits low = multiply_low_words(counter.word[0], PHILOX_FACTOR_0);
        const LaneBits high = multiply_low_words(counter.word[2], PHILOX_FACTOR_1);
        counter.word[0] = high >> 32 ^ (counter.word[1] ^ key0);
        counter.word[1] = high;
        counter.word[2] = low >> 32 ^ (counter.word[3] ^ key1);
        counter.word[3] = low;
        key0 += PHILOX_KEY_STEP_0;
        key1 += PHILOX_KEY_STEP_1;
    }
    return counter;
}

// (bits + 1/2) / 2^count for the low `count` bits, at most 52: uniform on (0, 1).
DEVICE real uniform_of_bits(LaneBits bits, int count) {
    const real from_one = from_bits(bits << (64 - count) >> 12 | 1023ULL << 52);
    return from_one - (1 - 0.5 / (double)(1LL << count));
}

typedef struct {
    real first, second;
} NormalPair;

// The direction is an angle within 45 degrees of an axis, which the word's top two bits choose.
// tests/kernels/fixtures/fit_coefficients.py derives the coefficients.
ALWAYS_INLINE NormalPair box_muller(LaneBits radius_word, LaneBits direction_word) {
    const real radius = lane_sqrt(-2 * lane_log_positive(uniform_of_bits(radius_word, 32)));
    const real turn = uniform_of_bits(direction_word, 30) - 0.5, z = turn * turn;
    const real sine = turn * POLY6(z, 1.5707963267948966, -0.6459640975062443, 0.07969262624603952,
                                   -0.004681754132281764, 0.00016044115028664163,
                                   -3.5986417367306e-06, 5.6337186600806164e-08);
    const real cosine = POLY7(z, 1.0, -1.2337005501361697, 0.2536695079010466,
                              -0.020863480763307993, 0.00091926027414666, -2.5202036557569506e-05,
                              4.710603562975748e-07, -6.320555271489085e-09);
    const real signed_radius = lane_copysign(radius, from_bits(direction_word << 32));
    const mask is_swapped = (direction_word & 1U << 30) != 0;
    const NormalPair pair = {signed_radius * blend(is_swapped, sine, cosine),
                             signed_radius * blend(is_swapped, cosine, sine)};
    return pair;
}

// Sets normals[i * stride] to the stream's normal number i, for i < count, once each of `members`
// has done its share. Shares are not those of FOR_TEAM, so a team must sync before and after. The
// values do not depend on what has been read from the stream, and are independent of it.
COLD void fill_share_of_normals(Random stream, double *normals, int64_t stride, int count,
                                int member, int members) {
    LaneBlock counter = splat_block(stream.counter);
    for (int first = 4 * WIDTH * member; first < count; first += 4 * WIDTH * members) {
        counter.word[0] = lane_numbers() + (NORMALS_POSITION + first / 4);
        const LaneBlock block = lane_philox(stream.seed, counter);
        const NormalPair low = box_muller(block.word[0], block.word[1]);
        const NormalPair high = box_muller(block.word[2], block.word[3]);
        FOR_LANES (l) {
            const int i = first + 4 * l;
            if (i >= count)
                break;
            normals[i * stride] = lane_of(low.first, l);
            if (i + 1 < count)
                normals[(i + 1) * stride] = lane_of(low.second, l);
            if (i + 2 < count)
                normals[(i + 2) * stride] = lane_of(high.first, l);
            if (i + 3 < count)
                normals[(i + 3) * stride] = lane_of(high.second, l);
        }
    }
}

#endif
