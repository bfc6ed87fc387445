#include "host/device/cache.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

enum { CHECKSUM_LENGTH = 64 }; // SHA-256 in hexadecimal.

// The path of the source's entry, or NULL where there is no private folder for it.
static char *entry_path(const Backend *backend, const char *source) {
    const char *chosen = g_getenv("KILOCHAIN_CACHE");
    g_autofree char *folder = chosen && *chosen
                                  ? g_canonicalize_filename(chosen, NULL)
                                  : g_build_filename(g_get_user_cache_dir(), "kilochain", NULL);
    GStatBuf status;
    if (g_mkdir_with_parents(folder, 0700) != 0 || g_stat(folder, &status) != 0 ||
        status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return NULL;
    g_autofree char *content = g_strconcat(backend->compiler, "\n", source, NULL);
    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, content, -1);
    return g_build_filename(folder, key, NULL);
}

static GBytes *read_entry(const char *path) {
    g_autofree char *contents = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &contents, &size, NULL) || size <= CHECKSUM_LENGTH)
        return NULL;
    size -= CHECKSUM_LENGTH;
    g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (guchar *)contents, size);
    if (memcmp(sum, contents + size, CHECKSUM_LENGTH) != 0)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&contents), size);
}

static bool write_entry(const char *path, GBytes *image, GError **failure) {
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, image);
    g_autoptr(GString) entry =
        g_string_new_len(g_bytes_get_data(image, NULL), (gssize)g_bytes_get_size(image));
    g_string_append(entry, sum);
    return g_file_set_contents_full(
        path, entry->str, (gssize)entry->len,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, failure);
}

static kc_status load_uncached(Backend *backend, GBytes *image, void **module, kc_error *error) {
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("kilochain-XXXXXX", &failure);
    if (!folder)
        return FAIL(error, KC_FAILED, "cannot store the compiled model: %s", failure->message);
    g_autofree char *path = g_build_filename(folder, "program", NULL);
    const kc_status status =
        write_entry(path, image, &failure)
            ? backend->load(backend, (Image){image, path}, module, error)
            : FAIL(error, KC_FAILED, "cannot store the compiled model: %s", failure->message);
    g_remove(path);
    g_rmdir(folder);
    return status;
}

kc_status cache_load(Backend *backend, const char *source, void **module, kc_error *error) {
    g_autofree char *path = entry_path(backend, source);
    g_autoptr(GBytes) image = path ? read_entry(path) : NULL;
    if (!image) {
        TRY(backend->build(backend, source, &image, error));
        if (!path || !write_entry(path, image, NULL))
            return load_uncached(backend, image, module, error);
    }
    return backend->load(backend, (Image){image, path}, module, error);
}
