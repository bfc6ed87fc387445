#include "host/cli/text.h"

#include <string.h>

#include "host/base/error.h"

enum { LINE_WIDTH = 100 };

// The length of the start of the text that belongs on one line.
static size_t line_length(const char *text, size_t room) {
    const size_t whole = strcspn(text, "\n");
    if (whole <= room || *text == ' ')
        return whole;
    const char *space = memrchr(text, ' ', room + 1);
    return space ? (size_t)(space - text) : strcspn(text, " \n");
}

void print_wrapped(FILE *stream, const char *text, int indent) {
    for (;;) {
        const size_t length = line_length(text, LINE_WIDTH - indent);
        fprintf(stream, "%.*s\n", (int)length, text);
        if (!text[length])
            return;
        text += length + 1;
        fprintf(stream, "%*s", indent, "");
    }
}

void print_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    make_printable(message);
    fflush(stdout); // The streams often share a terminal or a log.
    fprintf(stderr, "warning: %s\n", message);
}

const char *format_exact(char buffer[DECIMAL_ROOM + 1], double value) {
    *decimal_write_exact(buffer, value) = '\0';
    return buffer;
}
