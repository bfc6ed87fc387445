#include "host/base/source.h"

#include <string.h>

// Characters of a long line that are shown on each side of the caret.
enum { CONTEXT = 80 };

char *location_message(Location at, const char *message) {
    const char *place = at.source->text + at.offset;
    const char *start = at.source->text;
    int line = 1;
    for (const char *c = start; c < place; c++) {
        if (*c == '\n') {
            line++;
            start = c + 1;
        }
    }
    const long column = g_utf8_strlen(start, place - start) + 1;
    if (column > CONTEXT)
        start = g_utf8_offset_to_pointer(place, -CONTEXT);
    const char *end = place;
    for (int shown = 0; shown < CONTEXT && !strchr("\r\n", *end); shown++)
        end = g_utf8_next_char(end);

    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s:%d:%ld: %s\n  %.*s\n  ", at.source->name, line, column, message,
                    (int)(end - start), start);
    for (const char *c = start; c < place; c = g_utf8_next_char(c))
        g_string_append_c(text, *c == '\t' ? '\t' : ' ');
    g_string_append_c(text, '^');
    return g_string_free(text, FALSE);
}

void location_error(kc_error *error, Location at, const char *format, va_list arguments) {
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *located = location_message(at, message);
    error_set(error, KC_BAD_INPUT, "%s", located);
}
