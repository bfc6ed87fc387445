#include "host/store/store.h"

#include <math.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "host/base/checksum.h"
#include "host/formats/output_file.h"
#include "host/store/files.h"
#include "host/store/folder.h"
#include "host/store/metadata.h"

static uint32_t checksum_of(GBytes *bytes) {
    return checksum_add(0, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static char *checkpoint_name(int number) { return g_strdup_printf(CHECKPOINT_PREFIX "%d", number); }

static kc_status read_earlier(Store *store, Arena *arena, kc_error *error) {
    const char *place = store->staging.place;
    g_autoptr(json_object) attributes = NULL;
    kc_fit *earlier = arena_adopt(arena, fit_new(NULL, &(kc_run){0}), (GDestroyNotify)kc_fit_free);
    TRY(folder_read_attributes(place, &attributes, error));
    TRY(record_read(attributes, place, earlier, &store->contents, error));
    if (store->contents.checkpoint == 0)
        return FAIL(error, KC_BAD_INPUT,
                    "%s cannot be resumed: it has no checkpoint, which only a sampler's own "
                    "--output writes",
                    place);
    g_autofree char *name = checkpoint_name(store->contents.checkpoint);
    g_autofree char *path = g_build_filename(place, name, NULL);
    char *bytes = NULL;
    gsize size = 0;
    g_file_get_contents(path, &bytes, &size, NULL);
    store->checkpoint =
        arena_adopt(arena, g_bytes_new_take(bytes, size), (GDestroyNotify)g_bytes_unref);
    if (size == 0 || checksum_of(store->checkpoint) != store->contents.checkpoint_checksum)
        return FAIL(error, KC_BAD_INPUT, "%s cannot be resumed: its %s is missing or damaged",
                    place, name);
    store->earlier = earlier;
    return KC_OK;
}

kc_status store_open(Arena *arena, const kc_storage_options *options, Store **result,
                     kc_error *error) {
    Store *store = *result = ARENA_NEW(arena, Store, 1);
    store->arena = arena;
    Staging *staging = arena_adopt(arena, &store->staging, (GDestroyNotify)staging_clear);
    TRY(staging_open(options->output, options->overwrite, options->resume, staging, error));
    return options->resume && staging->holds_fit ? read_earlier(store, arena, error) : KC_OK;
}

kc_status store_begin(Store *store, const kc_fit *fit, int expected_draws, kc_error *error) {
    const char *place = store->staging.place;
    if (store->earlier) {
        TRY(chunks_open(place, fit, store->contents.variables, &store->chunks, error));
    } else {
        staging_empty(&store->staging);
        TRY(chunks_create(place, fit, expected_draws, &store->chunks, error));
        store->chunks->name = arena_printf(fit->arena, "%s", store->staging.path);
    }
    store->writer = writer_new(store->chunks, store->arena);
    return KC_OK;
}

double store_room(const Store *store) {
    struct statvfs disk;
    const bool is_known = fstatvfs(store->staging.folder, &disk) == 0 && disk.f_blocks > 0;
    return is_known ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
}

// Writes the checkpoint to the file that the root does not name, and then the root.
static kc_status write_root(Store *store, GBytes *checkpoint, bool flushes, kc_error *error) {
    const int folder = store->staging.folder;
    Contents next = {.variables = store->chunks->stored};
    if (checkpoint) {
        next.checkpoint = store->contents.checkpoint == 1 ? 2 : 1;
        next.checkpoint_checksum = checksum_of(checkpoint);
        g_autofree char *name = checkpoint_name(next.checkpoint);
        if (!write_file_at(folder, name, g_bytes_get_data(checkpoint, NULL),
                           g_bytes_get_size(checkpoint), flushes))
            return fail_to_write(store->staging.path, error);
    }
    if (!store->staging.holds_fit)
        TRY(metadata_write_observed(store->chunks, flushes, error));
    TRY(metadata_write(store->chunks, &next, flushes, error));
    g_autofree char *outdated = checkpoint_name(store->contents.checkpoint);
    unlinkat(folder, outdated, 0);
    store->contents = next;
    store->staging.holds_fit = true;
    return KC_OK;
}

kc_status store_save(Store *store, GBytes *checkpoint, kc_error *error) {
    Staging *staging = &store->staging;
    const bool is_partial = store->chunks->fit->run.is_partial;
    // A checkpoint must outlast a power cut, and so must whatever takes its place. A run that ends
    // before its first puts nothing at risk, and need not wait for the disk.
    const bool flushes = is_partial || staging->holds_fit;
    TRY(writer_append(store->writer, error));
    TRY(flushes ? writer_flush(store->writer, error) : writer_wait(store->writer, error));
    const bool must_wait = is_partial && staging_would_replace(staging);
    if (must_wait && !staging_keep_permit(staging))
        return fail_to_write(staging->place, error);
    TRY(write_root(store, checkpoint, flushes, error));
    if (must_wait)
        return KC_OK;
    kc_error cause;
    if (staging_commit(staging, &cause) != KC_OK)
        return FAIL(error, cause.status, "%s. The new fit is in %s", cause.message, staging->place);
    return KC_OK;
}

kc_status kc_fit_write(const kc_fit *fit, const char *path, bool overwrite, kc_error *error) {
    REQUIRE(error, fit, path);
    if (chunks_are_at(fit, path))
        return FAIL(error, KC_BAD_OPTION,
                    "the fit is in %s already, and reads its draws from there; give another path",
                    path);
    g_autoptr(Arena) arena = arena_new();
    kc_fit written = *fit; // What the store adds to it then ends with this call.
    written.arena = arena;
    Store *store = NULL;
    TRY(store_open(arena, &(kc_storage_options){.output = path, .overwrite = overwrite}, &store,
                   error));
    TRY(store_begin(store, &written, fit->run.draws, error));
    TRY(store_save(store, NULL, error));
    return staging_commit(&store->staging, error); // Even a partial one.
}
