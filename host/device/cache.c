#include "host/device/cache.h"

#include <glib/gstdio.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/base/arena.h"

enum {
    HASH_LENGTH = 64, // SHA-256 in hexadecimal.
    MAX_CACHE_BYTES = 256 << 20,
};

// What follows the program in an entry.
typedef struct {
    char installation[HASH_LENGTH]; // Of the compiler that built it.
    char checksum[HASH_LENGTH];     // Of the entry's name and all before this.
} Trailer;

typedef struct {
    char *folder, *name, *path;
} Entry;

static void entry_clear(Entry *entry) {
    g_free(entry->folder);
    g_free(entry->name);
    g_free(entry->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entry, entry_clear)

static char *hash_of(const char *text, const void *bytes, size_t size) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)text, -1);
    g_checksum_update(hash, bytes, (gssize)size);
    return g_strdup(g_checksum_get_string(hash));
}

// False where there is no private folder for the source's entry.
static bool place_entry(const Backend *backend, const char *source, Entry *entry) {
    const char *chosen = g_getenv("KILOCHAIN_CACHE");
    entry->folder = chosen && *chosen ? g_canonicalize_filename(chosen, NULL)
                                      : g_build_filename(g_get_user_cache_dir(), "kilochain", NULL);
    GStatBuf status;
    if (g_mkdir_with_parents(entry->folder, 0700) != 0 || g_stat(entry->folder, &status) != 0 ||
        status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return false;
    // Unlike machines may share a home.
    struct utsname system = {0};
    uname(&system);
    g_autofree char *platform = g_strjoin("\n", kc_version(), system.machine,
                                          gnu_get_libc_version(), backend->compiler, "", NULL);
    entry->name = hash_of(platform, source, strlen(source));
    entry->path = g_build_filename(entry->folder, entry->name, NULL);
    return true;
}

// `installation` is NULL where any will do.
static GBytes *read_entry(const Entry *entry, const char *installation) {
    g_autofree char *contents = NULL;
    gsize size = 0;
    if (!g_file_get_contents(entry->path, &contents, &size, NULL) || size <= sizeof(Trailer))
        return NULL;
    const Trailer *trailer = (const Trailer *)(contents + size - sizeof(Trailer));
    g_autofree char *checksum = hash_of(entry->name, contents, size - HASH_LENGTH);
    if (memcmp(checksum, trailer->checksum, HASH_LENGTH) != 0 ||
        (installation && memcmp(installation, trailer->installation, HASH_LENGTH) != 0))
        return NULL;
    g_utime(entry->path, NULL); // Marks it as used.
    return g_bytes_new_take(g_steal_pointer(&contents), size - sizeof(Trailer));
}

static bool write_entry(const Entry *entry, const char *installation, GBytes *image) {
    g_autoptr(GString) contents =
        g_string_new_len(g_bytes_get_data(image, NULL), (gssize)g_bytes_get_size(image));
    g_string_append_printf(contents, "%*s", HASH_LENGTH, installation ? installation : "");
    g_autofree char *checksum = hash_of(entry->name, contents->str, contents->len);
    g_string_append(contents, checksum);
    return g_file_set_contents_full(
        entry->path, contents->str, (gssize)contents->len,
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, NULL);
}

typedef struct {
    const char *path;
    GStatBuf status;
} File;

static int newest_first(const void *left, const void *right) {
    const time_t a = ((const File *)left)->status.st_mtime;
    const time_t b = ((const File *)right)->status.st_mtime;
    return (a < b) - (a > b);
}

// An entry, or the temporary file that a killed run left of one. The folder may hold other things.
static bool is_entry_name(const char *name) {
    return strspn(name, "0123456789abcdef") == HASH_LENGTH &&
           (!name[HASH_LENGTH] || (name[HASH_LENGTH] == '.' && strlen(name + HASH_LENGTH) == 7));
}

// Removes the entries that have gone unused for longest, until the rest are within the limit.
static void prune(const char *folder) {
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(File));
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        File file = {.path = arena_printf(arena, "%s/%s", folder, name)};
        if (is_entry_name(name) && g_lstat(file.path, &file.status) == 0)
            g_array_append_val(files, file);
    }
    g_array_sort(files, newest_first);
    int64_t bytes = 0;
    for (guint i = 0; i < files->len; i++) {
        const File *file = &g_array_index(files, File, i);
        bytes += file->status.st_size;
        if (bytes > MAX_CACHE_BYTES)
            g_unlink(file->path);
    }
}

kc_status cache_load(Backend *backend, const char *source, void **module, kc_error *error) {
    g_auto(Entry) entry = {0};
    const bool has_place = place_entry(backend, source, &entry);
    g_autofree char *described = backend->installation ? backend->installation(backend) : NULL;
    g_autofree char *installation = described ? hash_of(described, "", 0) : NULL;

    // An entry that no longer loads, as when a library that it needs has gone, is replaced.
    g_autoptr(GBytes) kept = has_place ? read_entry(&entry, installation) : NULL;
    if (kept && backend->load(backend, (Image){kept, entry.path}, module, &(kc_error){0}) == KC_OK)
        return KC_OK;

    g_autoptr(GBytes) built = NULL;
    TRY(backend->build(backend, source, &built, error));
    const bool is_stored = has_place && write_entry(&entry, installation, built);
    if (has_place)
        prune(entry.folder);
    return backend->load(backend, (Image){built, is_stored ? entry.path : NULL}, module, error);
}
