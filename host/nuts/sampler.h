// The NUTS kernel with its memory, and the running of one round (see kernels/nuts/args.h).
#ifndef KILOCHAIN_NUTS_SAMPLER_H
#define KILOCHAIN_NUTS_SAMPLER_H

#include "host/chains/pacer.h"
#include "host/chains/shares.h"
#include "host/model/code.h"
#include "kernels/nuts/args.h"
#include "kilochain/stan.h"

enum { WIDEST_PACK = 8 }; // Values. No device pads a chain's vectors to a larger multiple.

typedef struct Feed Feed;
typedef struct Peer Peer;

typedef struct {
    Arena *arena;
    Device *device;
    const Density *density;
    const ModelCode *code;
    TileShape shape;
    Kernel *advance, *convert;
    Feed *feed;              // NULL unless the density is split.
    double *scratch, *dense; // On the device, for ConvertArgs and Metric.
    NutsArgs args;
    bool is_whitened; // Its points are. If not, they are in the model's coordinates.
    Pacer pacer;
    int chain_count;     // Those that it holds between rounds. It runs the first args.chain_count.
    Chain *chains;       // [chain], the host's copy: orders before a round, tallies after it.
    TileReport *reports; // [tile]
    int64_t gradients;   // In all rounds so far.
    double done;         // Of the phase, as last reported.
    Shares shares;
    Peer *peers; // They run the rest; or NULL.
} Sampler;

typedef struct {
    const Metric *metric; // In the host's memory.
    int iterations, max_depth;
    Record record;
    const char *phase;
    double done_before, done_after; // The round's part in that phase, for progress.
} Round;

// Compiles the kernel and allocates from the arena. Every chain is at rest.
kc_status sampler_open(Sampler *sampler, const Density *density, const kc_sample_options *options,
                       const kc_run *run, kc_error *error);

// Clears the chain's tally, and has it take part in the next round.
void order_chain(Chain *chain, ChainPhase order, bool tunes_step, int row);

// Runs the chains that have orders until all are at rest. Leaves the points and the record in the
// model's coordinates, so that the next round may have another metric.
kc_status sampler_run(Sampler *sampler, const Round *round, kc_error *error);

// The parts of that, for rounds under one metric. They leave all whitened, since converting rounds
// the points, and so the draws do not depend on where one such round ends and the next begins.
void sampler_begin(Sampler *sampler, const Round *round);
kc_status sampler_launch(Sampler *sampler, const Round *round, bool *is_at_rest, kc_error *error);
kc_status sampler_read_chains(Sampler *sampler, kc_error *error);

// Converts rows[count][dimension], on the device, under the latest round's metric.
void sampler_convert(Sampler *sampler, double *rows, int64_t count, Conversion conversion);

void sampler_copy_point(Sampler *sampler, int to, int from);

// The cause of most rejections in the chains' tallies, or NULL if the model rejected nothing.
const char *sampler_main_cause(const Sampler *sampler);

// For peers.c: the count of a share's chains; getting kernels and memory on the sampler's device,
// for its part of a run of this many chains; and one launch there, with its reports.
int sampler_chains_in(const Sampler *sampler, const Share *share);
kc_status sampler_equip(Sampler *sampler, int run_chains, const kc_progress *progress,
                        kc_error *error);
kc_status sampler_advance(Sampler *sampler, const char *phase, kc_error *error);

// The source of the kernel for this density and shape.
char *sampler_source(const Density *density, const DeviceTraits *traits, TileShape shape,
                     int chains, Arena *arena);

#endif
