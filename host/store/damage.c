#include "host/store/damage.h"

#include <sys/stat.h>

kc_status check_chunk_size(const char *folder, const char *chunk, size_t bytes, kc_error *error) {
    g_autofree char *path = g_build_filename(folder, chunk, NULL);
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL(error, KC_BAD_INPUT, "%s is not a complete fit: it has no %s", folder, chunk);
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size != bytes)
        return FAIL(error, KC_BAD_INPUT, "%s is damaged: %s has %zu bytes, and should have %zu",
                    folder, chunk, (size_t)status.st_size, bytes);
    return KC_OK;
}

kc_status fail_as_rewritten(const char *folder, const ZarrArray *array, kc_error *error) {
    return FAIL(error, KC_BAD_INPUT,
                "%s is damaged, or another program has rewritten it: %s does not have the shape, "
                "type or encoding that kilochain gave it",
                folder, array->path);
}

kc_status fail_as_changed(const char *folder, const ZarrArray *array, kc_error *error) {
    return FAIL(error, KC_BAD_INPUT,
                "%s is damaged: the draws in %s have changed since they were written", folder,
                array->path);
}
