#include "host/device/cpu/workshop.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

// What has such a name is deleted, so it must be none that a user would choose.
#define PREFIX "kilochain-cc-scratch."
#define SOURCE "program.c"

static int open_folder(const char *path) {
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

// `folder` is a descriptor of the path.
static void remove_folder(const char *path, int folder) {
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        unlinkat(folder, name, 0);
    rmdir(path);
}

// The source is written only once the lock is held, so a folder that is just being made is spared.
static bool is_abandoned(int folder) {
    struct stat status;
    return fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
           faccessat(folder, SOURCE, F_OK, 0) == 0 && flock(folder, LOCK_EX | LOCK_NB) == 0;
}

static void remove_abandoned(const char *prefix) {
    g_autoptr(GDir) listing = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(name, prefix) || strlen(name) != strlen(prefix) + strlen("XXXXXX"))
            continue;
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);
        const int folder = open_folder(path);
        if (folder < 0)
            continue;
        if (is_abandoned(folder))
            remove_folder(path, folder);
        close(folder);
    }
}

bool workshop_open(Workshop *workshop, const char *source, GError **failure) {
    // Machines may share a $TMPDIR and yet not see each other's locks.
    g_autofree char *prefix = g_strdup_printf(PREFIX "%08x.", g_str_hash(g_get_host_name()));
    g_autofree char *pattern = g_strconcat(prefix, "XXXXXX", NULL);
    remove_abandoned(prefix);
    char *folder = g_dir_make_tmp(pattern, failure);
    if (!folder)
        return false;
    *workshop = (Workshop){folder, g_build_filename(folder, SOURCE, NULL),
                           g_build_filename(folder, "program.so", NULL), open_folder(folder)};
    flock(workshop->lock, LOCK_EX); // Where there are no locks, nothing is taken for abandoned.
    return g_file_set_contents_full(workshop->source, source, -1, G_FILE_SET_CONTENTS_NONE, 0600,
                                    failure);
}

void workshop_clear(Workshop *workshop) {
    if (!workshop->folder)
        return;
    remove_folder(workshop->folder, workshop->lock);
    close(workshop->lock);
    g_free(workshop->folder);
    g_free(workshop->source);
    g_free(workshop->image);
}
