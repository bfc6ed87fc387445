// The CPU's half of portable.h: one thread a block, and lanes in GCC's vector extensions.
#ifndef KILOCHAIN_KERNELS_PORTABLE_CPU_H
#define KILOCHAIN_KERNELS_PORTABLE_CPU_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define DEVICE static inline
#define ALWAYS_INLINE DEVICE __attribute__((always_inline))
#define COLD static __attribute__((noinline, unused))
#define BLOCK_SHARED __attribute__((aligned(64)))
#define RESTRICT __restrict__
#define READ_ONLY __restrict__
#define PRAGMA(text) _Pragma(#text)
#define VECTORISE(...) PRAGMA(omp simd __VA_ARGS__)
#define UNROLL PRAGMA(GCC unroll 16)
#define KEEP_ROLLED
#define FEW_AT_ONCE
#define FOR_STREAM FOR_BLOCK
#define KERNEL(name, Args)                                                                         \
    __attribute__((visibility("default"))) int64_t name##_args_bytes(void) {                       \
        return sizeof(Args);                                                                       \
    }                                                                                              \
    __attribute__((visibility("default"))) void name(const Args *args,                             \
                                                     int64_t block __attribute__((unused)))

DEVICE void prefetch(const void *address) { __builtin_prefetch(address, 0, 2); }
DEVICE int thread_rank(void) { return 0; }
DEVICE int thread_count(void) { return 1; }
DEVICE void block_sync(void) {}
DEVICE double block_sum(double x) { return x; }
DEVICE double block_max(double x) { return x; }
DEVICE bool block_any(bool vote) { return vote; }

#if defined(__AVX512F__)
#define LANES 8
#elif defined(__AVX2__)
#define LANES 4
#else
#define LANES 2
#endif
#define WIDTH LANES
#define TEAM 1

typedef double real __attribute__((vector_size(8 * WIDTH), may_alias));
typedef int64_t mask __attribute__((vector_size(8 * WIDTH))); // All ones or all zeros in each lane.

#define lane_of(x, l) (x)[l]

DEVICE int first_lane(void) { return 0; }
DEVICE real splat(double x) { return x - (real){0}; }
DEVICE mask splat_mask(bool set) { return -(int64_t)set - (mask){0}; }
DEVICE mask mask_not(mask m) { return ~m; }

// The builtins spare run-time compilation the intrinsics' headers, which take long to read.
#if LANES == 4
DEVICE real blend(mask m, real a, real b) { return __builtin_ia32_blendvpd256(b, a, (real)m); }
#else
DEVICE real blend(mask m, real a, real b) { return (real)((m & (mask)a) | (~m & (mask)b)); }
#endif

#if LANES == 8
DEVICE bool any_lane(mask m) {
    return __builtin_ia32_cvtq2mask512((long long __attribute__((vector_size(64))))m) != 0;
}
#elif LANES == 4
DEVICE bool any_lane(mask m) { return __builtin_ia32_movmskpd256((real)m) != 0; }
#else
DEVICE bool any_lane(mask m) { return (m[0] | m[1]) != 0; }
#endif

// Exchanging every other run of `size` lanes between rows `size` apart, for each power of two,
// transposes a square of lanes.
#if LANES == 8
#define LANE_LIST(f, size)                                                                         \
    f(0, size), f(1, size), f(2, size), f(3, size), f(4, size), f(5, size), f(6, size), f(7, size)
#define EACH_RUN(step) step(1) step(2) step(4)
#elif LANES == 4
#define LANE_LIST(f, size) f(0, size), f(1, size), f(2, size), f(3, size)
#define EACH_RUN(step) step(1) step(2)
#else
#define LANE_LIST(f, size) f(0, size), f(1, size)
#define EACH_RUN(step) step(1)
#endif
#define EARLY_RUNS(l, size) ((l) & (size) ? WIDTH + (l) - (size) : (l))
#define LATE_RUNS(l, size) (EARLY_RUNS(l, size) + (size))
#define OTHER_RUN(l, size) ((l) ^ (size))
#ifdef __clang__
#define SHUFFLE(a, b, f, size) __builtin_shufflevector(a, b, LANE_LIST(f, size))
#else
#define SHUFFLE(a, b, f, size) __builtin_shuffle(a, b, (mask){LANE_LIST(f, size)})
#endif
#define UNROLLED_LANES(l) PRAGMA(GCC unroll 8) for (int l = 0; l < WIDTH; l++) // NOLINT

DEVICE double sum_lanes(real x) {
#define ADD_RUNS(size) x += SHUFFLE(x, x, OTHER_RUN, size);
    EACH_RUN(ADD_RUNS)
    return x[0];
}

DEVICE void transpose_lanes(const real *from, int from_stride, real *to, int to_stride) {
    real rows[WIDTH];
    UNROLLED_LANES(l) { rows[l] = from[l * from_stride]; }
#define EXCHANGE_RUNS(size)                                                                        \
    UNROLLED_LANES(l) {                                                                            \
        if ((l & (size)) == 0) {                                                                   \
            const real a = rows[l], b = rows[l | (size)];                                          \
            rows[l] = SHUFFLE(a, b, EARLY_RUNS, size);                                             \
            rows[l | (size)] = SHUFFLE(a, b, LATE_RUNS, size);                                     \
        }                                                                                          \
    }
    EACH_RUN(EXCHANGE_RUNS)
    UNROLLED_LANES(l) { to[l * to_stride] = rows[l]; }
}

DEVICE int team_rank(void) { return 0; }
DEVICE void team_sync(void) {}
DEVICE real team_sum(real x) { return x; }
DEVICE real team_max(real x) { return x; }

#endif
