// What the kernels of a Gibbs sampler are told about their run.
#ifndef KILOCHAIN_KERNELS_GIBBS_SCHEDULE_H
#define KILOCHAIN_KERNELS_GIBBS_SCHEDULE_H

#include "kernels/types.h"

typedef struct {
    uint64_t seed;
    int chains, superchain_size;
    int warmup, thin; // In sweeps.
    int draws;        // Kept in each chain.
    int first, count; // The sweeps of this launch.
    double *values;   // [column][chain][draw], the fit's.
} Schedule;

typedef struct {
    double shape, rate;
} GammaPrior;

#endif
