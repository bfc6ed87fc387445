// What the hosts of the Gibbs samplers share.
#ifndef KILOCHAIN_GIBBS_RUN_H
#define KILOCHAIN_GIBBS_RUN_H

#include "host/chains/pacer.h"
#include "host/gibbs/spread.h"
#include "kilochain/priors.h"

// Fails unless the number is positive and finite. The name is the subject of the message.
kc_status check_positive(const char *name, double value, kc_error *error);
kc_status check_gamma_prior(const char *name, kc_gamma prior, kc_error *error);

// Allocates the run, and makes the schedule for iterations of this many sweeps.
kc_status gibbs_schedule(Run *run, int sweeps, Schedule *schedule, kc_error *error);

typedef struct {
    Schedule *schedule;                                  // Among the lead's kernels' arguments.
    void (*launch)(void *sampler, int first, int count); // Queues these sweeps of every chain.
    ListState *list_state;
    void *sampler;
} Sweeper;

// Takes chains that have been started, and runs what is left of warm-up and of sampling. Meanwhile
// the device may compile the reducer.
kc_status gibbs_iterate(Run *run, Sweeper sweeper, const kc_progress *progress, kc_error *error);

#endif
