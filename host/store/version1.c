#include "host/store/version1.h"

#include <errno.h>
#include <stdio.h>

#include "host/base/checksum.h"
#include "host/base/rounding.h"
#include "host/store/arviz.h"
#include "host/store/damage.h"
#include "host/store/files.h"
#include "host/store/folder.h"
#include "host/store/rows.h"

// A chunk is several whole chains or a part of one, so it holds consecutive rows of draws. At the
// array's edge it is padded after them.
typedef struct {
    const char *path;
    int64_t first_row, rows;
} Chunk;

static bool has_row_chunks(const ZarrArray *array) {
    for (int d = 0; d < 2; d++)
        if (array->chunk[d] < 1 || array->chunk[d] > MAX(array->shape[d], 1))
            return false;
    return array->chunk[0] == 1 || array->chunk[1] >= array->shape[1];
}

static int64_t chunk_count(const ZarrArray *array) {
    int64_t count = 1;
    for (int d = 0; d < array->rank; d++)
        count *= divide_up(array->shape[d], array->chunk[d]);
    return count;
}

static Chunk chunk_at(const ZarrArray *array, int64_t index, Arena *arena) {
    const int64_t across = divide_up(array->shape[1], array->chunk[1]);
    const int64_t chain = index / across * array->chunk[0], draw = index % across * array->chunk[1];
    return (Chunk){
        .path = zarr_chunk_path(array, index / across, index % across, arena),
        .first_row = chain * array->shape[1] + draw,
        .rows = MIN(array->chunk[0], array->shape[0] - chain) *
                MIN(array->chunk[1], array->shape[1] - draw),
    };
}

// Takes the array's type and chunks from the folder, and checks that all of them are there.
static kc_status check_array(const char *folder, ZarrArray *array, kc_error *error) {
    g_autoptr(json_object) metadata = NULL;
    TRY(folder_read_metadata(folder, array->path, &metadata, error));
    array->is_transposed = false;
    zarr_array_adopt(array, metadata);
    if (!zarr_array_matches(array, metadata) || !has_row_chunks(array))
        return fail_as_rewritten(folder, array, error);
    g_autoptr(Arena) arena = arena_new();
    for (int64_t i = 0; i < chunk_count(array); i++) {
        const char *chunk = chunk_at(array, i, arena).path;
        TRY(check_chunk_size(folder, chunk, zarr_chunk_bytes(array), error));
    }
    return KC_OK;
}

static kc_status read_file(const char *path, void *bytes, size_t count, kc_error *error) {
    g_autoptr(FILE) file = fopen(path, "re");
    if (!file || fread(bytes, 1, count, file) != count)
        return FAIL(error, KC_BAD_INPUT, "cannot read %s: %s", path,
                    file && feof(file) ? "it is cut short" : g_strerror(errno));
    return KC_OK;
}

static kc_status read_variable(const char *folder, const kc_fit *fit, const Variable *variable,
                               const ZarrArray *array, uint32_t expected, kc_error *error) {
    if (chunk_count(array) == 0)
        return KC_OK;
    g_autoptr(Arena) arena = arena_new();
    const RowMover *mover = row_mover_new(fit, variable, arena);
    double *values = arena_try_allocate(
        arena, zarr_chunk_bytes(array) / zarr_item_size(array->type), sizeof *values);
    if (!values)
        return FAIL(error, KC_FAILED, "there is not enough memory to read %s", folder);
    uint32_t checksum = 0;
    for (int64_t i = 0; i < chunk_count(array); i++) {
        const Chunk chunk = chunk_at(array, i, arena);
        TRY(read_file(arena_printf(arena, "%s/%s", folder, chunk.path), values,
                      zarr_chunk_bytes(array), error));
        checksum = checksum_add(checksum, values, zarr_chunk_bytes(array));
        zarr_decode(array->type, values, chunk.rows * variable->columns);
        TRY(rows_upload(mover, chunk.first_row, chunk.rows, values, error));
    }
    return checksum == expected ? KC_OK : fail_as_changed(folder, array, error);
}

kc_status version1_read(const char *folder, const Contents *contents, kc_fit *fit,
                        kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    ZarrArray *arrays = fit_arrays(fit, fit->run.draws, arena);
    for (guint i = 0; i < fit->variables->len; i++)
        TRY(check_array(folder, &arrays[i], error));
    TRY(fit_allocate(fit, error));
    for (guint i = 0; i < fit->variables->len; i++)
        TRY(read_variable(folder, fit, fit->variables->pdata[i], &arrays[i],
                          contents->variables[i].checksum, error));
    return KC_OK;
}
