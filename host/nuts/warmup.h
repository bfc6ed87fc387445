// Warm-up, in which all chains learn one metric and one step size together.
//
// It has three stages, each a series of rounds with the pooling between them:
//   1. Chains climb to the typical set, each with its own step size, in short rounds.
//   2. Rounds grow until chains mix within one, so that its pool can be trusted with the metric.
//   3. Under that metric one step size is tuned, and the acceptance target with it.
// In the first two, chains that fall far behind get rounds of their own (strays.c).
#ifndef KILOCHAIN_NUTS_WARMUP_H
#define KILOCHAIN_NUTS_WARMUP_H

#include "host/chains/state.h"
#include "host/nuts/rounds.h"

// Takes the next round, with any that strays need. At STAGE_WARM each chain has its step size, the
// crowd has the metric, and the run has its warmup, restarts and adapt_delta.
kc_status warmup_advance(Warmup *warmup, kc_error *error);

// Goes back to tuning the step size, to this acceptance, after the chains have made this many more
// iterations.
void warmup_reopen(Warmup *warmup, int iterations, double target);

// Between those calls.
void warmup_list_state(Warmup *warmup, SamplerState *state);

#endif
