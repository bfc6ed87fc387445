// The least values of a column, in order, without sorting the rest. All threads of a block must
// call these functions together.
#ifndef KILOCHAIN_KERNELS_REDUCE_LEAST_H
#define KILOCHAIN_KERNELS_REDUCE_LEAST_H

#include "kernels/reduce/layout.h"

typedef struct {
    double least, greatest;
} Range;

// One of the values, such that `wanted` or more are at most it and `room` or fewer are below it.
// It bisects their range, and moves each new end to the nearest value, so that ties end the search.
DEVICE double find_bound(const double *values, int64_t count, Range range, int64_t wanted,
                         int64_t room) {
    double within = count; // Values up to range.greatest.
    while (within > room && range.least < range.greatest) {
        const double halfway = 0.5 * range.least + 0.5 * range.greatest;
        const double cut = halfway < range.greatest ? fmax(halfway, range.least) : range.least;
        double found = 0, below = range.least, above = range.greatest;
        VECTORISE(reduction(+ : found) reduction(max : below) reduction(min : above))
        FOR_BLOCK (i, count) {
            const double x = values[i];
            const double low = x <= cut ? x : range.least, high = x <= cut ? range.greatest : x;
            found += x <= cut ? 1 : 0;
            below = low > below ? low : below;
            above = high < above ? high : above;
        }
        found = block_sum(found);
        if (found >= wanted) {
            range.greatest = block_max(below);
            within = found;
        } else {
            range.least = -block_max(-above);
        }
    }
    return range.greatest;
}

// Batcher's (1968) bitonic sort, ascending. The count is a power of two.
DEVICE void sort_in_block(double *values, int64_t count) {
    for (int64_t size = 2; size <= count; size *= 2)
        for (int64_t gap = size / 2; gap > 0; gap /= 2) {
            // Pairing a run's ends first, as a mirror does, lets every comparison go the same way.
            const int64_t partner = gap == size / 2 ? size - 1 : gap;
            FOR_BLOCK (pair, count / 2) {
                const int64_t i = 2 * pair - (pair & (gap - 1));
                const double a = values[i], b = values[i ^ partner];
                values[i] = a < b ? a : b;
                values[i ^ partner] = a > b ? a : b;
            }
            block_sync();
        }
}

// Fills sorted[wanted] with the least of the values, which are finite and span the range. It uses
// up to 2.5 times that much of `sorted`.
DEVICE void sort_least(const double *values, int64_t count, Range range, int64_t wanted,
                       double *sorted) {
    int64_t room = 1;
    while (room < wanted + wanted / 4) // The slack spares the search its last few rounds.
        room *= 2;
    const double bound = find_bound(values, count, range, wanted, room);
    int64_t mine = 0;
    FOR_BLOCK (i, count)
        mine += values[i] < bound;
    FOR_BLOCK (i, room)
        sorted[i] = bound;
    int64_t next = sum_before_thread(mine);
    FOR_BLOCK (i, count)
        if (values[i] < bound)
            sorted[next++] = values[i];
    block_sync();
    sort_in_block(sorted, room);
}

#endif
