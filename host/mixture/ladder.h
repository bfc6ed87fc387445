// The data on the device, with ever thinner samples of it for warm-up to climb. On large data,
// chains that start with needless components are slow to lose them; on a small sample they are not.
#ifndef KILOCHAIN_MIXTURE_LADDER_H
#define KILOCHAIN_MIXTURE_LADDER_H

#include "host/device/device.h"
#include "host/mixture/problem.h"

enum { MAX_RUNGS = 16 };

typedef struct {
    MixtureData rungs[MAX_RUNGS]; // The whole data first.
    int count;
    int most_nodes; // In any rung's sketch.
} Ladder;

int slice_count(int points);

Ladder ladder_upload(Device *device, const MixtureProblem *problem, Arena *arena);

// The rungs share warm-up equally, and the last share and all later sweeps see the whole data.
MixtureData ladder_rung(const Ladder *ladder, int sweep, int warmup);

#endif
