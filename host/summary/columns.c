// Reduces a fit's columns in batches, under a bounded scratch. No result depends on the batches.
#include "host/summary/reduce.h"

void reduce_prepare(Device *device) {
    device_prepare(device, RANKS);
    device_prepare(device, MIXING);
    device_prepare(device, TOTALS);
}

G_STATIC_ASSERT(MAX_LEVELS - LEVEL_USER == KC_MAX_QUANTILES);

SplitShape split_shape(const kc_run *run) {
    SplitShape shape = {.chains = run->chains, .draws = run->draws, .superchain_size = 1};
    shape.length = shape.chains * shape.draws;
    if (run->superchain_size > 1 && run->chains % run->superchain_size == 0)
        shape.superchain_size = run->superchain_size;
    shape.sequences = shape.draws > 1 ? 2 * shape.chains : shape.chains;
    shape.rows = MAX(shape.draws / 2, 1);
    shape.kept = shape.sequences * shape.rows;
    shape.span = shape.sequences * MAX(MIN(512 / shape.sequences, shape.rows / 32), 1);
    if (shape.rows > 2 * DIRECT_LAGS)
        shape.padded = (int64_t)1 << g_bit_storage(2 * shape.rows - 1);
    // Two of the widest vectors; more where rows are far apart, to repay the wait for each.
    shape.side_by_side = shape.sequences < 512 ? 16 : 64;
    return shape;
}

int64_t series_work_size(const SplitShape *shape) {
    const int64_t transform = shape->side_by_side * shape->padded;
    return round_up(transform + 3 * shape->span + MAX(shape->padded, shape->rows), 8);
}

int64_t columns_per_batch(const DeviceTraits *traits, int64_t length, size_t bytes, int64_t count) {
    enum { VALUES_PER_THREAD = 1 << 14, MAX_VALUES = 1 << 27 };
    const int64_t threads = (int64_t)traits->info.processors * traits->max_team;
    const int64_t busy = threads * divide_up(VALUES_PER_THREAD, length);
    const int64_t room =
        MIN((int64_t)(traits->info.memory_bytes / 10 / bytes), MAX_VALUES / length);
    return MAX(MIN(MIN(busy, room), count), 1);
}

static int64_t batch_columns(const DeviceTraits *traits, const Batch *batch, int64_t count) {
    const SplitShape *shape = &batch->shape;
    const size_t bytes =
        sizeof(double) * (shape->length + SERIES_COUNT * (shape->length + batch->work_size)) +
        sizeof(ChainScreen) * shape->chains;
    return columns_per_batch(traits, shape->length, bytes, count);
}

static Grid chunk_grid(int64_t count) {
    return reduce_grid(divide_up(count, REDUCE_CHUNK), MIN(count, REDUCE_CHUNK));
}

const double *split_twiddles(Device *device, Arena *arena, const SplitShape *shape) {
    const TwiddleArgs args = {2 * shape->padded,
                              DEVICE_NEW(device, arena, double, 4 * shape->padded)};
    device_launch(device, device_kernel(device, TOTALS, "reduce_tabulate_twiddles"),
                  chunk_grid(args.count), &args);
    return args.twiddles;
}

static void allocate_batch(Device *device, Arena *arena, const Reduction *reduction, Batch *batch) {
    const SplitShape *shape = &batch->shape;
    const int64_t count = reduction->count, columns = batch->columns;
    batch->column_of = device_clone(device, arena, reduction->column_of, count, sizeof(int64_t));
    batch->is_judged = device_clone(device, arena, reduction->is_judged, count, sizeof(bool));
    batch->values = DEVICE_NEW(device, arena, double, shape->length *columns);
    batch->series = DEVICE_NEW(device, arena, double, SERIES_COUNT * shape->length * columns);
    batch->work = DEVICE_NEW(device, arena, double, SERIES_COUNT * batch->work_size * columns);
    batch->normal_scores = DEVICE_NEW(device, arena, double, 2 * shape->kept);
    batch->twiddles = split_twiddles(device, arena, shape);
    batch->marginals = DEVICE_NEW(device, arena, Marginal, count);
    batch->mixing = DEVICE_NEW(device, arena, Mixing, SERIES_COUNT * count);
    batch->screens = DEVICE_NEW(device, arena, ChainScreen, shape->chains * columns);
    batch->worst =
        device_clone(device, arena, reduction->screens, shape->chains, sizeof(ChainScreen));
}

// For kernels whose blocks share the columns.
static Grid shared_grid(const Batch *batch) {
    Grid grid = chunk_grid(batch->shape.length);
    grid.blocks *= batch->columns;
    return grid;
}

// Sets *draws to a statistic's, laid out as the batch's are, or to NULL if the fit has none.
static kc_status split_statistic(const kc_fit *fit, const char *name, Batch batch, Arena *arena,
                                 const double **draws, kc_error *error) {
    const Variable *statistic = fit_statistic(fit, name);
    if (!statistic)
        return KC_OK;
    g_autoptr(Arena) window = arena_new();
    batch.columns = 1;
    batch.table_first = statistic->first_column;
    batch.column_of = device_clone(fit->device, window, &batch.table_first, 1, sizeof(int64_t));
    *draws = batch.values = DEVICE_NEW(fit->device, arena, double, batch.shape.length);
    TRY(fit_window(fit, batch.table_first, 1, window, &batch.table, error));
    device_launch(fit->device, device_kernel(fit->device, RANKS, "reduce_split"),
                  shared_grid(&batch), &batch);
    return device_finish(fit->device, error);
}

