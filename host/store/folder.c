#include "host/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/formats/output_file.h"
#include "host/formats/text_file.h"
#include "host/store/arviz.h"
#include "host/store/record.h"

kc_status folder_read_metadata(const char *folder, const char *node, json_object **metadata,
                               kc_error *error) {
    g_autofree char *name = g_build_filename(node, ZARR_METADATA, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, KC_BAD_INPUT, "%s is not a complete fit: it has no %s", folder, name);
    TRY(text_file_read_all(path, &text, error));
    *metadata = json_tokener_parse(text);
    if (!*metadata)
        return FAIL(error, KC_BAD_INPUT, "%s is damaged: its %s is not JSON", folder, name);
    return KC_OK;
}

kc_status folder_read_attributes(const char *folder, json_object **attributes, kc_error *error) {
    if (access(folder, R_OK) != 0)
        return FAIL(error, KC_BAD_INPUT, "cannot read %s: %s", folder, g_strerror(errno));
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return FAIL(error, KC_BAD_INPUT, "%s is not a fit, which is a Zarr folder", folder);
    g_autoptr(json_object) root = NULL;
    TRY(folder_read_metadata(folder, "", &root, error));
    json_object *found = json_object_object_get(root, "attributes");
    if (!record_is_present(found))
        return FAIL(error, KC_BAD_INPUT, "%s is not a fit that kilochain wrote", folder);
    *attributes = json_object_get(found);
    return KC_OK;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

// Follows no links.
static void remove_tree(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

// The name of something that a user has put in a fit's folder, or NULL.
static char *find_addition(const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        bool is_ours = strcmp(name, ZARR_METADATA) == 0 || strcmp(name, ".DS_Store") == 0;
        for (int group = 0; group < GROUP_COUNT; group++)
            is_ours |= strcmp(name, GROUP_NAMES[group]) == 0;
        if (!is_ours)
            return g_strdup(name);
    }
    return NULL;
}

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

static kc_status check_replaceable(const char *path, bool overwrite, kc_error *error) {
    g_autoptr(json_object) attributes = NULL;
    if (folder_read_attributes(path, &attributes, error) != KC_OK)
        return FAIL(
            error, KC_BAD_INPUT,
            "%s already exists, and is not a fit that could be replaced; choose another name",
            path);
    if (!overwrite)
        return FAIL(error, KC_BAD_INPUT,
                    "%s already exists; choose another name, or replace it with --overwrite", path);
    g_autofree char *addition = find_addition(path);
    if (addition)
        return FAIL(error, KC_BAD_INPUT,
                    "%s holds %s, which is no part of a fit; move that out, or choose another name",
                    path, addition);
    return access(path, W_OK) == 0 ? KC_OK : fail_to_write(path, error);
}

static char *make_folder_beside(const char *path, const char *purpose) {
    g_autofree char *name = g_strdup_printf("%s.%s-XXXXXX", path, purpose);
    return g_mkdtemp_full(name, 0777) ? g_steal_pointer(&name) : NULL;
}

kc_status staging_open(const char *path, bool overwrite, Staging *staging, kc_error *error) {
    return staging_open_other(path, overwrite, check_replaceable, staging, error);
}

kc_status staging_open_other(const char *path, bool overwrite, ReplacementCheck *check,
                             Staging *staging, kc_error *error) {
    *staging = (Staging){.path = g_strdup(path), .overwrite = overwrite, .check = check};
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        staging->path[end - 1] = '\0';
    if (*path == '\0')
        return FAIL(error, KC_BAD_OPTION, "the output needs a name");
    if (exists(staging->path)) {
        TRY(check(staging->path, overwrite, error));
        // A link keeps pointing at the fit.
        g_free(staging->path);
        staging->path = realpath(path, NULL);
    }
    staging->partial = staging->path ? make_folder_beside(staging->path, "partial") : NULL;
    return staging->partial ? KC_OK : fail_to_write(path, error);
}

// A power cut must not find the earlier fit deleted and its successor still in memory.
static bool flush_to_disk(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool is_flushed = syncfs(descriptor) == 0;
    close(descriptor);
    return is_flushed;
}

static kc_status replace(const char *partial, const char *path, kc_error *error) {
    g_autofree char *earlier = flush_to_disk(partial) ? make_folder_beside(path, "replaced") : NULL;
    if (!earlier)
        return fail_to_write(path, error);
    if (rename(path, earlier) != 0) {
        fail_to_write(path, error);
        rmdir(earlier);
        return KC_FAILED;
    }
    if (rename(partial, path) != 0) {
        fail_to_write(path, error);
        rename(earlier, path);
        return KC_FAILED;
    }
    remove_tree(earlier);
    return KC_OK;
}

static kc_status put_in_place(const Staging *staging, kc_error *error) {
    const char *path = staging->path;
    if (!exists(path))
        return rename_to_new(staging->partial, path) == 0 ? KC_OK : fail_to_write(path, error);
    TRY(staging->check(path, staging->overwrite, error));
    return replace(staging->partial, path, error);
}

kc_status staging_commit(Staging *staging, kc_error *error) {
    kc_error cause;
    const kc_status status = put_in_place(staging, &cause);
    g_autofree char *whole = g_steal_pointer(&staging->partial);
    if (status != KC_OK)
        return FAIL(error, status, "%s. The new fit is whole, and is in %s", cause.message, whole);
    return KC_OK;
}

void staging_clear(Staging *staging) {
    if (staging->partial)
        remove_tree(staging->partial);
    g_free(staging->partial);
    g_free(staging->path);
}

kc_status kc_fit_check_output(const char *path, bool overwrite, kc_error *error) {
    REQUIRE(error, path);
    g_auto(Staging) staging = {0};
    return staging_open(path, overwrite, &staging, error);
}
