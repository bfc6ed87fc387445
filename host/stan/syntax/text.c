#include "host/stan/syntax/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

kc_status source_refuse(kc_error *error, Location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    location_error(error, at, format, arguments);
    va_end(arguments);
    return KC_BAD_INPUT;
}

kc_status source_new(Arena *arena, const char *name, const char *bytes, size_t length,
                     const Source **source, kc_error *error) {
    if (length > MAX_SOURCE_BYTES)
        return FAIL(error, KC_BAD_INPUT, "%s is larger than the limit of %d MB for a Stan program",
                    name, MAX_SOURCE_MEGABYTES);
    const size_t mark = strlen(BYTE_ORDER_MARK);
    if (length >= mark && memcmp(bytes, BYTE_ORDER_MARK, mark) == 0) {
        bytes += mark;
        length -= mark;
    }
    const char *end = NULL;
    if (!g_utf8_validate_len(bytes, length, &end)) {
        g_autofree char *readable = g_strndup(bytes, end - bytes);
        const Source start = {name, readable};
        return source_refuse(error, (Location){&start, (int)(end - bytes)},
                             "this is not UTF-8 text; save the file as UTF-8");
    }
    Source *result = ARENA_NEW(arena, Source, 1);
    result->name = arena_printf(arena, "%s", name);
    result->text = arena_adopt(arena, g_strndup(bytes, length), g_free);
    *source = result;
    return KC_OK;
}

kc_status source_read(Arena *arena, const char *path, const Source **source, kc_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(error, KC_BAD_INPUT, "cannot read %s: %s", path, g_strerror(errno));
    // One byte past the limit shows that a file is too large, without reading the rest of it.
    g_autofree char *bytes = g_malloc(MAX_SOURCE_BYTES + 1);
    const size_t length = fread(bytes, 1, MAX_SOURCE_BYTES + 1, file);
    const int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return FAIL(error, KC_BAD_INPUT, "cannot read %s: %s", path, g_strerror(cause));
    return source_new(arena, path, bytes, length, source, error);
}
