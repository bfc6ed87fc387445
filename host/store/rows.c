#include "host/store/rows.h"

#include <string.h>

#include "kernels/fit/rows.h"

enum { BATCH_VALUES = 1 << 20 };

struct RowMover {
    const kc_fit *fit;
    const Variable *variable;
    int64_t batch;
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

RowMover *row_mover_new(const kc_fit *fit, const Variable *variable, Arena *arena) {
    const int64_t width = variable->columns;
    int64_t *column_of = ARENA_NEW(arena, int64_t, width);
    for (int64_t element = 0; element < width; element++)
        column_of[element] = column_of_element(&variable->info, element);
    RowMover *mover = ARENA_NEW(arena, RowMover, 1);
    *mover = (RowMover){fit, variable, .batch = MIN(rows_per_batch(variable), fit_length(fit))};
    mover->buffer = DEVICE_NEW(fit->device, arena, double, width * mover->batch);
    mover->column_of = device_clone(fit->device, arena, column_of, width, sizeof *column_of);
    return mover;
}

static void transpose(const RowMover *mover, const char *kernel, int64_t first, int64_t count) {
    const kc_fit *fit = mover->fit;
    const int64_t width = mover->variable->columns;
    const RowsArgs args = {
        .columns = fit_values(fit, mover->variable) + first,
        .rows = mover->buffer,
        .column_of = mover->column_of,
        .length = fit_length(fit),
        .count = count,
        .width = width,
        .patches_across = (width + PATCH_ELEMENTS - 1) / PATCH_ELEMENTS,
    };
    const Grid grid = {args.patches_across * ((count + PATCH_ROWS - 1) / PATCH_ROWS), PATCH_ROWS};
    device_launch(fit->device, device_kernel(fit->device, "kernels/fit/rows.c", kernel), grid,
                  &args);
}

kc_status rows_download(const RowMover *mover, int64_t first, int64_t count, double *rows,
                        kc_error *error) {
    const int64_t width = mover->variable->columns;
    for (int64_t done = 0; done < count; done += mover->batch) {
        const int64_t batch = MIN(mover->batch, count - done);
        transpose(mover, "columns_to_rows", first + done, batch);
        TRY(device_download(mover->fit->device, rows + done * width, mover->buffer,
                            batch * width * sizeof(double), error));
    }
    return KC_OK;
}

kc_status rows_upload(const RowMover *mover, int64_t first, int64_t count, const double *rows,
                      kc_error *error) {
    const int64_t width = mover->variable->columns;
    for (int64_t done = 0; done < count; done += mover->batch) {
        const int64_t batch = MIN(mover->batch, count - done);
        device_upload(mover->fit->device, mover->buffer, rows + done * width,
                      batch * width * sizeof(double));
        transpose(mover, "rows_to_columns", first + done, batch);
    }
    return device_finish(mover->fit->device, error);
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
    return rows_download(row_mover_new(fit, variable, arena), 0, fit_length(fit), values, error);
}