// Takes the marginals and fills the two series of scores.
static void rank_batch(Device *device, const Batch *batch) {
    const SplitShape *shape = &batch->shape;
    const Grid shared = shared_grid(batch), by_column = reduce_grid(batch->columns, shape->length);

    // The sorted values borrow the room of the series that are derived afterwards.
    const int64_t size = batch->columns * shape->length;
    double *room = batch->series + SERIES_LOW * size;
    uint32_t *orders = (uint32_t *)(room + 2 * size);
    RankArgs args = {*batch, {room, orders}, {room + size, orders + size}, SERIES_BULK};

    device_launch(device, device_kernel(device, RANKS, "reduce_split"), shared, batch);
    device_sort(device, &(RowSort){batch->columns, shape->length, batch->values, room, orders});
    device_launch(device, device_kernel(device, RANKS, "reduce_marginal"), by_column, &args);
    if (shape->kept < shape->length) {
        device_launch(device, device_kernel(device, RANKS, "reduce_drop_middles"), by_column,
                      &args);
        args = (RankArgs){*batch, args.to, args.from, SERIES_BULK};
    }
    Kernel *score = device_kernel(device, RANKS, "reduce_score");
    device_launch(device, score, shared, &args);
    device_launch(device, device_kernel(device, RANKS, "reduce_fold"), shared, &args);
    args = (RankArgs){*batch, args.to, args.from, SERIES_FOLDED};
    device_launch(device, score, shared, &args);
}

// Reduces those of the listed columns, from batch->first on, that one window can hold.
static kc_status reduce_window(const kc_fit *fit, const Reduction *reduction, Batch *batch,
                               const kc_progress *progress, kc_error *error) {
    Device *device = fit->device;
    const int64_t *column_of = reduction->column_of, most = batch->columns;
    const int64_t first = batch->table_first = column_of[batch->first];
    int64_t end = batch->first + 1;
    while (end < reduction->count && column_of[end] > column_of[end - 1] &&
           column_of[end] - first < fit_window_columns(fit))
        end++;
    g_autoptr(Arena) arena = arena_new();
    TRY(fit_window(fit, first, column_of[end - 1] - first + 1, arena, &batch->table, error));
    for (; batch->first < end; batch->first += batch->columns) {
        TRY(progress_report(progress, "diagnostics",
                            (double)batch->first / (double)reduction->count, error));
        batch->columns = MIN(most, end - batch->first);
        rank_batch(device, batch);
        device_launch(device, device_kernel(device, MIXING, "reduce_mixing"),
                      reduce_grid(SERIES_COUNT * batch->columns, batch->shape.length), batch);
        device_launch(device, device_kernel(device, MIXING, "reduce_screen"),
                      (Grid){divide_up(batch->shape.chains, SCREEN_CHUNK), SCREEN_CHUNK}, batch);
        TRY(device_finish(device, error));
    }
    batch->columns = most;
    return KC_OK;
}

static kc_status run_batches(const kc_fit *fit, const Reduction *reduction, Batch batch,
                             const kc_progress *progress, kc_error *error) {
    Device *device = fit->device;
    device_launch(device, device_kernel(device, RANKS, "reduce_tabulate_scores"),
                  chunk_grid((batch.shape.kept + 1) / 2), &batch);
    while (batch.first < reduction->count)
        TRY(reduce_window(fit, reduction, &batch, progress, error));
    return KC_OK;
}

static void set_levels(Batch *batch, const kc_summary *summary) {
    const double last = (double)batch->shape.length - 1;
    batch->level_count = LEVEL_USER + summary->quantile_count;
    batch->positions[LEVEL_LOW] = 1 + last * 0.05;
    batch->positions[LEVEL_HIGH] = 1 + last * 0.95;
    for (int q = 0; q < summary->quantile_count; q++)
        batch->positions[LEVEL_USER + q] = 1 + last * summary->quantiles[q];
}

kc_status reduce_columns(const kc_fit *fit, const kc_summary *summary, const kc_progress *progress,
                         Arena *arena, Reduction *reduction, kc_error *error) {
    Device *device = fit->device;
    const int64_t count = reduction->count, chains = fit->run.chains;
    reduction->shape = split_shape(&fit->run);
    reduction->marginals = ARENA_NEW(arena, Marginal, count);
    reduction->mixing = arena_allocate(arena, count, sizeof *reduction->mixing);
    reduction->screens = ARENA_NEW(arena, ChainScreen, chains);
    for (int64_t chain = 0; chain < chains; chain++)
        reduction->screens[chain].motion = 1;

    g_autoptr(Arena) scratch = arena_new();
    Batch batch = {.shape = reduction->shape};
    batch.work_size = series_work_size(&batch.shape);
    batch.columns = batch_columns(device_traits(device), &batch, count);
    set_levels(&batch, summary);
    allocate_batch(device, scratch, reduction, &batch);
    if (summary->divergences > 0)
        TRY(split_statistic(fit, "diverging", batch, scratch, &batch.diverging, error));
    TRY(split_statistic(fit, "acceptance_rate", batch, scratch, &batch.acceptance, error));
    TRY(device_finish(device, error));
    // The transition from a draw is stored with the next. If thinned away, the one to it serves.
    if (batch.acceptance && fit->run.thin <= 1)
        batch.acceptance += batch.shape.sequences;
    TRY(run_batches(fit, reduction, batch, progress, error));

    TRY(device_download(device, reduction->marginals, batch.marginals, count * sizeof(Marginal),
                        error));
    TRY(device_download(device, reduction->mixing, batch.mixing, count * sizeof *reduction->mixing,
                        error));
    return device_download(device, reduction->screens, batch.worst, chains * sizeof(ChainScreen),
                           error);
}
