// CUDA's half of math/elementary.h, which says what these functions do.
#ifndef KILOCHAIN_KERNELS_PORTABLE_CUDA_MATH_H
#define KILOCHAIN_KERNELS_PORTABLE_CUDA_MATH_H

typedef uint64_t LaneBits;

typedef union {
    real value;
    LaneBits bits;
} BitCast;

DEVICE LaneBits bits_of(real x) {
    const BitCast cast = {x};
    return cast.bits;
}

DEVICE real from_bits(LaneBits bits) {
    BitCast cast;
    cast.bits = bits;
    return cast.value;
}

DEVICE LaneBits splat_bits(uint64_t bits) { return bits; }

DEVICE LaneBits multiply_low_words(LaneBits bits, uint32_t factor) {
    return (uint64_t)(uint32_t)bits * factor;
}

DEVICE real at_most(real x, double limit) { return x > limit ? limit : x; }
DEVICE real at_least(real x, double limit) { return x < limit ? limit : x; }
DEVICE real lane_sqrt(real x) { return sqrt(x); }
DEVICE real lane_exp(real x) { return exp(x); }
DEVICE real lane_expm1(real x) { return expm1(x); }
DEVICE real lane_log(real x) { return log(x); }
DEVICE real lane_log1p(real x) { return log1p(x); }
DEVICE real lane_log_positive(real x) { return log(x); }
DEVICE double log_positive(double x) { return log(x); }

LANE_BY_LANE(lane_sin, sin)
LANE_BY_LANE(lane_cos, cos)
LANE_BY_LANE_2(lane_pow, pow)

#endif
