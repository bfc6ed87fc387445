#include "host/store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

bool read_at(int file, void *bytes, size_t count, off_t offset) {
    for (ssize_t done = 0, more; (size_t)done < count; done += more) {
        more = TEMP_FAILURE_RETRY(pread(file, (char *)bytes + done, count - done, offset + done));
        if (more == 0)
            errno = ENODATA;
        if (more <= 0)
            return false;
    }
    return true;
}

bool write_at(int file, const void *bytes, size_t count, off_t offset) {
    for (ssize_t done = 0, more; (size_t)done < count; done += more) {
        more = TEMP_FAILURE_RETRY(
            pwrite(file, (const char *)bytes + done, count - done, offset + done));
        if (more < 0)
            return false;
    }
    return true;
}

bool make_folder_at(int folder, const char *name) {
    return mkdirat(folder, name, 0777) == 0 || errno == EEXIST;
}

bool write_file_at(int folder, const char *name, const void *bytes, size_t count, bool flushes) {
    g_auto(Descriptor) file = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return file >= 0 && write_at(file, bytes, count, 0) && (!flushes || fsync(file) == 0) &&
           close(g_steal_fd(&file)) == 0;
}
