// C's mathematical functions on lanes: lane_NAME is NAME in each lane, special values included.
// No lane's result depends on its neighbours.
//
// Each device supplies these in its own way:
//   lane_exp, lane_expm1, lane_log, lane_log1p, lane_sqrt, lane_pow, lane_sin, lane_cos
//   lane_log_positive(x)            the log of a positive, finite, normal number, unchecked
//   log_positive(x)                 the same for a double, in a form that loops can vectorise
//   at_most(x, limit), at_least(x, limit)     clamp to a double; NaN stays NaN
//   LaneBits                        an unsigned 64-bit integer in each lane
//   bits_of(x), from_bits(bits), splat_bits(bits)
//   multiply_low_words(bits, factor)          the 64-bit product with each lane's low 32 bits
#ifndef KILOCHAIN_KERNELS_MATH_ELEMENTARY_H
#define KILOCHAIN_KERNELS_MATH_ELEMENTARY_H

#include "kernels/math/polynomial.h"
#include "kernels/portable.h"

#define PI 3.141592653589793
#define LOG_TWO 0.6931471805599453
#define LOG_ROOT_TWO_PI 0.9189385332046728
#define SIGN_BIT 0x8000000000000000ULL

// Sets each lane l of `result` to `value`, and returns it.
#define EACH_LANE(result, value)                                                                   \
    FOR_LANES (l)                                                                                  \
        lane_of(result, l) = value;                                                                \
    return result

// These define `name` on lanes from a function of one or two doubles.
#define LANE_BY_LANE(name, scalar)                                                                 \
    COLD real name(real x) { EACH_LANE(x, scalar(lane_of(x, l))); }
#define LANE_BY_LANE_2(name, scalar)                                                               \
    COLD real name(real x, real y) { EACH_LANE(x, scalar(lane_of(x, l), lane_of(y, l))); }

// A function on lanes, applied to one double.
#define ON_DOUBLE(function, x) lane_of(function(splat(x)), 0)

#ifdef __CUDACC__
#include "kernels/portable/cuda_math.h"
#else
#include "kernels/portable/cpu_math.h"
#endif

DEVICE real lane_abs(real x) { return from_bits(bits_of(x) & ~SIGN_BIT); }

DEVICE real lane_copysign(real size, real sign) {
    return from_bits((bits_of(size) & ~SIGN_BIT) | (bits_of(sign) & SIGN_BIT));
}

DEVICE real lane_floor(real x) { EACH_LANE(x, floor(lane_of(x, l))); }
DEVICE real lane_ceil(real x) { EACH_LANE(x, ceil(lane_of(x, l))); }
DEVICE real lane_trunc(real x) { EACH_LANE(x, trunc(lane_of(x, l))); }

// Adding a whole half would round the double just below a half upwards.
DEVICE real lane_round(real x) {
    return lane_trunc(x + lane_copysign(splat(0x1.fffffffffffffp-2), x));
}

DEVICE real lane_tanh(real x) {
    const real grown = lane_expm1(at_most(2 * lane_abs(x), 40));
    return lane_copysign(grown / (grown + 2), x);
}

LANE_BY_LANE(lane_tan, tan)
LANE_BY_LANE(lane_asin, asin)
LANE_BY_LANE(lane_acos, acos)
LANE_BY_LANE(lane_atan, atan)
LANE_BY_LANE(lane_sinh, sinh)
LANE_BY_LANE(lane_cosh, cosh)
LANE_BY_LANE(lane_asinh, asinh)
LANE_BY_LANE(lane_acosh, acosh)
LANE_BY_LANE(lane_atanh, atanh)
LANE_BY_LANE(lane_cbrt, cbrt)
LANE_BY_LANE(lane_log2, log2)
LANE_BY_LANE(lane_log10, log10)
LANE_BY_LANE(lane_tgamma, tgamma)
LANE_BY_LANE(lane_erf, erf)
LANE_BY_LANE(lane_erfc, erfc)
LANE_BY_LANE_2(lane_atan2, atan2)
LANE_BY_LANE_2(lane_fmod, fmod)

#endif
