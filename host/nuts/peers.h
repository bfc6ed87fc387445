// The samplers that run the lead sampler's later chains on other ranks.
//
// Between rounds the lead holds every chain. A round gives each peer its chains and their points,
// and each launch brings back what they have recorded. So warm-up and checkpoints know nothing of
// ranks.
#ifndef KILOCHAIN_NUTS_PEERS_H
#define KILOCHAIN_NUTS_PEERS_H

#include "host/nuts/sampler.h"

// A peer for each of the lead's shares but the first.
kc_status peers_open(Sampler *lead, const kc_progress *progress, kc_error *error);

// For a lead that has begun the round. A failure stays with its device.
void peers_begin(Sampler *lead, const Round *round);

// sampler_advance, for the lead and all its peers at once.
kc_status peers_advance(Sampler *lead, const char *phase, kc_error *error);

// Copies the peers' chains, as the latest launch left them, to the lead's.
void peers_read_chains(Sampler *lead);

#endif
