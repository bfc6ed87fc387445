// Drawing after warm-up.
//
// Chains run freely through a round as long as the memory allows. After each launch, the draws that
// all have made are taken from its record. A chain's state at a draw is only that point and its
// count of transitions, so a checkpoint holds that, and no chain ever waits for one.
#ifndef KILOCHAIN_NUTS_DRAWS_H
#define KILOCHAIN_NUTS_DRAWS_H

#include "host/nuts/nuts.h"
#include "host/nuts/sampler.h"

typedef struct {
    Sampler *sampler;
    // While a round is under way, the chains as they were at the last draw that was taken.
    bool is_in_round;
    double *points;     // [chain][dimension], on the device.
    Chain *chains;      // [chain]. Their tallies count all that they have done since warm-up.
    int64_t iterations; // Of all chains, in earlier rounds.
} Drawing;

void drawing_open(Drawing *drawing, Sampler *sampler);

// Clears the tallies.
void drawing_reset(Drawing *drawing);

// Draws until the run is at its goal.
kc_status drawing_run(Drawing *drawing, const Metric *metric, Run *run, DrawSink sink,
                      kc_error *error);

// The sampler's state, in warm-up too.
void drawing_list_state(Drawing *drawing, SamplerState *state);

#endif
