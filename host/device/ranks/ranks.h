// The devices of other ranks, after kc_ranks_join.
//
// Rank 0 runs the ordinary program. Every other rank only serves the calls of backend.h on a device
// of its own, and needs no files and no compiler. A process that is alone has one rank.
#ifndef KILOCHAIN_DEVICE_RANKS_RANKS_H
#define KILOCHAIN_DEVICE_RANKS_RANKS_H

#include "host/device/device.h"

int ranks_count(void);

// This rank's place among those of its machine, from 0.
int ranks_place(void);

// The threads that it should take unless the user says, or 0 for OpenMP's own choice.
int ranks_threads(void);

// The cores by which to choose defaults. A launcher's binding must not change the draws.
int ranks_machine_cores(void);

// Fills devices[count] with the lead, which is rank 0's, and one like it on each of the next ranks.
// They end with the arena. Threads may each drive one of them at the same time.
kc_status ranks_open_devices(Arena *arena, Device *lead, kc_device_options options, int count,
                             Device **devices, kc_error *error);

#endif
