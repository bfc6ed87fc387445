// A series' guide (kernels/dlm/args.h), which its chains learn together in warm-up. It shapes
// proposals only, and is frozen before any draw is kept.
#ifndef KILOCHAIN_DLM_GUIDE_H
#define KILOCHAIN_DLM_GUIDE_H

typedef struct {
    const double *memory; // [tile][slot][lane], that of the series' chains.
    int chains, lanes;
    int sweeps; // That each chain has summed.
} PooledSums;

// A spread of 1 about the centre, which the caller has set.
void guide_start(double *guide, int variances);

void guide_learn(double *guide, int variances, const PooledSums *sums);

#endif
