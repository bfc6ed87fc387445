#include "kernels/fit/join.h"
#include "kernels/portable.h"

// A block takes a row.
KERNEL(join_rows, JoinArgs) {
    double *row = args->whole + block * (args->earlier_length + args->later_length);
    FOR_BLOCK (i, args->earlier_length)
        row[i] = args->earlier[block * args->earlier_length + i];
    FOR_BLOCK (i, args->later_length)
        row[args->earlier_length + i] = args->later[block * args->later_length + i];
}
