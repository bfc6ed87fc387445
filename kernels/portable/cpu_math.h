// The CPU's half of math/elementary.h, which says what these functions do.
//
// tests/kernels/fixtures/fit_coefficients.py derives the coefficients.
#ifndef KILOCHAIN_KERNELS_PORTABLE_CPU_MATH_H
#define KILOCHAIN_KERNELS_PORTABLE_CPU_MATH_H

#define RARE COLD __attribute__((cold)) // Keeps the spills around its calls off the usual path.

typedef uint64_t LaneBits __attribute__((vector_size(8 * WIDTH)));

DEVICE LaneBits bits_of(real x) { return (LaneBits)x; }
DEVICE real from_bits(LaneBits bits) { return (real)bits; }
DEVICE LaneBits splat_bits(uint64_t bits) { return bits + (LaneBits){0}; }

// One spelling serves every vector width and both compilers, which their builtins do not.
#if LANES > 2
#define INSTRUCTION(name, a, b) __asm__(name " %2, %1, %0" : "=v"(a) : "v"(a), "vm"(b))

DEVICE real at_most(real x, double limit) {
    real result = splat(limit);
    INSTRUCTION("vminpd", result, x);
    return result;
}

DEVICE real at_least(real x, double limit) {
    real result = splat(limit);
    INSTRUCTION("vmaxpd", result, x);
    return result;
}

DEVICE LaneBits multiply_low_words(LaneBits bits, uint32_t factor) {
    INSTRUCTION("vpmuludq", bits, splat_bits(factor));
    return bits;
}

DEVICE real lane_sqrt(real x) {
    __asm__("vsqrtpd %1, %0" : "=v"(x) : "v"(x));
    return x;
}
#else
DEVICE real at_most(real x, double limit) { return blend(x > limit, splat(limit), x); }
DEVICE real at_least(real x, double limit) { return blend(x < limit, splat(limit), x); }
DEVICE real lane_sqrt(real x) { return (real){sqrt(x[0]), sqrt(x[1])}; }

DEVICE LaneBits multiply_low_words(LaneBits bits, uint32_t factor) {
    return (LaneBits){(uint64_t)(uint32_t)bits[0] * factor, (uint64_t)(uint32_t)bits[1] * factor};
}
#endif

// glibc has these in vector form, under the names of the x86-64 vector function ABI.
#if defined(__GLIBC__) && LANES > 2
#if LANES == 4
#define VECTOR_NAME(name) __asm__("_ZGVdN4" name) __attribute__((const))
#else
#define VECTOR_NAME(name) __asm__("_ZGVeN8" name) __attribute__((const))
#endif
real lane_sin(real x) VECTOR_NAME("v_sin");
real lane_cos(real x) VECTOR_NAME("v_cos");
real lane_pow(real x, real y) VECTOR_NAME("vv_pow");
#else
LANE_BY_LANE(lane_sin, sin)
LANE_BY_LANE(lane_cos, cos)
LANE_BY_LANE_2(lane_pow, pow)
#endif

// log(2) in two parts, the first so short that its multiples are exact.
#define LOG_TWO_HIGH 0x1.62e42feep-1
#define LOG_TWO_LOW 0x1.a39ef35793c76p-33

// exp(x) = 2^k (1 + low + r4 * high). The last product is the last to be ready, so callers add it
// last.
typedef struct {
    LaneBits power; // k + bias, in the low bits.
    real low, r4, high;
} ExpParts;

DEVICE ExpParts split_exp(real x, int bias) {
    const double shift = 0x1.8p52 + bias; // Adding it rounds to an integer.
    const real shifted = x * 1.4426950408889634 + shift, k = shifted - shift;
    const real r = x - k * LOG_TWO_HIGH - k * LOG_TWO_LOW, r2 = r * r;
    return (ExpParts){
        .power = bits_of(shifted),
        .low = r + r2 * POLY1(r, 0.5000000000000001, 0.1666666666666664),
        .r4 = r2 * r2,
        .high = POLY7(r, 0.041666666666624386, 0.008333333333360084, 0.0013888888917104204,
                      0.00019841269772982644, 2.4801521445661873e-05, 2.7557368517088595e-06,
                      2.7620024539571695e-07, 2.5063341564076658e-08),
    };
}

// Replaces the lanes of `usual` in which x is extreme with exp(x).
RARE real exp_of_extremes(real x, mask is_extreme, real usual) {
    const ExpParts e = split_exp(at_most(at_least(x, -750), 710), 2 * 1023);
    // Scaling in two steps overflows and underflows as it should.
    const LaneBits half = e.power >> 1;
    const real halfway = (1 + e.low + e.r4 * e.high) * from_bits(half << 52);
    return blend(is_extreme, halfway * from_bits((e.power - half) << 52), usual);
}

