#include "host/nuts/sampler.h"

#include <math.h>

#include "host/base/numerals.h"
#include "host/base/rounding.h"
#include "host/chains/task.h"
#include "host/model/shape.h"
#include "host/nuts/feed.h"
#include "host/nuts/metric.h"
#include "host/nuts/peers.h"

// With room for any device's padding.
static int64_t vector_slots(const Density *density) {
    return round_up(MAX(density->dimension, 1), WIDEST_PACK);
}

char *sampler_source(const Density *density, const DeviceTraits *traits, TileShape shape,
                     int chains, Arena *arena) {
    const size_t hot_bytes = sizeof(double) * HOT_VECTORS * vector_slots(density) * shape.lanes;
    return arena_printf(arena,
                        "%s#include \"kernels/model/model.h\"\n%s\n"
                        "#define DIMENSION %d\n#define HOT_ON_CHIP %d\n"
                        "#include \"kernels/nuts/sampler.h\"\n",
                        is_crowded(shape, traits, chains) ? "#define TILE_IS_CROWDED\n" : "",
                        model_code(density, shape)->source, density->dimension,
                        hot_bytes <= traits->shared_bytes);
}

static void *zeroed(const Sampler *sampler, int64_t count, size_t size) {
    void *memory = device_allocate(sampler->device, sampler->arena, count, size);
    device_zero(sampler->device, memory, count * size);
    return memory;
}

static Grid own_grid(const Sampler *sampler) {
    const TileShape shape = sampler->shape;
    return (Grid){tile_count(shape, sampler->args.chain_count), shape.lanes * shape.team};
}

static kc_status check_memory(const Sampler *sampler, kc_error *error) {
    const double lanes = (double)own_grid(sampler).blocks * sampler->shape.lanes;
    const double bytes =
        sizeof(double) * lanes * (double)(sampler->args.tile_slots + sampler->args.work_slots);
    const double memory = (double)device_traits(sampler->device)->info.memory_bytes;
    if (bytes > memory)
        return FAIL(
            error, KC_FAILED,
            "%d chains need %s of memory to work in, and there is %s; take fewer --chains%s",
            sampler->args.chain_count, size_text(bytes).text, size_text(memory).text,
            sampler->code->work_note);
    return KC_OK;
}

static void allocate(Sampler *sampler) {
    NutsArgs *args = &sampler->args;
    const int64_t chains = args->chain_count, tiles = own_grid(sampler).blocks;
    const int64_t lanes = tiles * sampler->shape.lanes, dimension = sampler->density->dimension;
    const int max_rank = metric_max_rank((int)dimension);
    args->data = model_upload(sampler->code, sampler->device, sampler->arena);
    args->metric.center = DEVICE_NEW(sampler->device, sampler->arena, double, dimension);
    args->metric.scale = DEVICE_NEW(sampler->device, sampler->arena, double, dimension);
    args->metric.stretches = DEVICE_NEW(sampler->device, sampler->arena, double, max_rank);
    args->metric.directions =
        device_allocate(sampler->device, sampler->arena, max_rank * dimension, sizeof(double));
    args->work =
        device_allocate(sampler->device, sampler->arena, lanes * args->work_slots, sizeof(double));
    sampler->scratch =
        device_allocate(sampler->device, sampler->arena, lanes * 2 * dimension, sizeof(double));
    if (metric_is_dense(max_rank, (int)dimension))
        sampler->dense =
            zeroed(sampler, dimension * dimension + DENSE_ROWS_AT_ONCE * sampler->shape.team,
                   sizeof(double));
    args->vectors = zeroed(sampler, lanes * args->tile_slots, sizeof(double));
    args->points = zeroed(sampler, sampler->chain_count * dimension, sizeof(double));
    args->trees = zeroed(sampler, chains, sizeof(Tree));
    args->chains = DEVICE_NEW(sampler->device, sampler->arena, Chain, chains);
    args->reports = DEVICE_NEW(sampler->device, sampler->arena, TileReport, tiles);
}

int sampler_chains_in(const Sampler *sampler, const Share *share) {
    const int lanes = sampler->shape.lanes;
    return (int)MIN(share->tiles * lanes, sampler->chain_count - share->first_tile * lanes);
}

