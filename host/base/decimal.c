#include "host/base/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// C's library has no match for std::to_chars (Ryu) and std::from_chars (Eisel and Lemire), which
// are many times faster than printf and strtod. These are their names in the C++ ABI.
typedef struct {
    char *end;
    int error;
} Conversion;
enum { GENERAL_FORMAT = 3 };
Conversion std_to_chars(char *text, char *limit, double value) __asm__("_ZSt8to_charsPcS_d");
Conversion std_from_chars(const char *text, const char *end, double *value,
                          int format) __asm__("_ZSt10from_charsPKcS0_RdSt12chars_format");

// The powers of ten that a double holds exactly.
enum { MAX_EXACT_POWER = 22 };
static const double POWERS[MAX_EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Appends a run of digits to *number, which wraps beyond 19 of them. Returns their count.
static int64_t scan_digits(const char **at, uint64_t *number) {
    const char *start = *at, *end = start;
    uint64_t sum = *number;
    for (; is_digit(*end); end++)
        sum = 10 * sum + (uint64_t)(*end - '0');
    *number = sum;
    *at = end;
    return end - start;
}

// Reads an exponent if there is one. A long one saturates, which sends it to the slow path.
static int64_t scan_exponent(const char **at) {
    if (**at != 'e' && **at != 'E')
        return 0;
    const char sign = (*at)[1], *end = *at + 1 + (sign == '-' || sign == '+');
    uint64_t size = 0;
    const int64_t digits = scan_digits(&end, &size);
    if (digits == 0)
        return 0;
    *at = end;
    return digits > 9 ? INT32_MAX : sign == '-' ? -(int64_t)size : (int64_t)size;
}

static double convert_slowly(const char *text, const char *end) {
    double value;
    const Conversion read = std_from_chars(text, end, &value, GENERAL_FORMAT);
    if (read.error == 0 && read.end == end)
        return value;
    // It takes no plus sign, decimal comma or number out of range.
    g_autofree char *copy = g_strndup(text, end - text);
    return g_ascii_strtod(g_strdelimit(copy, ",", '.'), NULL);
}

// Where the digits and the power of ten are both exact doubles, one operation rounds correctly
// (Clinger 1990, "How to read floating point numbers accurately").
const char *decimal_scan(const char *text, char mark, double *value) {
    const char *at = text + (*text == '-' || *text == '+');
    uint64_t significand = 0;
    int64_t digits = scan_digits(&at, &significand), decimals = 0;
    if (*at == mark) {
        at++;
        decimals = scan_digits(&at, &significand);
        digits += decimals;
    }
    if (digits == 0)
        return NULL;
    const int64_t power = scan_exponent(&at) - decimals;
    if (digits > 19 || significand > (uint64_t)1 << 53 || ABS(power) > MAX_EXACT_POWER) {
        *value = convert_slowly(text, at);
        return at;
    }
    const double whole = (double)(int64_t)significand;
    const double size = power < 0 ? whole / POWERS[-power] : whole * POWERS[power];
    *value = *text == '-' ? -size : size;
    return at;
}

// Appends scaled / 10^decimals.
static void append_fixed(GString *text, int64_t scaled, int decimals) {
    for (; decimals > 0 && scaled % 10 == 0; decimals--)
        scaled /= 10;
    char buffer[32], *const end = buffer + sizeof buffer, *at = end;
    for (int place = 0; scaled > 0 || place <= decimals; place++, scaled /= 10) {
        if (place == decimals && place > 0)
            *--at = '.';
        *--at = (char)('0' + scaled % 10);
    }
    g_string_append_len(text, at, end - at);
}

void decimal_append(GString *text, double value, int digits) {
    if (value < 0)
        g_string_append_c(text, '-');
    const double size = fabs(value);
    if (!isfinite(size)) {
        g_string_append(text, isnan(size) ? "NaN" : "Inf");
    } else if (size < 1e15 && size == floor(size)) {
        append_fixed(text, (int64_t)size, 0);
    } else if (digits <= 12 && size >= 1e-4 && size < POWERS[digits]) {
        int decimals = 0;
        while (size * POWERS[decimals] < POWERS[digits - 1])
            decimals++;
        append_fixed(text, llrint(size * POWERS[decimals]), decimals);
    } else {
        char format[8], buffer[G_ASCII_DTOSTR_BUF_SIZE];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        g_string_append(text, g_ascii_formatd(buffer, sizeof buffer, format, size));
    }
}

char *decimal_write_exact(char *text, double value) {
    if (!isfinite(value)) {
        const char *name = isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf";
        return mempcpy(text, name, strlen(name));
    }
    char *end = std_to_chars(text, text + DECIMAL_ROOM, value).end;
    // R's data.table would give a longer integer a type of its own, which is not a number's.
    if (fabs(value) > INT32_MAX && !memchr(text, '.', end - text) && !memchr(text, 'e', end - text))
        end = mempcpy(end, ".0", 2);
    return end;
}
