// Copying runs of draws between tables that have room for different numbers of them.
#ifndef KILOCHAIN_KERNELS_FIT_COPY_H
#define KILOCHAIN_KERNELS_FIT_COPY_H

#include "kernels/types.h"

typedef struct {
    double *to;         // [column][to_chains][to_stride]
    const double *from; // [column][from_chains][from_stride]
    int64_t to_stride, from_stride;
    int64_t length; // Of each run.
    int64_t chains, from_chains, to_chains;
} CopyArgs;

#endif