kc_status sampler_equip(Sampler *sampler, int run_chains, const kc_progress *progress,
                        kc_error *error) {
    const DeviceTraits *traits = device_traits(sampler->device);
    sampler->pacer = pacer_new(sampler->device, progress);
    sampler->pacer.may_run_long = sampler->code->may_run_long;
    TRY(check_memory(sampler, error));
    g_autoptr(Arena) arena = arena_new();
    Program *program = NULL;
    TRY(compile_watched(sampler->device,
                        sampler_source(sampler->density, traits, sampler->shape, run_chains, arena),
                        sampler->shape, progress, &program, error));
    sampler->advance = program_kernel(program, "nuts_advance");
    sampler->convert = program_kernel(program, "nuts_convert");
    allocate(sampler);
    TRY(device_finish(sampler->device, error));
    return sampler->density->split ? feed_open(sampler, run_chains, program, error) : KC_OK;
}

kc_status sampler_open(Sampler *sampler, const Density *density, const kc_sample_options *options,
                       const kc_run *run, kc_error *error) {
    const DeviceTraits *traits = device_traits(sampler->device);
    density = density->split ? feed_density(sampler->arena, density) : density;
    sampler->density = density;
    sampler->chain_count = run->chains;
    sampler->shape = model_shape(density, traits, run->chains);
    sampler->code = model_code(density, sampler->shape);
    sampler->args = (NutsArgs){.seed = run->seed,
                               .init_radius = options->init_radius,
                               .superchain_size = run->superchain_size};
    sampler->args.tile_slots =
        (VECTOR_SPANS + SPAN_VECTORS * run->max_depth) * vector_slots(density);
    sampler->args.work_slots = model_work_slots(sampler->code, sampler->shape);
    const int64_t tiles = tile_count(sampler->shape, run->chains);
    TRY(shares_open(sampler->arena, sampler->device, options->chains.device, tiles,
                    &sampler->shares, error));
    sampler->args.chain_count = sampler_chains_in(sampler, &sampler->shares.items[0]);
    TRY(sampler_equip(sampler, run->chains, &options->chains.progress, error));
    sampler->chains = ARENA_NEW(sampler->arena, Chain, run->chains);
    sampler->reports = ARENA_NEW(sampler->arena, TileReport, tiles);
    return sampler->shares.count > 1 ? peers_open(sampler, &options->chains.progress, error)
                                     : KC_OK;
}

void order_chain(Chain *chain, ChainPhase order, bool tunes_step, int row) {
    chain->phase = order;
    chain->tunes_step = tunes_step;
    chain->row = row;
    chain->tally = (Tally){0};
}

static void upload_metric(Sampler *sampler, const Metric *metric) {
    Metric *to = &sampler->args.metric;
    const int dimension = sampler->density->dimension;
    const size_t bytes = sizeof(double) * dimension;
    to->rank = metric->rank;
    device_upload(sampler->device, to->center, metric->center, bytes);
    device_upload(sampler->device, to->scale, metric->scale, bytes);
    device_upload(sampler->device, to->directions, metric->directions, bytes * metric->rank);
    device_upload(sampler->device, to->stretches, metric->stretches, sizeof(double) * metric->rank);
    to->dense = metric_is_dense(metric->rank, dimension) ? sampler->dense : NULL;
    if (to->dense) {
        g_autoptr(Arena) arena = arena_new();
        device_upload(sampler->device, to->dense, metric_matrix(arena, metric, dimension).values,
                      bytes * dimension);
    }
}

void sampler_convert(Sampler *sampler, double *rows, int64_t count, Conversion conversion) {
    if (!rows || count == 0)
        return;
    const TileShape shape = sampler->shape;
    const int64_t tiles = own_grid(sampler).blocks;
    const int64_t rows_per_block = divide_up(tile_count(shape, count), tiles) * shape.lanes;
    const ConvertArgs args = {sampler->args.metric, rows,      sampler->scratch, count,
                              rows_per_block,       conversion};
    const Grid grid = {divide_up(count, rows_per_block), shape.lanes * shape.team};
    device_launch(sampler->device, sampler->convert, grid, &args);
}

void sampler_begin(Sampler *sampler, const Round *round) {
    NutsArgs *args = &sampler->args;
    args->record = round->record;
    args->iterations = round->iterations;
    args->max_depth = round->max_depth;
    upload_metric(sampler, round->metric);
    device_upload(sampler->device, args->chains, sampler->chains,
                  args->chain_count * sizeof(Chain));
    if (!sampler->is_whitened)
        sampler_convert(sampler, args->points, sampler->chain_count, WHITEN_POSITIONS);
    sampler->is_whitened = true;
    sampler->done = round->done_before;
    if (sampler->peers)
        peers_begin(sampler, round);
}

static kc_status advance_fed(void *sampler, kc_error *error) {
    return feed_advance(sampler, own_grid(sampler), error);
}

