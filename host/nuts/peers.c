#include "host/nuts/peers.h"

#include <string.h>

struct Peer {
    Sampler sampler; // Its reports are a part of the lead's.
    Share *share;
    Arena *round;  // Owns its record...
    int first_row; // ...which stands for the rows of the lead's from this one on.
    int sent;      // The draws of that record which the lead has.
    bool is_at_rest;
};

static int peer_count(const Sampler *lead) { return lead->shares.count - 1; }

static void free_round(void *peer) { arena_free(((Peer *)peer)->round); }

kc_status peers_open(Sampler *lead, const kc_progress *progress, kc_error *error) {
    lead->peers = ARENA_NEW(lead->arena, Peer, peer_count(lead));
    for (int i = 0; i < peer_count(lead); i++) {
        Peer *peer = arena_adopt(lead->arena, &lead->peers[i], free_round);
        Share *share = peer->share = &lead->shares.items[i + 1];
        const int chains = sampler_chains_in(lead, share);
        peer->sampler = (Sampler){lead->arena,
                                  share->device,
                                  lead->density,
                                  lead->code,
                                  lead->shape,
                                  .args = lead->args,
                                  .is_whitened = true,
                                  .chain_count = chains,
                                  .chains = ARENA_NEW(lead->arena, Chain, chains),
                                  .reports = lead->reports + share->first_tile};
        peer->sampler.args.first_chain = (int)share->first_tile * lead->shape.lanes;
        peer->sampler.args.chain_count = chains;
        TRY(sampler_equip(&peer->sampler, lead->chain_count, progress, error));
    }
    return KC_OK;
}

// Takes the peer's chains from the lead's, and returns the count of their rows in the record. Rows
// are in the order of chains, so a peer's are all together.
static int take_chains(Peer *peer, const Sampler *lead) {
    Chain *chains = peer->sampler.chains;
    memcpy(chains, lead->chains + peer->sampler.args.first_chain,
           peer->sampler.chain_count * sizeof(Chain));
    int rows = 0;
    for (int c = 0; c < peer->sampler.chain_count; c++) {
        if (chains[c].phase == CHAIN_RESTING || chains[c].row < 0) {
            chains[c].row = -1;
            continue;
        }
        if (rows == 0)
            peer->first_row = chains[c].row;
        chains[c].row = rows++;
    }
    return rows;
}

static Record record_like(const Peer *peer, Record record, int rows) {
    Device *device = peer->sampler.device;
    const int64_t draws = (int64_t)rows * record.draws;
    const int64_t values = draws * peer->sampler.density->dimension;
    record.rows = rows;
    record.positions = DEVICE_NEW(device, peer->round, double, values);
    if (record.gradients)
        record.gradients = DEVICE_NEW(device, peer->round, double, values);
    if (record.statistics)
        record.statistics =
            device_allocate(device, peer->round, draws * STATISTIC_COUNT, sizeof(double));
    return record;
}

typedef struct {
    const Sampler *lead;
    const Round *round;
    const double *points; // [chain][dimension], on the host.
} Beginning;

static kc_status begin_share(void *context, int share, G_GNUC_UNUSED kc_error *error) {
    const Beginning *beginning = context;
    if (share == 0)
        return KC_OK;
    Peer *peer = &beginning->lead->peers[share - 1];
    Sampler *sampler = &peer->sampler;
    arena_free(peer->round);
    peer->round = arena_new();
    peer->sent = 0;
    peer->is_at_rest = false;
    Round round = *beginning->round;
    round.record = record_like(peer, round.record, take_chains(peer, beginning->lead));
    const int64_t dimension = sampler->density->dimension;
    device_upload(sampler->device, sampler->args.points,
                  beginning->points + sampler->args.first_chain * dimension,
                  sampler->chain_count * dimension * sizeof(double));
    sampler_begin(sampler, &round);
    return KC_OK;
}

