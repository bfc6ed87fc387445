// What NVRTC builds in, for g++: put before each program. Like NVRTC, it has no standard headers.
#include "tests/stand_in/runtime/program.h"

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH__ 900

#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static // Blocks run one after another.

typedef decltype(sizeof 0) size_t;
struct uint2 {
    unsigned x, y;
};
struct uint4 {
    unsigned x, y, z, w;
};
inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }

// --- Threads.

#define STAND_IN_EXPORT extern "C" __attribute__((visibility("default")))
#define STAND_IN_UNCHECKED __attribute__((no_sanitize("thread", "undefined")))
STAND_IN_EXPORT stand_in::Machine stand_in_machine;
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

#define threadIdx (stand_in_machine.thread)
#define blockIdx (stand_in_machine.block)
#define blockDim (stand_in_machine.block_size)
#define gridDim (stand_in_machine.grid_size)
constexpr int warpSize = 32;

namespace stand_in {

template <typename To, typename From> inline To bits(From from) {
    To to = 0;
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline int lane() { return threadIdx.x % warpSize; }

// `source` counts within the caller's group of `width` lanes; outside it, a lane reads itself.
template <typename T> inline T shuffle(unsigned mask, T value, int source, int width) {
    static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
    if (width < 1 || width > warpSize || (width & (width - 1)) != 0)
        __builtin_trap();
    const int from = source >= 0 && source < width ? (lane() & -width) + source : lane();
    return bits<T>(stand_in_machine.meet_warp(mask, bits<unsigned long>(value), from));
}

template <typename Args> STAND_IN_UNCHECKED void clear_padding(void *arguments) {
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(static_cast<Args *>(arguments));
#endif
}

template <typename Args, void (*kernel)(Args)> void run(const void *arguments) {
    kernel(*static_cast<const Args *>(arguments));
}

template <auto kernel, typename Args> constexpr Entry entry(void (*)(Args), int max_threads) {
    static_assert(sizeof(Args) <= 32764, "a kernel's arguments are limited to 32,764 bytes");
    return {sizeof(Args), max_threads, clear_padding<Args>, run<Args, kernel>};
}

// Has a `Type` for float alone, so that every other argument goes to the function of doubles.
template <typename T> struct IfFloat {};
template <> struct IfFloat<float> { typedef float Type; };

} // namespace stand_in

inline void __syncthreads() { stand_in_machine.meet_block(false); }
inline int __syncthreads_count(int vote) { return stand_in_machine.meet_block(vote); }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) > 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }

inline unsigned __ballot_sync(unsigned mask, int vote) {
    return stand_in_machine.meet_warp(mask, vote != 0, stand_in::ALL_LANES);
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) == mask; }
inline void __syncwarp(unsigned mask = ~0U) { __ballot_sync(mask, 0); }

template <typename T> T __shfl_sync(unsigned mask, T x, int source, int width = warpSize) {
    return stand_in::shuffle(mask, x, source & (width - 1), width);
}
inline double __dadd_rn(double a, double b) { return a + b; }

template <typename T> T __shfl_xor_sync(unsigned mask, T x, int bits, int width = warpSize) {
    return stand_in::shuffle(mask, x, (stand_in::lane() & (width - 1)) ^ bits, width);
}
template <typename T> T __shfl_down_sync(unsigned mask, T x, int delta, int width = warpSize) {
    return stand_in::shuffle(mask, x, (stand_in::lane() & (width - 1)) + delta, width);
}
template <typename T> T __shfl_up_sync(unsigned mask, T x, int delta, int width = warpSize) {
    return stand_in::shuffle(mask, x, (stand_in::lane() & (width - 1)) - delta, width);
}

// --- Accesses, which g++ announces through its thread sanitiser's interface.

#define STAND_IN_HOOK(name, parameters, bytes, is_write)                                           \
    extern "C" STAND_IN_UNCHECKED void name parameters {                                           \
        stand_in_machine.access(address, bytes, is_write, __builtin_return_address(0));            \
    }
