#include "host/cli/text.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { LINE_WIDTH = 100, MOST_FIXED_DECIMALS = 6 };

static const double LARGEST_FIXED = 1e9;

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
    fflush(stdout); // The streams often share a terminal or a log.
    fprintf(stderr, "warning: %s\n", message);
}

const char *format_count(Arena *arena, long long count) {
    if (count < 1000)
        return arena_printf(arena, "%lld", count);
    return arena_printf(arena, "%s,%03lld", format_count(arena, count / 1000), count % 1000);
}

int decimals_for(double spread) {
    return spread > 0 && isfinite(spread) ? (int)ceil(log10(25) - log10(spread)) : 2;
}

const char *format_rounded(Arena *arena, double value, int decimals) {
    if (isnan(value))
        return "-";
    if (isinf(value))
        return value > 0 ? "inf" : "-inf";
    const double size = fabs(value);
    if (size == 0 && decimals > MOST_FIXED_DECIMALS)
        return "0";
    if (size >= LARGEST_FIXED || (decimals > MOST_FIXED_DECIMALS && size < 1e-3)) {
        const int digits = (int)floor(log10(size)) + decimals;
        return arena_printf(arena, "%.*e", CLAMP(digits, 1, DBL_DIG), value);
    }
    const char *text = arena_printf(arena, "%.*f", CLAMP(decimals, 0, DBL_DECIMAL_DIG), value);
    const bool is_zero = !strpbrk(text, "123456789");
    return text + (is_zero && *text == '-');
}

const char *format_exact(char buffer[G_ASCII_DTOSTR_BUF_SIZE], double value) {
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        g_snprintf(buffer, G_ASCII_DTOSTR_BUF_SIZE, "%.*g", digits, value);
        if (g_ascii_strtod(buffer, NULL) == value)
            break;
    }
    return buffer;
}
