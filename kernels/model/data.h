// A model's data on the device, as the host passes it to a kernel.
#ifndef KILOCHAIN_KERNELS_MODEL_DATA_H
#define KILOCHAIN_KERNELS_MODEL_DATA_H

#include "kernels/types.h"

typedef struct {
    const double *reals;
    const int32_t *ints;
    const volatile int32_t *is_cancelled; // Or NULL. Once it is set, no result is wanted.
} ModelData;

#endif