#define STAND_IN_HOOKS(suffix, parameters, bytes)                                                  \
    STAND_IN_HOOK(__tsan_read##suffix, parameters, bytes, false)                                   \
    STAND_IN_HOOK(__tsan_write##suffix, parameters, bytes, true)

STAND_IN_HOOKS(1, (void *address), 1)
STAND_IN_HOOKS(2, (void *address), 2)
STAND_IN_HOOKS(4, (void *address), 4)
STAND_IN_HOOKS(8, (void *address), 8)
STAND_IN_HOOKS(16, (void *address), 16)
STAND_IN_HOOKS(_range, (void *address, long bytes), bytes)
extern "C" void __tsan_init() {}

// --- Mathematics. As in CUDA, and unlike in C, a function of a float is computed in float.

#define STAND_IN_UNARY(name)                                                                       \
    extern "C" double name(double);                                                                \
    extern "C" float name##f(float);                                                               \
    template <typename T> typename stand_in::IfFloat<T>::Type name(T x) { return name##f(x); }
#define STAND_IN_BINARY(name)                                                                      \
    extern "C" double name(double, double);                                                        \
    extern "C" float name##f(float, float);                                                        \
    template <typename T> typename stand_in::IfFloat<T>::Type name(T x, T y) {                     \
        return name##f(x, y);                                                                      \
    }

// clang-format off
STAND_IN_UNARY(exp) STAND_IN_UNARY(exp2) STAND_IN_UNARY(expm1) STAND_IN_UNARY(log)
STAND_IN_UNARY(log2) STAND_IN_UNARY(log10) STAND_IN_UNARY(log1p) STAND_IN_UNARY(sqrt)
STAND_IN_UNARY(cbrt) STAND_IN_UNARY(sin) STAND_IN_UNARY(cos) STAND_IN_UNARY(tan)
STAND_IN_UNARY(asin) STAND_IN_UNARY(acos) STAND_IN_UNARY(atan) STAND_IN_UNARY(sinh)
STAND_IN_UNARY(cosh) STAND_IN_UNARY(tanh) STAND_IN_UNARY(asinh) STAND_IN_UNARY(acosh)
STAND_IN_UNARY(atanh) STAND_IN_UNARY(erf) STAND_IN_UNARY(erfc) STAND_IN_UNARY(lgamma)
STAND_IN_UNARY(tgamma) STAND_IN_UNARY(fabs) STAND_IN_UNARY(floor) STAND_IN_UNARY(ceil)
STAND_IN_UNARY(round) STAND_IN_UNARY(trunc) STAND_IN_UNARY(rint) STAND_IN_UNARY(nearbyint)
STAND_IN_BINARY(pow) STAND_IN_BINARY(fmin) STAND_IN_BINARY(fmax) STAND_IN_BINARY(fmod)
STAND_IN_BINARY(fdim) STAND_IN_BINARY(hypot) STAND_IN_BINARY(atan2) STAND_IN_BINARY(copysign)
STAND_IN_BINARY(nextafter) STAND_IN_BINARY(remainder)

extern "C" {
    // clang-format on
    double fma(double, double, double);
    float fmaf(float, float, float);
    double ldexp(double, int);
    double frexp(double, int *);
    double modf(double, double *);
    long lrint(double);
    long lround(double);
    void sincos(double, double *, double *);
    void *memcpy(void *, const void *, size_t);
    void *memset(void *, int, size_t);
    int printf(const char *, ...);
    int abs(int);
}

// Unlike the C library's, these refuse a negative order.
inline double jn(int n, double x) { return n < 0 ? __builtin_nan("") : __builtin_jn(n, x); }
inline double yn(int n, double x) { return n < 0 ? __builtin_nan("") : __builtin_yn(n, x); }

inline bool isnan(double x) { return __builtin_isnan(x); }
inline bool isinf(double x) { return __builtin_isinf(x); }
inline bool isfinite(double x) { return __builtin_isfinite(x); }
inline bool signbit(double x) { return __builtin_signbit(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double sinpi(double x) { return sin(3.141592653589793 * remainder(x, 2)); }
inline double cospi(double x) { return cos(3.141592653589793 * remainder(x, 2)); }

inline double __longlong_as_double(long long x) { return stand_in::bits<double>(x); }
inline long long __double_as_longlong(double x) { return stand_in::bits<long long>(x); }
inline float __int_as_float(int x) { return stand_in::bits<float>(x); }
inline int __float_as_int(float x) { return stand_in::bits<int>(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long)a * b >> 32; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
template <typename T> T __ldg(const T *address) { return *address; }
