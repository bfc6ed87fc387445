// Every cell is followed by a comma, and the end of a row takes the place of the last one.
#include "host/formats/csv.h"

#include <stdbool.h>
#include <string.h>

#include "host/base/decimal.h"

static bool looks_like_formula(const char *text) {
    text += strspn(text, " \t\r\n");
    double value;
    const char *end = decimal_scan(text, '.', &value);
    return *text && strchr("=+-@", *text) && !(end && *end == '\0');
}

void csv_add_text(GString *csv, const char *text) {
    const size_t length = strlen(text);
    // Spreadsheets in many locales split at semicolons and tabs.
    const bool is_quoted =
        strpbrk(text, "\",;\t\r\n") || (length > 0 && (text[0] == ' ' || text[length - 1] == ' '));
    if (is_quoted)
        g_string_append_c(csv, '"');
    if (looks_like_formula(text))
        g_string_append_c(csv, '\'');
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            g_string_append_c(csv, '"');
        g_string_append_c(csv, *at);
    }
    if (is_quoted)
        g_string_append_c(csv, '"');
    g_string_append_c(csv, ',');
}

void csv_add_number(GString *csv, double value, int digits) {
    decimal_append(csv, value, digits);
    g_string_append_c(csv, ',');
}

void csv_end_row(GString *csv) { csv->str[csv->len - 1] = '\n'; }
