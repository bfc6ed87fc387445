// float32 functions without branches or library calls, so that loops over them vectorise. They are
// accurate to a few units in the last place.
#ifndef KILOCHAIN_KERNELS_FORECAST_FLOAT_MATH_H
#define KILOCHAIN_KERNELS_FORECAST_FLOAT_MATH_H

#include "kernels/math/polynomial.h"
#include "kernels/portable.h"

typedef union {
    float value;
    int32_t bits;
} FloatBits;

DEVICE float float_min(float a, float b) { return a < b ? a : b; }
DEVICE float float_max(float a, float b) { return a > b ? a : b; }
DEVICE float float_clip(float x, float limit) { return float_max(-limit, float_min(limit, x)); }

// exp(x) for x <= 0. It stops falling at exp(-30), which keeps products of it clear of denormals.
DEVICE float float_decay(float x) {
    x = float_max(x, -30);
    const int32_t twos = (int32_t)(x * 1.44269504F - 0.5F);
    const float rest = x - twos * 0.693359375F + twos * 2.12194440e-4F; // Cody and Waite's split.
    FloatBits power;
    power.bits = (twos + 127) << 23;
    return power.value *
           POLY7(rest, 1.0F, 1.0F, 0.5F, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
}

// log((1 + s) / (1 - s)) for |s| <= 1/3.
DEVICE float twice_atanh(float s) {
    return s * POLY6(s * s, 2.0F, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9, 2.0F / 11, 2.0F / 13);
}

// For a positive normal number.
DEVICE float float_log(float x) {
    FloatBits number;
    number.value = x;
    const int32_t twos = (number.bits - 0x3f3504f3) >> 23; // Leaves sqrt(1/2) to sqrt(2).
    number.bits -= twos * (1 << 23);
    return twos * 0.693147181F + twice_atanh((number.value - 1) / (number.value + 1));
}

// log(1 + x) for x >= 0.
DEVICE float float_log1p(float x) {
    const float sum = 1 + x;
    return float_log(sum) + (x - (sum - 1)) / sum; // The second term restores what rounding lost.
}

// A function's value and its derivative.
typedef struct {
    float value, slope;
} FloatDual;

DEVICE FloatDual softplus(float x) {
    const float small = float_decay(-fabsf(x));
    const FloatDual result = {float_max(x, 0) + twice_atanh(small / (2 + small)),
                              (x > 0 ? 1 : small) / (1 + small)};
    return result;
}

// lgamma(x + 1/2) - lgamma(x) - log(x) / 2 for x >= 1: three steps of the recurrence, then the
// asymptotic series (DLMF 5.11.8). Nothing large cancels, however great x is.
DEVICE FloatDual half_step_log_gamma(float x) {
    const float u = 1 / (x + 3), u2 = u * u;
    const float a = x * (x + 0.5F), b = (x + 1) * (x + 1.5F), c = (x + 2) * (x + 2.5F);
    const float ratio = x * (x + 1) * (x + 2) / ((x + 0.5F) * (x + 1.5F) * (x + 2.5F));
    const FloatDual result = {
        0.5F * float_log(ratio * ratio * (x + 3) / x) +
            u * POLY2(u2, -1.0F / 8, 1.0F / 192, -1.0F / 640),
        0.5F / a + 0.5F / b + 0.5F / c - 1.5F * u / x +
            u2 * POLY2(u2, 1.0F / 8, -1.0F / 64, 1.0F / 128),
    };
    return result;
}

#endif
