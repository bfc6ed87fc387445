#include "kernels/reduce/totals.h"
#include "kernels/reduce/batch.h"
#include "kernels/reduce/fourier.h"

// A block takes a chunk of the twiddle factors. It is in this small program so that no user of
// them need compile another's large one.
KERNEL(reduce_tabulate_twiddles, TwiddleArgs) {
    FOR_CHUNK (entry, block, REDUCE_CHUNK, args->count)
        tabulate_twiddle(args->twiddles, entry);
}

// A block takes a chunk of the draws.
KERNEL(reduce_sampler_totals, SamplerArgs) {
    SamplerTotals totals = {0, 0, 0, 0, 0};
    FOR_CHUNK (i, block, TOTALS_CHUNK, args->length) {
        if (args->diverging)
            totals.divergences += args->diverging[i] != 0;
        if (args->tree_depth)
            totals.max_depth_hits += args->tree_depth[i] >= args->max_depth;
        if (args->energy) {
            const double *energy = args->energy;
            const double step = (uint32_t)i % (uint32_t)args->draws ? energy[i] - energy[i - 1] : 0;
            totals.energy_steps += step * step;
            totals.energy_sum += energy[i] - energy[0];
            totals.energy_squares += (energy[i] - energy[0]) * (energy[i] - energy[0]);
        }
    }
    totals.divergences = block_sum(totals.divergences);
    totals.max_depth_hits = block_sum(totals.max_depth_hits);
    totals.energy_steps = block_sum(totals.energy_steps);
    totals.energy_sum = block_sum(totals.energy_sum);
    totals.energy_squares = block_sum(totals.energy_squares);
    if (thread_rank() == 0)
        args->totals[block] = totals;
}

// Adds `count` columns, from `first` on, to the sums of a chunk of the draws.
ALWAYS_INLINE void add_columns(const LikelihoodArgs *args, int64_t chunk, int64_t first,
                               int count) {
    const int64_t length = args->length;
    const double *READ_ONLY columns = args->columns + first * length;
    double *RESTRICT sums = args->results;
    FOR_CHUNK (i, chunk, ROW_SUMS_CHUNK, length) {
        double sum = sums[i];
        UNROLL
        for (int k = 0; k < count; k++)
            sum += columns[k * length + i];
        sums[i] = sum;
    }
}

// A block takes a chunk of the draws, and adds each one's columns to its sum, in their order.
// Taking several at once gives a thread that many loads in flight.
KERNEL(reduce_row_sums, LikelihoodArgs) {
    enum { COLUMNS_AT_ONCE = 8 };
    int64_t column = 0;
    for (; column + COLUMNS_AT_ONCE <= args->count; column += COLUMNS_AT_ONCE)
        add_columns(args, block, column, COLUMNS_AT_ONCE);
    for (; column < args->count; column++)
        add_columns(args, block, column, 1);
}

// A block takes a column, and finds the log of the mean of its exponentials.
KERNEL(reduce_log_mean_exp, LikelihoodArgs) {
    const double *column = args->columns + block * args->length;
    double peak = -INFINITY, sum = 0;
    FOR_BLOCK (i, args->length)
        peak = column[i] > peak ? column[i] : peak;
    peak = block_max(peak);
    const double shift = isfinite(peak) ? peak : 0;
    FOR_BLOCK (i, args->length)
        sum += exp(column[i] - shift);
    sum = block_sum(sum);
    if (thread_rank() == 0)
        args->results[block] = shift + log(sum / args->length);
}
