#include "host/gibbs/spread.h"

struct Part {
    Schedule *schedule;
    double *chains;
};

int gibbs_tiles(const kc_fit *fit) {
    return (fit->run.chains - 1) / device_traits(fit->device)->info.lanes + 1;
}

static size_t chain_bytes(const Spread *spread) {
    return sizeof(double) * spread->groups * gibbs_tiles(spread->run->fit) * spread->tile_values;
}

kc_status spread_open(Spread *spread, Run *run, int groups, kc_error *error) {
    *spread = (Spread){run, .groups = groups};
    TRY(shares_open(run->arena, run->fit->device, run->options->device,
                    (int64_t)groups * gibbs_tiles(run->fit), &spread->shares, error));
    shares_warn(&spread->shares, run->fit);
    spread->parts = ARENA_NEW(run->arena, Part, spread->shares.count);
    return KC_OK;
}

// From the lead's memory to a share's.
static void hand_out(const Spread *spread, int share, void *to, const void *from, size_t bytes) {
    g_autofree void *copy = g_malloc(bytes);
    if (device_download(spread->run->fit->device, copy, from, bytes, &(kc_error){0}) == KC_OK)
        device_upload(spread->shares.items[share].device, to, copy, bytes);
}

double *spread_enlist(Spread *spread, int share, Schedule *schedule, int64_t tile_values) {
    spread->tile_values = tile_values;
    const Run *run = spread->run;
    Device *device = spread->shares.items[share].device;
    if (share > 0) {
        int64_t *places = DEVICE_NEW(device, run->arena, int64_t, run->place_count);
        hand_out(spread, share, places, run->places, run->place_count * sizeof *places);
        schedule->places = places;
        schedule->values = NULL;
    }
    double *chains = device_allocate(device, run->arena, chain_bytes(spread), 1);
    device_zero(device, chains, chain_bytes(spread));
    spread->parts[share] = (Part){schedule, chains};
    return chains;
}

static void run_everywhere(const Spread *spread, ShareWork *work, void *context) {
    kc_error error;
    if (shares_run(&spread->shares, work, context, &error) != KC_OK)
        device_fail(spread->run->fit->device, &error);
}

// The count of chains, of all groups, in the tiles before this one.
static int64_t chains_before(const kc_fit *fit, int64_t tile) {
    const int64_t lanes = device_traits(fit->device)->info.lanes, size = gibbs_tiles(fit);
    return tile / size * fit->run.chains + tile % size * lanes;
}

// A table is [element][group][chain][capacity], so a share's chains are together in each element.
static kc_status send_draws(const Spread *spread, int share, kc_error *error) {
    const kc_fit *fit = spread->run->fit;
    const Schedule *to = spread->parts[0].schedule, *from = spread->parts[share].schedule;
    Share *own = &spread->shares.items[share];
    const int64_t first = chains_before(fit, own->first_tile);
    const int64_t all = (int64_t)spread->groups * fit->run.chains;
    const CopyArgs runs = {
        .to = to->values + first * to->capacity + (from->first_held - to->first_held),
        .from = from->values + first * from->capacity,
        .to_stride = to->capacity,
        .from_stride = from->capacity,
        .length = from->capacity,
        .chains = chains_before(fit, own->first_tile + own->tiles) - first,
        .from_chains = all,
        .to_chains = all,
    };
    return share_send(own, fit->columns / spread->groups, runs, error);
}

typedef struct {
    const Spread *spread;
    LaunchSweeps *launch;
    void *sampler;
    int first, count;
} Sweeps;

static int draws_in(const Schedule *schedule, int sweeps) {
    return MAX(sweeps - schedule->warmup, 0) / schedule->thin;
}

// The lead writes into the fit. Any other has a table for the draws of this launch alone.
static kc_status sweep_share(void *context, int share, kc_error *error) {
    const Sweeps *sweeps = context;
    const Spread *spread = sweeps->spread;
    if (share == 0) {
        sweeps->launch(sweeps->sampler, share, sweeps->first, sweeps->count);
        return KC_OK;
    }
    Device *device = spread->shares.items[share].device;
    Schedule *schedule = spread->parts[share].schedule;
    g_autoptr(Arena) arena = arena_new();
    schedule->first_held = draws_in(schedule, sweeps->first);
    schedule->capacity = draws_in(schedule, sweeps->first + sweeps->count) - schedule->first_held;
    const int64_t rows = spread->run->fit->columns * schedule->chains;
    schedule->values = device_allocate(device, arena, rows * schedule->capacity, sizeof(double));
    sweeps->launch(sweeps->sampler, share, sweeps->first, sweeps->count);
    TRY(device_finish(device, error));
    const kc_status status = send_draws(spread, share, error);
    schedule->values = NULL; // It is about to be freed, and other kernels take the schedule too.
    return status;
}

void spread_sweep(const Spread *spread, LaunchSweeps *launch, void *sampler, int first, int count) {
    run_everywhere(spread, sweep_share, &(Sweeps){spread, launch, sampler, first, count});
}

static kc_status gather_share(void *context, int share, kc_error *error) {
    const Spread *spread = context;
    if (share == 0)
        return KC_OK;
    Share *own = &spread->shares.items[share];
    const int64_t size = spread->tile_values, first = own->first_tile * size, tiles = own->tiles;
    double *to = spread->parts[0].chains + first, *from = spread->parts[share].chains + first;
    return share_send(own, 1, (CopyArgs){to, from, size, size, size, tiles, tiles, tiles}, error);
}

void spread_gather(const Spread *spread) { run_everywhere(spread, gather_share, (void *)spread); }

void spread_list_state(const Spread *spread, SamplerState *state) {
    double *all = spread->parts[0].chains;
    if (state->saved)
        spread_gather(spread);
    state_on_device(state, all, chain_bytes(spread));
    for (int share = 1; share < spread->shares.count && !state->saved; share++) {
        const Share *own = &spread->shares.items[share];
        const int64_t first = own->first_tile * spread->tile_values;
        hand_out(spread, share, spread->parts[share].chains + first, all + first,
                 own->tiles * spread->tile_values * sizeof(double));
    }
}
