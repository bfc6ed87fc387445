// Feeding the sampler gradients that are computed for all busy chains at once, as a split density
// needs. Each launch of the sampler then takes one step.
//
// A feed keeps nothing between calls. The chains that share a product follow from their phases
// alone, so where a call ends changes no draw.
#ifndef KILOCHAIN_NUTS_FEED_H
#define KILOCHAIN_NUTS_FEED_H

#include "host/nuts/sampler.h"

// The density for which the sampler is to be compiled: the split one, with kernels/nuts/fed.h for
// its code.
const Density *feed_density(Arena *arena, const Density *density);

// For a sampler that has its memory, and the program that holds its kernels. The count of the
// whole run's chains fixes the order of sums, whatever part of them the sampler has.
kc_status feed_open(Sampler *sampler, int run_chains, Program *program, kc_error *error);

// Does what a launch of nuts_advance and the download of its reports would.
kc_status feed_advance(Sampler *sampler, Grid grid, kc_error *error);

#endif
