// A sampler's state as bytes. The sampler lists its state once, in a function that both saves and
// loads it. A change to any such list, or to a structure in one, needs a new CHECKPOINT_VERSION.
#ifndef KILOCHAIN_CHAINS_STATE_H
#define KILOCHAIN_CHAINS_STATE_H

#include "host/device/device.h"

enum { CHECKPOINT_VERSION = 1 };

typedef struct {
    Device *device;
    GString *saved;     // What is saved goes on its end. NULL when loading.
    const char *loaded; // What is yet to be loaded...
    size_t left;        // ...and its size.
    bool is_wrong;      // What was loaded does not suit the sampler.
} SamplerState;

typedef void ListState(void *sampler, SamplerState *state);

// A failure of the device stays with it.
void state_on_host(SamplerState *state, void *memory, size_t bytes);
void state_on_device(SamplerState *state, void *memory, size_t bytes);
#define STATE_OF(state, variable) state_on_host(state, &(variable), sizeof(variable))

// A number from 0 to `most`, such as the length of what follows.
void state_count(SamplerState *state, int *count, int most);

#endif