void peers_begin(Sampler *lead, const Round *round) {
    const size_t values = (size_t)lead->chain_count * lead->density->dimension;
    g_autofree double *points = g_new(double, values + 1);
    kc_error kept_by_device;
    if (device_download(lead->device, points, lead->args.points, values * sizeof(double),
                        &kept_by_device) == KC_OK)
        shares_run(&lead->shares, begin_share, &(Beginning){lead, round, points}, &kept_by_device);
}

// The draws that all of the peer's rows have.
static int count_recorded(const Peer *peer) {
    const Sampler *sampler = &peer->sampler;
    const Record *record = &sampler->args.record;
    int least = record->draws;
    for (int c = 0; c < sampler->chain_count && !peer->is_at_rest; c++)
        if (sampler->chains[c].row >= 0)
            least = MIN(least, sampler->chains[c].tally.iterations / record->thin);
    return least;
}

// Sends the new draws of one of the record's arrays, [columns][row][draws][width], if it has that.
static kc_status send_array(const Peer *peer, const Record *whole, double *to, const double *from,
                            int columns, int64_t width, kc_error *error) {
    const int64_t rows = peer->sampler.args.record.rows, stride = whole->draws * width;
    if (!to || rows == 0)
        return KC_OK;
    const CopyArgs runs = {
        .to = to + peer->first_row * stride + peer->sent * width,
        .from = from + peer->sent * width,
        .to_stride = stride,
        .from_stride = stride,
        .length = (count_recorded(peer) - peer->sent) * width,
        .chains = rows,
        .from_chains = rows,
        .to_chains = whole->rows,
    };
    return share_send(peer->share, columns, runs, error);
}

static kc_status send_results(Peer *peer, const NutsArgs *lead, kc_error *error) {
    const NutsArgs *own = &peer->sampler.args;
    const Record *to = &lead->record, *from = &own->record;
    const int64_t dimension = peer->sampler.density->dimension, chains = own->chain_count;
    TRY(send_array(peer, to, to->positions, from->positions, 1, dimension, error));
    TRY(send_array(peer, to, to->gradients, from->gradients, 1, dimension, error));
    TRY(send_array(peer, to, to->statistics, from->statistics, STATISTIC_COUNT, 1, error));
    peer->sent = count_recorded(peer);
    if (!peer->is_at_rest)
        return KC_OK;
    double *points = lead->points + own->first_chain * dimension;
    return share_send(
        peer->share, 1,
        (CopyArgs){points, own->points, dimension, dimension, dimension, chains, chains, chains},
        error);
}

typedef struct {
    Sampler *lead;
    const char *phase;
} Advance;

static kc_status advance_share(void *context, int share, kc_error *error) {
    const Advance *advance = context;
    if (share == 0)
        return sampler_advance(advance->lead, advance->phase, error);
    Peer *peer = &advance->lead->peers[share - 1];
    Sampler *sampler = &peer->sampler;
    if (peer->is_at_rest) {
        memset(sampler->reports, 0, peer->share->tiles * sizeof(TileReport));
        return KC_OK;
    }
    sampler->args.max_steps = advance->lead->args.max_steps;
    TRY(sampler_advance(sampler, advance->phase, error));
    TRY(device_download(sampler->device, sampler->chains, sampler->args.chains,
                        sampler->chain_count * sizeof(Chain), error));
    peer->is_at_rest = true;
    for (int64_t tile = 0; tile < peer->share->tiles; tile++)
        peer->is_at_rest &= sampler->reports[tile].iterations_left == 0;
    return send_results(peer, &advance->lead->args, error);
}

kc_status peers_advance(Sampler *lead, const char *phase, kc_error *error) {
    return shares_run(&lead->shares, advance_share, &(Advance){lead, phase}, error);
}

void peers_read_chains(Sampler *lead) {
    for (int i = 0; i < peer_count(lead); i++) {
        const Sampler *sampler = &lead->peers[i].sampler;
        Chain *chains = lead->chains + sampler->args.first_chain;
        for (int c = 0; c < sampler->chain_count; c++) {
            const int row = chains[c].row;
            chains[c] = sampler->chains[c];
            chains[c].row = row;
        }
    }
}
