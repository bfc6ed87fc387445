#include "host/formats/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct OutputFile {
    char *path;    // With links resolved, so that they survive.
    char *partial; // NULL when writing directly, and once committed.
    bool overwrite;
    FILE *stream;
};

kc_status fail_to_write(const char *path, kc_error *error) {
    return FAIL(error, KC_FAILED, "cannot write %s: %s", path,
                errno == ENOSPC ? "the disk is full" : g_strerror(errno));
}

int rename_to_new(const char *from, const char *to) {
    const int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (result == 0 || (errno != EINVAL && errno != ENOSYS))
        return result;
    // NFS lacks the flag.
    struct stat existing;
    if (lstat(to, &existing) != 0)
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

static FILE *open_partial(OutputFile *file, mode_t mode) {
    g_autofree char *partial = g_strconcat(file->path, ".partial-XXXXXX", NULL);
    const int descriptor = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, (int)mode);
    if (descriptor < 0)
        return NULL;
    file->partial = g_steal_pointer(&partial);
    return fdopen(descriptor, "w");
}

kc_status output_file_open(const char *path, bool overwrite, OutputFile **file, kc_error *error) {
    struct stat existing;
    const bool exists = stat(path, &existing) == 0;
    const bool replaces = exists && S_ISREG(existing.st_mode);
    if (replaces && !overwrite)
        return FAIL(error, KC_BAD_INPUT,
                    "%s already exists; choose another name, or replace it with --overwrite", path);
    g_autoptr(OutputFile) opened = g_new0(OutputFile, 1);
    opened->overwrite = overwrite;
    opened->path = replaces ? realpath(path, NULL) : g_strdup(path);
    if (!opened->path || (replaces && access(path, W_OK) != 0))
        return fail_to_write(path, error);
    if (exists && !replaces)
        opened->stream = fopen(path, "we");
    else
        opened->stream = open_partial(opened, replaces ? existing.st_mode & 0777 : 0666);
    if (!opened->stream)
        return fail_to_write(path, error);
    *file = g_steal_pointer(&opened);
    return KC_OK;
}

kc_status output_file_write(OutputFile *file, const void *bytes, size_t count, kc_error *error) {
    if (count > 0 && fwrite(bytes, 1, count, file->stream) != count)
        return fail_to_write(file->path, error);
    return KC_OK;
}

kc_status output_file_commit(OutputFile *file, kc_error *error) {
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return fail_to_write(file->path, error);
    if (!file->partial)
        return KC_OK;
    if (fsync(fileno(file->stream)) != 0 ||
        (file->overwrite ? rename : rename_to_new)(file->partial, file->path) != 0)
        return fail_to_write(file->path, error);
    g_clear_pointer(&file->partial, g_free);
    return KC_OK;
}

void output_file_free(OutputFile *file) {
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    if (file->partial)
        unlink(file->partial);
    g_free(file->partial);
    g_free(file->path);
    g_free(file);
}

kc_status output_file_check(const char *path, bool overwrite, kc_error *error) {
    g_autoptr(OutputFile) file = NULL;
    return output_file_open(path, overwrite, &file, error);
}
