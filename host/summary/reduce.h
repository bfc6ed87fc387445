// Runs the kernels of kernels/reduce/ over a fit, and brings back their results.
#ifndef KILOCHAIN_SUMMARY_REDUCE_H
#define KILOCHAIN_SUMMARY_REDUCE_H

#include "host/base/rounding.h"
#include "host/fit/fit.h"
#include "kernels/reduce/batch.h"
#include "kilochain/summary.h"

#define RANKS "kernels/reduce/ranks.c"
#define MIXING "kernels/reduce/mixing.c"
#define TOTALS "kernels/reduce/totals.c"

typedef struct {
    int64_t count;
    int64_t *column_of; // [count], in the fit.
    bool *is_judged;    // [count]

    // The results:
    SplitShape shape;
    Marginal *marginals;            // [count]
    Mixing (*mixing)[SERIES_COUNT]; // [count]
    ChainScreen *screens;           // [chain], its worst over the judged columns.
} Reduction;

// Lets the device compile the reducer while it does other work.
void reduce_prepare(Device *device);

// Fills in the results, in the arena, at the quantiles that the summary lists. The summary's
// divergences must be counted already.
kc_status reduce_columns(const kc_fit *fit, const kc_summary *summary, const kc_progress *progress,
                         Arena *arena, Reduction *reduction, kc_error *error);

// Fills in the summary's divergences, max_depth_hits and ebfmi.
kc_status reduce_sampler(const kc_fit *fit, kc_summary *summary, kc_error *error);

// Fills in the summary's predictives, in the arena.
kc_status reduce_likelihoods(const kc_fit *fit, Arena *arena, kc_summary *summary, kc_error *error);

SplitShape split_shape(const kc_run *run);

// Doubles of work space for one series (kernels/reduce/series.h), aligned for any vector.
int64_t series_work_size(const SplitShape *shape);

// The twiddle factors of the shape's Fourier transform, on the device.
const double *split_twiddles(Device *device, Arena *arena, const SplitShape *shape);

// Of `count` columns that take `bytes` of scratch each: enough to give every thread work, which on
// a CPU keeps the scratch in the cache, and never more than fit in a tenth of the memory.
int64_t columns_per_batch(const DeviceTraits *traits, int64_t length, size_t bytes, int64_t count);

// Blocks of whole warps, with a thread for every eight of each block's items.
static inline Grid reduce_grid(int64_t blocks, int64_t items) {
    return (Grid){blocks, 32 * (int)CLAMP(items / (32 * 8), 1, REDUCE_THREADS / 32)};
}

#endif
