// What the kernels of a Gibbs sampler are told about their run.
#ifndef KILOCHAIN_KERNELS_GIBBS_SCHEDULE_H
#define KILOCHAIN_KERNELS_GIBBS_SCHEDULE_H

#include "kernels/types.h"

typedef struct {
    uint64_t seed;
    int chains, superchain_size;
    int warmup, thin;         // In sweeps.
    int first, count;         // The sweeps of this launch.
    double *values;           // [column][chain][capacity], the fit's table...
    int first_held, capacity; // ...which begins at this draw.
    const int64_t *places;    // [sampler's column]: its column there, or -1 if it is not kept.
} Schedule;

typedef struct {
    double shape, rate;
} GammaPrior;

#endif
