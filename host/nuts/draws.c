#include "host/nuts/draws.h"

#include <string.h>

#include "host/base/clock.h"
#include "host/fit/move.h"

enum { MOST_VALUES_TAKEN = 1 << 22 }; // At once.

static const double RECORD_PART = 0.125; // Of the memory.

typedef struct {
    Drawing *drawing;
    Run *run;
    DrawSink sink;
    Round round;
    int taken, most_taken; // Draws: so far, and at once.
    double *positions;     // [chain][most_taken][dimension], on the device.
    double clock;          // When the run's time was last counted.
} Harvest;

static size_t point_bytes(const Sampler *sampler) {
    return sizeof(double) * sampler->chain_count * sampler->density->dimension;
}

void drawing_open(Drawing *drawing, Sampler *sampler) {
    *drawing = (Drawing){
        .sampler = sampler,
        .points = device_allocate(sampler->device, sampler->arena, point_bytes(sampler), 1),
        .chains = ARENA_NEW(sampler->arena, Chain, sampler->chain_count),
    };
}

void drawing_reset(Drawing *drawing) {
    for (int c = 0; c < drawing->sampler->chain_count; c++)
        drawing->sampler->chains[c].tally = (Tally){0};
    drawing->iterations = 0;
}

void drawing_list_state(Drawing *drawing, SamplerState *state) {
    Sampler *sampler = drawing->sampler;
    const bool is_ahead = drawing->is_in_round;
    STATE_OF(state, drawing->iterations);
    STATE_OF(state, sampler->gradients);
    STATE_OF(state, sampler->is_whitened);
    state_on_host(state, is_ahead ? drawing->chains : sampler->chains,
                  sampler->chain_count * sizeof(Chain));
    state_on_device(state, is_ahead ? drawing->points : sampler->args.points, point_bytes(sampler));
}

static void begin_round(Drawing *drawing, const Round *round) {
    Sampler *sampler = drawing->sampler;
    for (int c = 0; c < sampler->chain_count; c++) {
        Chain *chain = &sampler->chains[c];
        Tally tally = chain->tally;
        drawing->iterations += tally.iterations;
        tally.iterations = 0;
        order_chain(chain, CHAIN_TO_CONTINUE, false, c);
        chain->tally = tally;
    }
    sampler_begin(sampler, round);
    memcpy(drawing->chains, sampler->chains, sampler->chain_count * sizeof(Chain));
    device_copy(sampler->device, drawing->points, sampler->args.points, point_bytes(sampler));
    drawing->is_in_round = true;
}

// The draws of this round that every chain has made.
static int count_ready(const Sampler *sampler, int thin) {
    int least = G_MAXINT;
    for (int c = 0; c < sampler->chain_count; c++)
        least = MIN(least, sampler->chains[c].tally.iterations);
    return least / thin;
}

// Copies these draws of the record to to[chain][count][dimension].
static void copy_positions(const Harvest *h, int first, int count, double *to) {
    const Sampler *sampler = h->drawing->sampler;
    const Record *record = &h->round.record;
    const int64_t dimension = sampler->density->dimension;
    copy_runs(sampler->device, 1,
              (CopyArgs){to, record->positions + first * dimension, count * dimension,
                         record->draws * dimension, count * dimension, record->rows, record->rows,
                         record->rows});
}

static kc_status take_draws(Harvest *h, int count, kc_error *error) {
    Drawing *drawing = h->drawing;
    Sampler *sampler = drawing->sampler;
    const Record *record = &h->round.record;
    kc_fit *fit = h->run->fit;
    copy_runs(sampler->device, STATISTIC_COUNT,
              (CopyArgs){fit->values + (fit->run.draws - fit->first_held),
                         record->statistics + h->taken, fit->capacity, record->draws, count,
                         record->rows, record->rows, record->rows});
    // The whole record can be converted where it is, since the chains are then at its last points.
    const bool is_whole = count == record->draws;
    double *positions = is_whole ? record->positions : h->positions;
    if (!is_whole)
        copy_positions(h, h->taken, count, positions);
    sampler_convert(sampler, positions, (int64_t)record->rows * count, UNWHITEN_POSITIONS);
    TRY(h->sink.take(h->sink.context, positions, count, sampler->done, error));

    h->taken += count;
    drawing->is_in_round = h->taken < record->draws;
    if (drawing->is_in_round)
        copy_positions(h, h->taken - 1, 1, drawing->points);
    for (int c = 0; c < sampler->chain_count; c++) {
        drawing->chains[c].transitions += count * record->thin;
        drawing->chains[c].tally = sampler->chains[c].tally;
    }
    const double now = clock_seconds();
    fit->run.seconds.sampling += now - h->clock;
    fit->run.gradients = sampler->gradients;
    h->clock = now;
    return run_advance(h->run, count, error);
}

static kc_status harvest_round(Harvest *h, kc_error *error) {
    Sampler *sampler = h->drawing->sampler;
    begin_round(h->drawing, &h->round);
    for (bool is_at_rest = false; !is_at_rest;) {
        TRY(sampler_launch(sampler, &h->round, &is_at_rest, error));
        TRY(sampler_read_chains(sampler, error));
        for (const int ready = count_ready(sampler, h->round.record.thin); h->taken < ready;)
            TRY(take_draws(h, MIN(MIN(ready - h->taken, h->most_taken), run_room(h->run)), error));
    }
    return KC_OK;
}

kc_status drawing_run(Drawing *drawing, const Metric *metric, Run *run, DrawSink sink,
                      kc_error *error) {
    Device *device = drawing->sampler->device;
    const kc_run *so_far = &run->fit->run;
    const int64_t chains = so_far->chains, dimension = drawing->sampler->density->dimension;
    const double affordable = RECORD_PART * (double)device_traits(device)->info.memory_bytes /
                              sizeof(double) / (double)(chains * (dimension + STATISTIC_COUNT));
    while (so_far->draws < run->goal) {
        g_autoptr(Arena) arena = arena_new();
        const int draws = (int)CLAMP(affordable, 1, run->goal - so_far->draws);
        const Record record = {DEVICE_NEW(device, arena, double, chains *draws *dimension),
                               NULL,
                               DEVICE_NEW(device, arena, double, chains *draws *STATISTIC_COUNT),
                               so_far->chains,
                               draws,
                               so_far->thin};
        Harvest h = {drawing, run, sink, .clock = clock_seconds()};
        h.round = (Round){metric,
                          draws * so_far->thin,
                          so_far->max_depth,
                          record,
                          "sampling",
                          (double)so_far->draws / run->goal,
                          (double)(so_far->draws + draws) / run->goal};
        h.most_taken = (int)CLAMP(MOST_VALUES_TAKEN / (chains * MAX(dimension, 1)), 1, draws);
        h.positions = DEVICE_NEW(device, arena, double, chains *h.most_taken *dimension);
        TRY(device_finish(device, error));
        TRY(harvest_round(&h, error));
    }
    return KC_OK;
}
