// How long to sample for a verdict that holds at a given effective sample size.
#ifndef KILOCHAIN_SUMMARY_TARGET_H
#define KILOCHAIN_SUMMARY_TARGET_H

#include "host/fit/fit.h"

// Start from the ESS alone.
typedef struct {
    double ess;
    double last_ess, last_draws; // At the previous look.
} EssTarget;

// Sets *draws to the number that each chain should have in all. That is the number that it has if
// the target is met, or if more would not meet it, of which the fit then warns.
kc_status target_next_draws(EssTarget *target, kc_fit *fit, const kc_progress *progress, int *draws,
                            kc_error *error);

#endif