DEVICE real lane_exp(real x) {
    const ExpParts e = split_exp(x, 0);
    const real usual = from_bits(bits_of(1 + e.low + e.r4 * e.high) + (e.power << 52));
    const mask is_extreme = (mask)(bits_of(x) & ~SIGN_BIT) > (mask)splat(707);
    if (any_lane(is_extreme))
        return exp_of_extremes(x, is_extreme, usual);
    return usual;
}

DEVICE real lane_expm1(real x) {
    const ExpParts e = split_exp(at_most(at_least(x, -40), 710), 1022);
    const real half_scale = from_bits(e.power << 52); // The whole scale could overflow.
    const real excess = e.low + e.r4 * e.high;
    return blend(half_scale == 0.5, excess, 2 * (half_scale * excess + (half_scale - 0.5)));
}

// log(x) = k log(2) + log(1 + f), where x = 2^k (1 + f) and 1 + f is within a factor of sqrt(2)
// of 1. These serve both a double and a real. The series is that of 2 atanh(s), s = f / (2 + f).
#define BITS_OF_ROOT_HALF 0x3fe6a09e667f3bcdULL
#define BIASED_POWER(bits) (((bits) + ((1023ULL << 52) - BITS_OF_ROOT_HALF)) >> 52)
#define BITS_OF_TWO_52 0x4330000000000000ULL
#define LOG_FROM_PARTS(k, f, s)                                                                    \
    ((f) - (s) * (f) + (k)*LOG_TWO +                                                               \
     (s)*SQUARE(s) * POLY6(SQUARE(s), 0.666666666666667, 0.3999999999989967, 0.285714286259088,    \
                           0.22222211144476184, 0.18182888490204502, 0.15331740796215299,          \
                           0.14616232142260233))

DEVICE real log_from_parts(LaneBits biased_power, real f, real two_plus_f) {
    const real k = from_bits(biased_power | BITS_OF_TWO_52) - (0x1p52 + 1023), s = f / two_plus_f;
    return LOG_FROM_PARTS(k, f, s);
}

DEVICE real lane_log_positive(real x) {
    const LaneBits power = BIASED_POWER(bits_of(x));
    const real mantissa = from_bits(bits_of(x) + (1023ULL << 52) - (power << 52));
    return log_from_parts(power, mantissa - 1, mantissa + 1);
}

ALWAYS_INLINE double log_positive(double x) {
    union {
        double value;
        uint64_t bits;
    } mantissa = {x}, power;
    const uint64_t biased = BIASED_POWER(mantissa.bits);
    mantissa.bits += (1023 - biased) << 52;
    power.bits = biased | BITS_OF_TWO_52;
    const double k = power.value - (0x1p52 + 1023), f = mantissa.value - 1, s = f / (2 + f);
    return LOG_FROM_PARTS(k, f, s);
}

// The lanes that are not between 2^-1022 and 2^1022, found in one signed comparison of the bits.
DEVICE mask is_extreme_for_log(real x) {
    return (mask)(bits_of(x) + (2047ULL << 52)) > (int64_t)(4092ULL << 52) - 1;
}

// Replaces the lanes of `usual` in which x is extreme with log(x).
RARE real log_of_extremes(real x, real usual) {
    const mask is_tiny = x < 1;
    real result = lane_log_positive(blend(is_tiny, x * 0x1p64, x));
    result -= blend(is_tiny, splat(64 * LOG_TWO), splat(0));
    result = blend(x > 0, result, blend(x == 0, splat(-INFINITY), splat(NAN)));
    return blend(is_extreme_for_log(x), blend(x == INFINITY, x, result), usual);
}

DEVICE real lane_log(real x) {
    const real usual = lane_log_positive(x);
    return any_lane(is_extreme_for_log(x)) ? log_of_extremes(x, usual) : usual;
}

DEVICE real lane_log1p(real x) {
    const real sum = 1 + x;
    const LaneBits power = BIASED_POWER(bits_of(sum));
    const real scale = from_bits((2046 - power) << 52); // 2^-k, so that f keeps the low bits of x.
    const real usual = log_from_parts(power, x * scale + (scale - 1), x * scale + (scale + 1));
    return any_lane(is_extreme_for_log(sum)) ? log_of_extremes(sum, usual) : usual;
}

#endif
