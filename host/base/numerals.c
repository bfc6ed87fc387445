#include "host/base/numerals.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { MOST_FIXED_DECIMALS = 6 };

static const double LARGEST_FIXED = 1e9;

const char *format_count(Arena *arena, long long count) {
    if (count < 1000)
        return arena_printf(arena, "%lld", count);
    return arena_printf(arena, "%s,%03lld", format_count(arena, count / 1000), count % 1000);
}

int decimals_for(double spread) {
    return spread > 0 && isfinite(spread) ? (int)ceil(log10(25) - log10(spread)) : 2;
}

int decimals_for_draws(double sd, double mad) { return decimals_for(mad > 0 ? fmin(sd, mad) : sd); }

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

const char *format_counted(Arena *arena, long long count, const char *noun) {
    return arena_printf(arena, "%s %s%s", format_count(arena, count), noun, count == 1 ? "" : "s");
}

char *format_element(Arena *arena, const char *name, int rank, const int64_t *dims,
                     int64_t element) {
    GString *text = g_string_new(name);
    for (int d = 0; d < rank; element /= dims[d++])
        g_string_append_printf(text, "%c%" PRId64, d == 0 ? '[' : ',', element % dims[d] + 1);
    if (rank > 0)
        g_string_append_c(text, ']');
    return arena_adopt(arena, g_string_free(text, FALSE), g_free);
}

const char *format_metric(Arena *arena, double value) {
    return format_rounded(arena, value, value > 0 ? MAX(3 - (int)floor(log10(value)), 0) : 0);
}

SizeText size_text(double bytes) {
    static const char *const UNITS[] = {"kB", "MB", "GB", "TB", "PB"};
    size_t unit = 0;
    for (bytes /= 1000; bytes >= 1000 && unit + 1 < G_N_ELEMENTS(UNITS); bytes /= 1000)
        unit++;
    SizeText size;
    g_snprintf(size.text, sizeof size.text, "%.1f %s", bytes, UNITS[unit]);
    return size;
}
