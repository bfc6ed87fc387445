// Sharing blocks among OpenMP's threads, unless that has lately been slower than one thread.
//
// On a busy machine a thread may be off its core when work arrives, and the rest then wait whole
// time slices for it. Among launches of microseconds that costs a hundred times the work.
#include <omp.h>

#include "host/device/cpu/cpu.h"

// In seconds saved by using threads: how many count against later losses, and how many may be lost.
static const double MOST_CREDIT = 0.01, MOST_DEBT = 0.02;
// After a loss, one thread works alone for this many times as long.
static const double RETREAT = 25, LONGEST_RETREAT = 0.5;

void cpu_for_blocks(const Backend *self, int64_t blocks, BlockFunction *run, const void *args) {
    static _Thread_local double credit, alone_until;
    const int threads = self->traits.info.processors;
    const double start = omp_get_wtime();
    if (threads == 1 || blocks <= 1 || start < alone_until) {
        for (int64_t block = 0; block < blocks; block++)
            run(args, block);
        return;
    }
    double busy = 0;
#pragma omp parallel num_threads(threads) reduction(+ : busy)
    {
        const double arrival = omp_get_wtime();
        // Blocks differ in length, so threads take them as they go, in runs that keep the queue
        // quiet.
#pragma omp for schedule(dynamic, 1 + blocks / (32 * threads)) nowait
        for (int64_t block = 0; block < blocks; block++)
            run(args, block);
        busy += omp_get_wtime() - arrival;
    }
    const double end = omp_get_wtime();
    credit = MIN(credit + busy - (end - start), MOST_CREDIT);
    if (credit < -MOST_DEBT) {
        alone_until = end + MIN(-credit * RETREAT, LONGEST_RETREAT);
        credit = 0;
    }
}
