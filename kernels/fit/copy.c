#include "kernels/fit/copy.h"
#include "kernels/portable.h"

// A block takes one chain of one column.
KERNEL(copy_runs, CopyArgs) {
    const int64_t run = block / args->chains * args->from_chains + block % args->chains;
    const double *RESTRICT from = args->from + run * args->from_stride;
    double *RESTRICT to = args->to + block * args->to_stride;
    FOR_BLOCK (i, args->length)
        to[i] = from[i];
}
