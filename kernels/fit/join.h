// Putting each chain's later draws after its earlier ones.
#ifndef KILOCHAIN_KERNELS_FIT_JOIN_H
#define KILOCHAIN_KERNELS_FIT_JOIN_H

#include "kernels/types.h"

typedef struct {
    double *whole;                 // [row][earlier_length + later_length]
    const double *earlier, *later; // [row][their own length]
    int64_t earlier_length, later_length;
} JoinArgs;

#endif
