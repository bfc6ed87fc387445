#include "host/store/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "host/formats/output_file.h"
#include "host/store/files.h"
#include "host/store/folder.h"
#include "host/store/zarr.h"
#include "kilochain/fit.h"

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    return remove(path);
}

// Follows no links.
static void remove_tree(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool has_root(const char *path) {
    g_autofree char *root = g_build_filename(path, ZARR_METADATA, NULL);
    return exists(root);
}

// The lock ends with the descriptor, so a process that is killed leaves none. A file system that
// has no locks goes without.
static kc_status lock_folder(const char *path, int *folder, kc_error *error) {
    g_auto(Descriptor) opened = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (opened < 0 || access(path, W_OK) != 0)
        return fail_to_write(path, error);
    if (flock(opened, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(error, KC_BAD_INPUT, "another run is writing to %s", path);
    *folder = g_steal_fd(&opened);
    return KC_OK;
}

static kc_status fail_as_taken(const char *path, kc_error *error) {
    return FAIL(error, KC_BAD_INPUT,
                "%s already exists; choose another name, continue its run with --resume, or "
                "replace it with --overwrite",
                path);
}

static kc_status check_replaceable(const char *path, bool overwrite, kc_error *error) {
    if (!folder_is_fit(path))
        return FAIL(
            error, KC_BAD_INPUT,
            "%s already exists, and is not a fit that could be replaced; choose another name",
            path);
    if (!overwrite)
        return fail_as_taken(path, error);
    g_auto(Descriptor) folder = -1;
    TRY(lock_folder(path, &folder, error));
    return folder_check_nothing_added(path, error);
}

// Fails unless the folder holds only what a killed writer of this kind could have left.
static kc_status check_leftover(const Staging *staging, const char *path, kc_error *error) {
    if (staging->check != check_replaceable || (has_root(path) && !folder_is_fit(path)))
        return staging->check(path, true, error);
    return folder_check_nothing_added(path, error);
}

// A run that was told to replace a fit may do so when it is resumed, but only that very fit.
static bool may_replace(const Staging *staging) {
    if (staging->overwrite || !staging->is_resumed)
        return staging->overwrite;
    g_autofree char *permitted = folder_read_text(staging->partial, PERMIT);
    g_autofree char *present = folder_fingerprint(staging->path);
    return present && g_strcmp0(permitted, present) == 0;
}

bool staging_keep_permit(const Staging *staging) {
    g_autofree char *present = staging->overwrite ? folder_fingerprint(staging->path) : NULL;
    return !present || write_file_at(staging->folder, PERMIT, present, strlen(present), true);
}

static kc_status check_destination(const Staging *staging, kc_error *error) {
    const bool is_allowed = may_replace(staging);
    if (staging->is_resumed && !is_allowed && folder_is_fit(staging->path))
        return FAIL(error, KC_BAD_INPUT,
                    "%s already exists, and the run in %s was not told to replace that fit; add "
                    "--overwrite to replace it, or move one of them away",
                    staging->path, staging->partial);
    return staging->check(staging->path, is_allowed, error);
}

// Its name is always the same, so what a killed run leaves there is taken over by the next.
static kc_status open_partial(Staging *staging, kc_error *error) {
    const char *partial = staging->partial;
    if (exists(staging->path))
        TRY(check_destination(staging, error));
    if (staging->holds_fit && !staging->overwrite && !staging->is_resumed)
        return fail_as_taken(partial, error);
    if (exists(partial))
        TRY(check_leftover(staging, partial, error));
    else if (mkdir(partial, 0777) != 0)
        return fail_to_write(staging->path, error);
    return lock_folder(partial, &staging->folder, error);
}

// With no slash at its end. A link keeps pointing at the fit.
static char *plain_path(const char *path) {
    char *plain = g_strdup(path);
    for (size_t end = strlen(plain); end > 1 && plain[end - 1] == '/'; end--)
        plain[end - 1] = '\0';
    char *target = g_file_test(plain, G_FILE_TEST_IS_SYMLINK) ? realpath(plain, NULL) : NULL;
    if (target)
        g_free(plain);
    return target ? target : plain;
}

static kc_status name_staging(const char *path, bool overwrite, ReplacementCheck *check,
                              Staging *staging, kc_error *error) {
    *staging = (Staging){plain_path(path), .folder = -1, .overwrite = overwrite, .check = check};
    staging->place = staging->partial = g_strconcat(staging->path, ".partial", NULL);
    return *path ? KC_OK : FAIL(error, KC_BAD_OPTION, "the output needs a name");
}

kc_status staging_open_other(const char *path, bool overwrite, ReplacementCheck *check,
                             Staging *staging, kc_error *error) {
    TRY(name_staging(path, overwrite, check, staging, error));
    TRY(open_partial(staging, error));
    staging_empty(staging);
    return KC_OK;
}

kc_status staging_open(const char *path, bool overwrite, bool resume, Staging *staging,
                       kc_error *error) {
    TRY(name_staging(path, overwrite, check_replaceable, staging, error));
    staging->holds_fit = folder_is_fit(staging->partial);
    staging->is_resumed = resume && staging->holds_fit;
    if (resume && !staging->holds_fit && folder_is_fit(staging->path)) {
        staging->place = staging->path;
        staging->holds_fit = true;
        return lock_folder(staging->path, &staging->folder, error);
    }
    return open_partial(staging, error);
}

// The root's metadata goes first, so that what is half removed is no fit.
static void remove_contents(const char *path) {
    g_autofree char *root = g_build_filename(path, ZARR_METADATA, NULL);
    remove(root);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        remove_tree(entry);
    }
}

void staging_empty(Staging *staging) {
    staging->holds_fit = false;
    remove_contents(staging->partial);
}

bool staging_would_replace(const Staging *staging) {
    return staging->place != staging->path && exists(staging->path);
}

static kc_status replace(const Staging *staging, kc_error *error) {
    const char *partial = staging->partial, *path = staging->path;
    // What has this name is deleted, so it must be none that a user would give a fit.
    g_autofree char *earlier = g_strconcat(path, ".kilochain-trash", NULL);
    if (g_file_test(earlier, G_FILE_TEST_IS_DIR) &&
        check_leftover(staging, earlier, error) == KC_OK)
        remove_tree(earlier); // From a run that was killed in the lines below.
    // A power cut must not find the earlier one deleted and its successor still in memory.
    if (syncfs(staging->folder) != 0)
        return fail_to_write(path, error);
    if (rename_to_new(path, earlier) != 0)
        return fail_to_write(earlier, error);
    if (rename(partial, path) != 0) {
        fail_to_write(path, error);
        rename(earlier, path);
        return KC_FAILED;
    }
    remove_tree(earlier);
    return KC_OK;
}

kc_status staging_commit(Staging *staging, kc_error *error) {
    const char *path = staging->path;
    if (staging_would_replace(staging)) {
        TRY(check_destination(staging, error));
        TRY(replace(staging, error));
    } else if (staging->place != path && rename_to_new(staging->partial, path) != 0) {
        return fail_to_write(path, error);
    }
    unlinkat(staging->folder, PERMIT, 0);
    staging->place = path;
    return KC_OK;
}

void staging_clear(Staging *staging) {
    if (staging->folder >= 0 && !staging->holds_fit && staging->place == staging->partial)
        remove_tree(staging->partial);
    if (staging->folder >= 0)
        close(staging->folder);
    g_free(staging->partial);
    g_free(staging->path);
}

kc_status kc_fit_check_output(const char *path, bool overwrite, kc_error *error) {
    REQUIRE(error, path);
    g_auto(Staging) staging = {.folder = -1};
    return staging_open(path, overwrite, false, &staging, error);
}
