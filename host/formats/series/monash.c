// The .tsf files of the Monash forecasting archive (Godahewa and others, 2021): @ lines that
// declare attributes, then after @data a line for each series, as attribute:...:value,value,...
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "host/base/decimal.h"
#include "host/formats/series/series.h"
#include "host/formats/table.h"
#include "host/formats/text_file.h"

typedef struct {
    kc_series *set;
    const char *path;
    int64_t line;
    bool in_data;
    int attributes;
    int name, start; // Which attributes they are, or -1.
} Reader;

static kc_status fail(const Reader *reader, const char *text, const char *problem,
                      kc_error *error) {
    g_autofree char *quoted = text_quoted(text);
    return FAIL(error, KC_BAD_INPUT, "%s:%" PRId64 ": %s %s", reader->path, reader->line, quoted,
                problem);
}

static kc_status read_declaration(Reader *reader, char *text, kc_error *error) {
    if (*text != '@')
        return fail(reader, text, "comes before the line @data", error);
    char *value = text + strcspn(text, " \t");
    if (*value)
        *value++ = '\0';
    g_strstrip(value);
    gint64 horizon = 0;
    if (g_ascii_strcasecmp(text, "@attribute") == 0) {
        if (reader->name < 0 && g_str_has_suffix(value, "string"))
            reader->name = reader->attributes;
        if (reader->start < 0 && g_str_has_suffix(value, "date"))
            reader->start = reader->attributes;
        reader->attributes++;
    } else if (g_ascii_strcasecmp(text, "@frequency") == 0) {
        if (!series_suggest_frequency(reader->set, value))
            return fail(reader, value, "is not a known frequency", error);
    } else if (g_ascii_strcasecmp(text, "@horizon") == 0) {
        if (!g_ascii_string_to_signed(value, 10, 1, G_MAXINT, &horizon, NULL))
            return fail(reader, value, "is not a horizon", error);
        reader->set->horizon = (int)horizon;
    }
    reader->in_data = g_ascii_strcasecmp(text, "@data") == 0;
    return KC_OK;
}

static kc_status read_values(const Reader *reader, char *text, float *values, kc_error *error) {
    for (char *cell; (cell = strsep(&text, ","));) {
        double value = NAN;
        const char *end = decimal_scan(g_strstrip(cell), '.', &value);
        if (end ? *end != '\0' : cell_kind(cell) != CELL_MISSING)
            return fail(reader, cell, "is not a number", error);
        if (fabs(value) > GREATEST_VALUE)
            return fail(reader, cell, TOO_LARGE, error);
        *values++ = end ? (float)value : NAN;
    }
    return KC_OK;
}

static kc_status read_series(const Reader *reader, char *text, kc_error *error) {
    const char *name = NULL;
    int64_t start = 0, length = 1;
    for (int i = 0; i < reader->attributes; i++) {
        const char *attribute = g_strstrip(strsep(&text, ":"));
        if (!text)
            return fail(reader, attribute, "is not followed by a colon and the values", error);
        if (i == reader->name)
            name = attribute;
        if (i == reader->start && !series_read_start(reader->set, attribute, &start))
            return fail(reader, attribute, "is not a time like 2024-01-31 15-00-00", error);
    }
    for (const char *at = text; *at; at++)
        length += *at == ',';
    float *values = NULL;
    TRY(series_append(reader->set, name, reader->start < 0 ? NULL : &start, length, &values,
                      error));
    return read_values(reader, text, values, error);
}

kc_status read_monash(const char *path, kc_series *set, kc_error *error) {
    g_autoptr(TextFile) file = NULL;
    TRY(text_file_open(path, &file, error));
    for (Reader reader = {.set = set, .path = path, .name = -1, .start = -1};;) {
        TextLine line;
        TRY(text_file_read_line(file, &line, error));
        if (!line.text)
            return KC_OK;
        reader.line = line.number;
        char *text = g_strstrip(line.text);
        if (*text && *text != '#')
            TRY(reader.in_data ? read_series(&reader, text, error)
                               : read_declaration(&reader, text, error));
    }
}
