#include "host/store/rows.h"

#include <string.h>

#include "host/fit/move.h"

enum { BATCH_VALUES = 1 << 20 };

// The rows that were fetched last.
typedef struct {
    Arena *arena;
    const double *columns; // [column][count], on the device.
    int64_t first, count;
} Fetched;

struct RowMover {
    const kc_fit *fit;
    const Variable *variable;
    int64_t batch, most_fetched; // In rows.
    Fetched *fetched;
    double *buffer;           // [batch][width], on the device.
    const int64_t *column_of; // [width], on the device.
};

int64_t rows_per_batch(const Variable *variable) {
    return MAX(BATCH_VALUES / MAX(variable->columns, 1), 1);
}

// A row's element counts with the last index fastest, and its column with the first.
static int64_t column_of_element(const kc_variable *info, int64_t element) {
    int64_t column = 0;
    for (int d = info->rank - 1; d >= 0; d--) {
        column = column * info->dims[d] + element % info->dims[d];
        element /= info->dims[d];
    }
    return column;
}

static void fetched_clear(void *fetched) {
    g_clear_pointer(&((Fetched *)fetched)->arena, arena_free);
}

RowMover *row_mover_new(const kc_fit *fit, const Variable *variable, Arena *arena) {
    const int64_t width = variable->columns, length = fit_length(fit);
    int64_t *column_of = ARENA_NEW(arena, int64_t, width);
    for (int64_t element = 0; element < width; element++)
        column_of[element] = column_of_element(&variable->info, element);
    const int64_t share = MAX(fit_window_values(fit) / MAX(fit->columns, 1), 1);
    RowMover *mover = ARENA_NEW(arena, RowMover, 1);
    *mover = (RowMover){
        .fit = fit,
        .variable = variable,
        .batch = MIN(MIN(rows_per_batch(variable), share), length),
        .most_fetched = fit_window_columns(fit) >= fit->columns ? length : share,
        .fetched = arena_adopt(arena, ARENA_NEW(arena, Fetched, 1), fetched_clear),
    };
    mover->buffer = DEVICE_NEW(fit->device, arena, double, width * mover->batch);
    mover->column_of = device_clone(fit->device, arena, column_of, width, sizeof *column_of);
    return mover;
}

// Fetches whole chains, or a part of one, that include this row.
static kc_status fetch(const RowMover *mover, int64_t row, kc_error *error) {
    const kc_run *run = &mover->fit->run;
    const int64_t chains = mover->most_fetched / run->draws;
    Slab slab = {mover->variable->first_column, mover->variable->columns,
                 .first_chain = (int)(row / run->draws), .chains = 1, .draws = run->draws};
    if (chains > 0) {
        slab.first_chain -= (int)(slab.first_chain % chains);
        slab.chains = (int)MIN(chains, run->chains - slab.first_chain);
    } else {
        slab.first_draw = (int)(row % run->draws);
        slab.draws = (int)MIN(mover->most_fetched, run->draws - slab.first_draw);
    }
    Fetched *fetched = mover->fetched;
    fetched_clear(fetched);
    *fetched = (Fetched){.arena = arena_new()};
    TRY(fit_slab(mover->fit, slab, fetched->arena, &fetched->columns, error));
    fetched->first = (int64_t)slab.first_chain * run->draws + slab.first_draw;
    fetched->count = (int64_t)slab.chains * slab.draws;
    return KC_OK;
}

kc_status rows_download(const RowMover *mover, int64_t first, int64_t count, double *rows,
                        kc_error *error) {
    Device *device = mover->fit->device;
    const Fetched *fetched = mover->fetched;
    const int64_t width = mover->variable->columns, end = first + count;
    for (int64_t row = first, batch; row < end; row += batch) {
        if (row < fetched->first || row >= fetched->first + fetched->count)
            TRY(fetch(mover, row, error));
        batch = MIN(mover->batch, MIN(end, fetched->first + fetched->count) - row);
        columns_to_rows(device, (TransposeArgs){(double *)fetched->columns + (row - fetched->first),
                                                mover->buffer, mover->column_of, fetched->count,
                                                batch, .width = width});
        TRY(device_download(device, rows + (row - first) * width, mover->buffer,
                            batch * width * sizeof(double), error));
    }
    return KC_OK;
}

kc_status rows_upload(const RowMover *mover, int64_t first, int64_t count, const double *rows,
                      kc_error *error) {
    const kc_fit *fit = mover->fit;
    const int64_t width = mover->variable->columns;
    for (int64_t done = 0; done < count; done += mover->batch) {
        const int64_t batch = MIN(mover->batch, count - done);
        device_upload(fit->device, mover->buffer, rows + done * width,
                      batch * width * sizeof(double));
        rows_to_columns(fit->device,
                        (TransposeArgs){fit_values(fit, mover->variable) + first + done,
                                        mover->buffer, mover->column_of, fit_length(fit), batch,
                                        .width = width});
    }
    return device_finish(fit->device, error);
}

// No name in a model ends in two underscores, so those reach a statistic that a variable hides.
static const Variable *find_by_name(const kc_fit *fit, const char *name) {
    const Variable *variable = fit_variable(fit, name);
    g_autofree char *bare = g_strndup(name, strlen(name) - (g_str_has_suffix(name, "__") ? 2 : 0));
    return variable ? variable : fit_statistic(fit, bare);
}

kc_status kc_fit_draws(const kc_fit *fit, const char *name, double *values, kc_error *error) {
    REQUIRE(error, fit, name);
    const Variable *variable = find_by_name(fit, name);
    if (!variable)
        return FAIL(error, KC_BAD_OPTION, "the fit has no variable named %s", name);
    if (variable->columns == 0)
        return KC_OK;
    if (!values)
        return FAIL(error, KC_BAD_OPTION, "kc_fit_draws: values is NULL");
    g_autoptr(Arena) arena = arena_new();
    RowMover *mover = row_mover_new(fit, variable, arena);
    // It is the only one, so it may have the whole window.
    mover->most_fetched = MAX(mover->most_fetched, fit_window_values(fit) / variable->columns);
    return rows_download(mover, 0, fit_length(fit), values, error);
}
