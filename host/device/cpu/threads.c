// Sharing blocks among OpenMP's threads, unless that has lately been slower than one thread.
//
// On a busy machine a thread may be off its core when work arrives, and the rest then wait whole
// time slices for it. Among launches of microseconds that costs a hundred times the work.
#include <omp.h>
#include <pthread.h>

#include "host/device/cpu/cpu.h"

// In seconds saved by using threads: how many count against later losses, and how many may be lost.
static const double MOST_CREDIT = 0.01, MOST_DEBT = 0.02;
// After a loss, one thread works alone for this many times as long.
static const double RETREAT = 25, LONGEST_RETREAT = 0.5;

enum { MOST_SHARES = 256 }; // Further threads double up.

// Each thread of the program that launches has a team of its own.
static _Thread_local bool has_team;

// The blocks that a thread takes first, on a cache line of their own.
typedef struct {
    _Alignas(CACHE_LINE) int64_t next;
    int64_t end;
} Share;

// A thread has the same share in each launch, where its cache still holds the last one's results.
// Blocks differ in length, so it then helps with the others', in runs that keep the counters quiet.
static void take_blocks(Share *shares, int count, int64_t run_length, BlockFunction *run,
                        const void *args) {
    for (int turn = 0; turn < count; turn++) {
        Share *share = &shares[(omp_get_thread_num() + turn) % count];
        int64_t first = 0;
        while ((first = __atomic_fetch_add(&share->next, run_length, __ATOMIC_RELAXED)) <
               share->end)
            for (int64_t block = first; block < MIN(first + run_length, share->end); block++)
                run(args, block);
    }
}

// A forked child has none of its parent's threads, but GCC's OpenMP would wait for them for ever.
// So they are ended first, and each process starts its own when it next has work. LLVM's
// OpenMP sees to forks itself, and would deadlock here.
#ifndef KMP_VERSION_MAJOR
static void end_threads(void) {
    omp_pause_resource_all(omp_pause_hard);
    has_team = false;
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(end_threads, NULL, NULL);
}
#endif

// A new thread may be queued on its maker's core, where the maker then spins for it for a whole
// time slice. GCC's OpenMP sleeps instead if it has more threads than cores, so start one too many.
void cpu_start_threads(int threads) {
    if (has_team || threads == 1 || threads != omp_get_num_procs())
        return;
    has_team = true;
#pragma omp parallel num_threads(threads + 1)
    omp_get_wtime(); // An empty region would be optimised away.
}

void cpu_for_blocks(const Backend *self, int64_t blocks, BlockFunction *run, const void *args) {
    static _Thread_local double credit, alone_until;
    const int threads = self->traits.info.processors;
    if (threads == 1 || blocks <= 1 || omp_get_wtime() < alone_until) {
        for (int64_t block = 0; block < blocks; block++)
            run(args, block);
        return;
    }
    Share shares[MOST_SHARES];
    const int count = MIN(threads, MOST_SHARES);
    for (int i = 0; i < count; i++)
        shares[i] = (Share){blocks * i / count, blocks * (i + 1) / count};
    const double start = omp_get_wtime();
    double busy = 0;
#pragma omp parallel num_threads(threads) reduction(+ : busy)
    {
        const double arrival = omp_get_wtime();
        take_blocks(shares, count, 1 + blocks / (32 * threads), run, args);
        busy += omp_get_wtime() - arrival;
    }
    const double end = omp_get_wtime();
    credit = MIN(credit + busy - (end - start), MOST_CREDIT);
    if (credit < -MOST_DEBT) {
        alone_until = end + MIN(-credit * RETREAT, LONGEST_RETREAT);
        credit = 0;
    }
}
