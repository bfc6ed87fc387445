// Every difference between devices. Kernels are written in the common subset of C11 and C++17.
//
// Blocks. A launch runs a kernel once for each block. On a GPU a block is many threads; on a CPU it
// is one, so a loop strided over the block is a plain loop and a sum over it is the value itself.
//   KERNEL(name, Args) { ... }      defines a kernel, which sees `const Args *args` and `block`
//   DEVICE                          marks a function that kernels call; COLD one not worth inlining
//   ALWAYS_INLINE                   DEVICE, for a long function that a hot loop must not call
//   BLOCK_SHARED                    marks an array that the threads of a block share
//   RESTRICT                        C's `restrict`, as far as the device can safely take it
//   READ_ONLY                       in its place, for memory that nothing writes during the launch
//   VECTORISE(clauses)              before a loop with independent iterations: OpenMP's `simd`
//   UNROLL                          before a hot loop of a few rounds, fixed in number
//   KEEP_ROLLED                     before a long fixed loop that would be slow to compile flat
//   FEW_AT_ONCE                     before a loop over a vector, to keep it out of GPU registers
//   FOR_STREAM(i, count)            FOR_BLOCK over a long array, with several loads in flight
//   prefetch(address)               starts bringing it to a CPU's cache; any address is safe
//   thread_rank(), thread_count()
//   block_sync()                    all threads of the block must call it
//   block_sum(x), block_max(x)      all must call it and all receive the result; it also syncs
//   block_any(b)                    likewise, and far cheaper than either
//
// Tiles. A tile is LANES chains, with memory laid out [slot][lane]. A thread holds WIDTH of those
// lanes in a `real`: a vector on a CPU, a double on a GPU. Comparing reals gives a `mask`.
//   lane_of(x, l)                   lane l < WIDTH of a real or mask, assignable
//   first_lane()                    the lane of the tile that is this thread's lane 0
//   tile_view(base)[SLOT(i)]        this thread's lanes of slot i, in a tile at `base`
//   splat(x), splat_mask(b)         the same value in every lane
//   blend(m, a, b)                  a where m is set, else b
//   mask_not(m), any_lane(m)        combine masks with & and |
//   sum_lanes(x)                    the sum of this thread's WIDTH lanes
//   transpose_lanes(from, m, to, n) lane l of to[k * n] becomes lane k of from[l * m]
//
// Teams. A block works on one tile, and TEAM of its threads hold each lane.
//   team_rank()
//   team_sync(), team_sum(x), team_max(x)     as for blocks, lane by lane
//
// A program that first defines TILE_IS_CROWDED gives up registers, so that more tiles fit a GPU.
//
// Only this header and math/elementary.h choose between halves, which include nothing of ours.
#ifndef KILOCHAIN_KERNELS_PORTABLE_H
#define KILOCHAIN_KERNELS_PORTABLE_H

#include "kernels/types.h"

#ifdef __CUDACC__
#include "kernels/portable/cuda.h"
#else
#include "kernels/portable/cpu.h"
#endif

#define SLOT(i) ((int64_t)(i) * (LANES / WIDTH))

DEVICE real *tile_view(double *base) { return (real *)(base + first_lane()); }

DEVICE int64_t min_index(int64_t a, int64_t b) { return a < b ? a : b; }
DEVICE int64_t max_index(int64_t a, int64_t b) { return a > b ? a : b; }

// NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare.
#define FOR_LANES(l) for (int l = 0; l < WIDTH; l++)
#define FOR_TEAM(i, count) for (int i = team_rank(); i < (count); i += TEAM)
#define FOR_BLOCK(i, count) for (int64_t i = thread_rank(); i < (count); i += thread_count())

// The items of chunk `number`, when `count` items are cut into chunks of `size`.
#define FOR_CHUNK(i, number, size, count)                                                          \
    for (int64_t i = (number) * (size) + thread_rank();                                            \
         i < min_index(((number) + 1) * (size), count); i += thread_count())
// NOLINTEND(bugprone-macro-parentheses)

#endif
