// A Gibbs sampler spread over the devices of all ranks, each of which sweeps its share of the
// tiles.
//
// Every device numbers tiles and chains as the whole run does. Draws reach the fit after each
// launch; the chains' memory comes to the lead only when it is asked for. A failure on any device
// stays with the lead.
#ifndef KILOCHAIN_GIBBS_SPREAD_H
#define KILOCHAIN_GIBBS_SPREAD_H

#include "host/chains/shares.h"
#include "host/run/run.h"
#include "kernels/gibbs/schedule.h"

typedef struct Part Part;

typedef struct {
    Run *run;
    Shares shares;
    int groups;          // Of the run's chains. If several, they are each variable's first index.
    int64_t tile_values; // In one tile's memory.
    Part *parts;         // [share]
} Spread;

// The tiles that hold one group of the run's chains.
int gibbs_tiles(const kc_fit *fit);

kc_status spread_open(Spread *spread, Run *run, int groups, kc_error *error);

// Takes the schedule among the arguments of a share's kernels, and suits it to that device. Returns
// the chains' memory there, [tile][tile_values], all zeros.
double *spread_enlist(Spread *spread, int share, Schedule *schedule, int64_t tile_values);

// Queues these sweeps on one share's device.
typedef void LaunchSweeps(void *sampler, int share, int first, int count);
void spread_sweep(const Spread *spread, LaunchSweeps *launch, void *sampler, int first, int count);

// Brings the memory of all chains to the lead's.
void spread_gather(const Spread *spread);

// Saves or loads that memory.
void spread_list_state(const Spread *spread, SamplerState *state);

#endif