kc_status sampler_advance(Sampler *sampler, const char *phase, kc_error *error) {
    if (sampler->feed)
        return pacer_watch(&sampler->pacer, advance_fed, sampler, phase, sampler->done, error);
    const Grid grid = own_grid(sampler);
    TRY(pacer_launch(&sampler->pacer, sampler->advance, grid, &sampler->args, phase, sampler->done,
                     error));
    return device_download(sampler->device, sampler->reports, sampler->args.reports,
                           grid.blocks * sizeof(TileReport), error);
}

kc_status sampler_launch(Sampler *sampler, const Round *round, bool *is_at_rest, kc_error *error) {
    const int64_t tiles = tile_count(sampler->shape, sampler->chain_count);
    sampler->args.max_steps = pacer_begin(&sampler->pacer);
    TRY(sampler->peers ? peers_advance(sampler, round->phase, error)
                       : sampler_advance(sampler, round->phase, error));
    double steps = 0, left = 0;
    for (int64_t tile = 0; tile < tiles; tile++) {
        steps += sampler->reports[tile].steps;
        left += sampler->reports[tile].iterations_left;
    }
    *is_at_rest = left == 0;
    const double all = (round->iterations + 1.0) * sampler->chain_count;
    sampler->done = round->done_after - (round->done_after - round->done_before) * left / all;
    // The mean, because tiles at rest cost nothing now but may all be busy in the next launch.
    return pacer_end(&sampler->pacer, (int)ceil(steps / (double)tiles), round->phase, sampler->done,
                     error);
}

static kc_status fail_to_start(const Sampler *sampler, kc_error *error) {
    const char *cause = sampler_main_cause(sampler);
    if (!cause)
        cause = "the gradient is not finite";
    if (sampler->args.init_radius == 0)
        return FAIL(error, KC_BAD_INPUT,
                    "zero is not a valid starting point; try an init radius above 0. The cause: %s",
                    cause);
    return FAIL(error, KC_BAD_INPUT,
                "found no valid starting point in %d attempts; check the parameters' constraints, "
                "or try another init radius than %g. The most frequent cause: %s",
                NUTS_START_ATTEMPTS, sampler->args.init_radius, cause);
}

kc_status sampler_read_chains(Sampler *sampler, kc_error *error) {
    for (int c = 0; c < sampler->chain_count; c++) // What was counted at the last reading.
        sampler->gradients -= sampler->chains[c].tally.gradients;
    TRY(device_download(sampler->device, sampler->chains, sampler->args.chains,
                        sampler->args.chain_count * sizeof(Chain), error));
    if (sampler->peers)
        peers_read_chains(sampler);
    for (int c = 0; c < sampler->chain_count; c++) {
        if (sampler->chains[c].phase == CHAIN_FAILED)
            return fail_to_start(sampler, error);
        sampler->gradients += sampler->chains[c].tally.gradients;
    }
    return KC_OK;
}

kc_status sampler_run(Sampler *sampler, const Round *round, kc_error *error) {
    sampler_begin(sampler, round);
    for (bool is_at_rest = false; !is_at_rest;)
        TRY(sampler_launch(sampler, round, &is_at_rest, error));
    const int64_t recorded = (int64_t)round->record.rows * round->record.draws;
    sampler_convert(sampler, sampler->args.points, sampler->chain_count, UNWHITEN_POSITIONS);
    sampler_convert(sampler, round->record.positions, recorded, UNWHITEN_POSITIONS);
    sampler_convert(sampler, round->record.gradients, recorded, UNWHITEN_GRADIENTS);
    sampler->is_whitened = false;
    return sampler_read_chains(sampler, error);
}

void sampler_copy_point(Sampler *sampler, int to, int from) {
    const int64_t dimension = sampler->density->dimension;
    device_copy(sampler->device, sampler->args.points + to * dimension,
                sampler->args.points + from * dimension, dimension * sizeof(double));
}

const char *sampler_main_cause(const Sampler *sampler) {
    const int count = sampler->code->cause_count;
    g_autofree int64_t *votes = g_new0(int64_t, count + 1); // [0] is for CAUSE_NOT_FINITE.
    int winner = 0;
    for (int c = 0; c < sampler->chain_count; c++) {
        const Tally *tally = &sampler->chains[c].tally;
        const int cause = CLAMP(tally->cause, 0, count);
        votes[cause] += tally->rejections;
        if (votes[cause] > votes[winner])
            winner = cause;
    }
    if (winner > 0)
        return sampler->code->causes[winner - 1];
    return votes[0] > 0 ? "the log density is not finite, as outside a distribution's support"
                        : NULL;
}
