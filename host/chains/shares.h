// Sharing a run's tiles among the devices of all ranks. A process that is alone has one share.
//
// A tile holds the same chains wherever it runs, so the draws do not depend on the shares. The
// first share's device, the lead, holds the fit.
#ifndef KILOCHAIN_CHAINS_SHARES_H
#define KILOCHAIN_CHAINS_SHARES_H

#include "host/fit/fit.h"
#include "host/fit/move.h"

typedef struct {
    Device *device;
    int64_t first_tile, tiles; // At least one.
    GPtrArray *parcels;        // On their way to the lead.
} Share;

typedef struct {
    int count;
    Share *items;
} Shares;

kc_status shares_open(Arena *arena, Device *lead, kc_device_options options, int64_t tiles,
                      Shares *shares, kc_error *error);

// Says so if some ranks have no share.
void shares_warn(const Shares *shares, kc_fit *fit);

// Does the work for all shares at once, the first on this thread, and returns the first failure.
typedef kc_status ShareWork(void *context, int share, kc_error *error);
kc_status shares_run(const Shares *shares, ShareWork *work, void *context, kc_error *error);

// In such work: copy_runs from the share's device to the lead, where it is queued when all the work
// has ended.
kc_status share_send(Share *share, int64_t columns, CopyArgs runs, kc_error *error);

#endif
