// Warm-up, in which all chains learn one metric and one step size together.
//
// It has three stages, each a series of rounds with the pooling between them:
//   1. Chains climb to the typical set, each with its own step size, in short rounds.
//   2. Rounds grow until chains mix within one, so that its pool can be trusted with the metric.
//   3. Under that metric one step size is tuned, and the acceptance target with it.
// In the first two, chains that fall far behind get rounds of their own (strays.c).
#ifndef KILOCHAIN_NUTS_WARMUP_H
#define KILOCHAIN_NUTS_WARMUP_H

#include "host/nuts/rounds.h"

// Starts the chains and warms them up. Leaves each with its step size and the metric with the
// crowd, and sets the run's warmup, restarts and adapt_delta.
kc_status warm_up(Warmup *warmup, Sampler *sampler, kc_run *run, kc_error *error);

// Tunes the step size again, to this acceptance, and adds that to the run's warm-up.
kc_status warm_up_further(Warmup *warmup, kc_run *run, double target, kc_error *error);

#endif
