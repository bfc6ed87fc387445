// CUDA's half of portable.h. A block is a whole number of warps. In a tile kernel it is LANES *
// TEAM threads, the lane varying fastest: 32 lanes make each warp a member of the team, and one
// lane gives the whole block to one chain.
#ifndef KILOCHAIN_KERNELS_PORTABLE_CUDA_H
#define KILOCHAIN_KERNELS_PORTABLE_CUDA_H

#ifndef INFINITY
#define INFINITY __longlong_as_double(0x7ff0000000000000LL)
#define NAN __longlong_as_double(0x7ff8000000000000LL)
#endif

#define DEVICE static __device__ inline
#define ALWAYS_INLINE DEVICE
#define COLD static __device__ __noinline__
#define BLOCK_SHARED __shared__
// Given __restrict__, the compiler reads through a cache that does not see this launch's writes,
// not even those before a barrier.
#define RESTRICT
#define READ_ONLY __restrict__
#define VECTORISE(...)
#define UNROLL
#define KEEP_ROLLED _Pragma("unroll 1")
#define FEW_AT_ONCE _Pragma("unroll 4")

// With a test after every round, as FOR_BLOCK has, each load would wait for the one before.
#define FOR_STREAM(i, count)                                                                       \
    FEW_AT_ONCE for (int64_t i = thread_rank(),                                                    \
                     rounds = ((count)-i + thread_count() - 1) / thread_count();                   \
                     rounds > 0; rounds--, i += thread_count())

// Each of 256 threads can have all 255 registers. In a larger tile the compiler must use fewer.
// Asking for just one block to fit keeps it from spilling registers to make room for more.
#ifdef TILE_IS_CROWDED
#define MAX_BLOCK_THREADS 384 // Twelve warps then fit a multiprocessor, with 168 registers.
#else
#define MAX_BLOCK_THREADS (TILE_LANES * TILE_TEAM > 256 ? TILE_LANES * TILE_TEAM : 256)
#endif
#define KERNEL(name, Args)                                                                         \
    DEVICE void name##_block(const Args *args, int64_t block);                                     \
    extern "C" __global__ void __launch_bounds__(MAX_BLOCK_THREADS, 1)                             \
        name(const __grid_constant__ Args args) {                                                  \
        name##_block(&args, blockIdx.x);                                                           \
    }                                                                                              \
    DEVICE void name##_block(const Args *args, int64_t block)

#define WARP 32
#define WHOLE_WARP 0xffffffffu

DEVICE void prefetch(const void *) {}
DEVICE int thread_rank(void) { return threadIdx.x; }
DEVICE int thread_count(void) { return blockDim.x; }
DEVICE void block_sync(void) { __syncthreads(); }
DEVICE bool block_any(bool vote) { return __syncthreads_or(vote); }

// Where threads leave their parts of a reduction: one array, however many kinds a kernel uses.
DEVICE double *partial_results(void) {
    __shared__ double results[TILE_LANES > 1 ? TILE_LANES * TILE_TEAM : WARP];
    return results;
}

// Every thread combines the warps' results in the same order, so all get the same bits.
template <typename Combine> DEVICE double block_reduce(double x, Combine combine) {
    double *of_warp = partial_results();
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        x = combine(x, __shfl_xor_sync(WHOLE_WARP, x, distance));
    __syncthreads(); // Readers of the previous call are done.
    if (thread_count() == WARP)
        return x;
    if (thread_rank() % WARP == 0)
        of_warp[thread_rank() / WARP] = x;
    __syncthreads();
    x = of_warp[0];
#pragma unroll 1 // It is inlined in dozens of places.
    for (int warp = 1; warp < thread_count() / WARP; warp++)
        x = combine(x, of_warp[warp]);
    return x;
}

// A plain sum may be fused with the multiplication that made a thread's own term, but not with its
// partner's. Their last bits would then differ, and they could part ways before a barrier.
DEVICE double block_sum(double x) {
    return block_reduce(x, [](double a, double b) { return __dadd_rn(a, b); });
}

DEVICE double block_max(double x) {
    return block_reduce(x, [](double a, double b) { return fmax(a, b); });
}

#define LANES TILE_LANES
#define TEAM TILE_TEAM
#define WIDTH 1

typedef double real;
typedef bool mask;

#define lane_of(x, l) (x)

DEVICE int first_lane(void) { return thread_rank() % LANES; }
DEVICE real splat(double x) { return x; }
DEVICE mask splat_mask(bool set) { return set; }
DEVICE mask mask_not(mask m) { return !m; }
DEVICE real blend(mask m, real a, real b) { return m ? a : b; }
DEVICE bool any_lane(mask m) { return m; }
DEVICE double sum_lanes(real x) { return x; }
DEVICE void transpose_lanes(const real *from, int, real *to, int) { *to = *from; }

DEVICE int team_rank(void) { return TEAM > 1 ? thread_rank() / LANES : 0; }

DEVICE void team_sync(void) {
    if (TEAM > 1)
        __syncthreads();
}

template <typename Combine> DEVICE real team_reduce(real x, Combine combine) {
#if TEAM > 1 && LANES == 1
    x = block_reduce(x, combine);
#elif TEAM > 1
    double *of_member = partial_results() + first_lane(); // [member][lane]
    __syncthreads();                                      // Readers of the previous call are done.
    of_member[team_rank() * LANES] = x;
    __syncthreads();
    x = of_member[0];
    for (int member = 1; member < TEAM; member++)
        x = combine(x, of_member[member * LANES]);
#endif
    return x;
}

DEVICE real team_sum(real x) {
    return team_reduce(x, [](double a, double b) { return __dadd_rn(a, b); });
}

DEVICE real team_max(real x) {
    return team_reduce(x, [](double a, double b) { return fmax(a, b); });
}

#endif
