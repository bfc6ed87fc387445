#include "kernels/fit/copy.h"
#include "kernels/portable.h"

// A block takes one chain of one column.
KERNEL(copy_runs, CopyArgs) {
    const int64_t column = block / args->chains, chain = block % args->chains;
    const double *RESTRICT from =
        args->from + (column * args->from_chains + chain) * args->from_stride;
    double *RESTRICT to = args->to + (column * args->to_chains + chain) * args->to_stride;
    FOR_BLOCK (i, args->length)
        to[i] = from[i];
}
