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

// A block takes a chunk of the draws, and adds each one's columns to its sum.
KERNEL(reduce_row_sums, LikelihoodArgs) {
    double *RESTRICT sums = args->results;
    for (int64_t column = 0; column < args->count; column++)
        FOR_CHUNK (i, block, TOTALS_CHUNK, args->length)
            sums[i] += args->columns[column * args->length + i];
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
