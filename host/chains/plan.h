// From a sampler's options to the counts of its run.
#ifndef KILOCHAIN_CHAINS_PLAN_H
#define KILOCHAIN_CHAINS_PLAN_H

#include "host/base/error.h"
#include "kilochain/fit.h"

// What a sampler would choose on its device.
typedef struct {
    int chains;
    int warmup;      // May be KC_AUTOMATIC, for a sampler that ends warm-up by itself.
    int total_draws; // Kept by all chains together...
    int least_draws; // ...unless that leaves each fewer than this.
} ChainDefaults;

// Checks the options and fills the run's counts and seed. After warm-up a chain makes
// run->draws * run->thin iterations, and keeps the last of every run->thin. All of a chain's
// iterations can be numbered by an int, and run->superchain_size divides run->chains.
kc_status chains_plan(const kc_chain_options *options, ChainDefaults defaults, kc_run *run,
                      kc_error *error);

// The iterations of all chains that the options ask for, to estimate a job before it is checked.
double chains_iterations(const kc_chain_options *options, ChainDefaults defaults);

#endif
