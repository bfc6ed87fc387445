// Reading a fit. Every path comes from a checked name, and every size is checked against the files
// before memory is taken for it.
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <zlib.h>

#include "host/store/arviz.h"
#include "host/store/csv/paths.h"
#include "host/store/folder.h"
#include "host/store/record.h"
#include "host/store/rows.h"
#include "kilochain/csv.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

static size_t chunk_bytes(const ZarrArray *array) {
    return chunk_capacity(array) * zarr_item_size(array->type);
}

// Takes the array's type and chunks from the folder, and checks that all of them are there.
static kc_status check_array(const char *folder, ZarrArray *array, kc_error *error) {
    g_autoptr(json_object) metadata = NULL;
    TRY(folder_read_metadata(folder, array->path, &metadata, error));
    if (!zarr_array_adopt(array, metadata) || !has_row_chunks(array))
        return FAIL(error, KC_BAD_INPUT,
                    "%s is damaged, or another program has rewritten it: %s does not have the "
                    "shape, type or encoding that kilochain gave it",
                    folder, array->path);
    g_autoptr(Arena) arena = arena_new();
    for (int64_t i = 0; i < chunk_count(array); i++) {
        const char *chunk = chunk_at(array, i, arena).path;
        struct stat status;
        if (stat(arena_printf(arena, "%s/%s", folder, chunk), &status) != 0)
            return FAIL(error, KC_BAD_INPUT, "%s is not a complete fit: it has no %s", folder,
                        chunk);
        if (!S_ISREG(status.st_mode) || (size_t)status.st_size != chunk_bytes(array))
            return FAIL(error, KC_BAD_INPUT, "%s is damaged: %s has %zu bytes, and should have %zu",
                        folder, chunk, (size_t)status.st_size, chunk_bytes(array));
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
    double *values = arena_try_allocate(arena, chunk_capacity(array), sizeof *values);
    if (!values)
        return FAIL(error, KC_FAILED, "there is not enough memory to read %s", folder);
    uint32_t checksum = 0;
    for (int64_t i = 0; i < chunk_count(array); i++) {
        const Chunk chunk = chunk_at(array, i, arena);
        TRY(read_file(arena_printf(arena, "%s/%s", folder, chunk.path), values, chunk_bytes(array),
                      error));
        checksum = (uint32_t)crc32_z(checksum, (const Bytef *)values, chunk_bytes(array));
        zarr_decode(array->type, values, chunk.rows * variable->columns);
        TRY(rows_upload(mover, chunk.first_row, chunk.rows, values, error));
    }
    if (checksum != expected)
        return FAIL(error, KC_BAD_INPUT,
                    "%s is damaged: the draws in %s have changed since they "
                    "were written",
                    folder, array->path);
    return KC_OK;
}

kc_status kc_fit_read(const char *path, kc_device_options options, kc_fit **fit, kc_error *error) {
    REQUIRE(error, path, fit);
    if (names_stan_csv(path))
        return kc_fit_read_stan_csv(&path, 1, options, fit, error);
    g_autoptr(json_object) attributes = NULL;
    TRY(folder_read_attributes(path, &attributes, error));
    // What the draws are wanted for is unknown here, so a GPU is used only if it is asked for.
    g_autoptr(Device) device = NULL;
    TRY(device_open(options, 0, &device, error));
    g_autoptr(kc_fit) read = fit_new(device, &(kc_run){0});
    const uint32_t *checksums = NULL;
    TRY(record_read(attributes, path, read, &checksums, error));

    g_autoptr(Arena) arena = arena_new();
    ZarrArray *arrays = fit_arrays(read, arena);
    for (guint i = 0; i < read->variables->len; i++)
        TRY(check_array(path, &arrays[i], error));
    TRY(fit_allocate(read, error));
    for (guint i = 0; i < read->variables->len; i++)
        TRY(read_variable(path, read, read->variables->pdata[i], &arrays[i], checksums[i], error));
    *fit = g_steal_pointer(&read);
    return KC_OK;
}
