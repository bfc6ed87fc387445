// Series in a table: a column each, a row each, or in long format.
#include <math.h>
#include <string.h>

#include "host/formats/series/roles.h"
#include "host/formats/series/series.h"
#include "host/formats/series/timeline.h"
#include "host/formats/text_file.h"

enum { TRANSPOSED_ROWS = 64 };

typedef struct {
    Arena *arena;
    kc_series *set;
    TableReader *table;
    const TableHeader *header;
    Roles roles;
    Floats *cells;       // The values in the file's order.
    int64_t given;       // The count of cells so far.
    int64_t last_line;   // Of the latest row.
    GArray *moments;     // Their times, if the table has any.
    GPtrArray *names;    // Of the series so far,
    GHashTable *numbers; // and the position of each name among them.
} Reader;

// For times and values that are about to be held. Sorting copies the times, as doubling would.
static kc_status grow(const Reader *reader, size_t times, size_t other_bytes, kc_error *error) {
    return growth_add(&reader->set->growth, times * sizeof(Moment) + other_bytes,
                      reader->header->path, error);
}

// The number of the series with this name, which is added if it is new.
static uint32_t series_number(Reader *reader, const char *name, bool *is_new) {
    void *number = NULL;
    *is_new = !g_hash_table_lookup_extended(reader->numbers, name, NULL, &number);
    if (!*is_new)
        return GPOINTER_TO_UINT(number);
    char *copy = arena_printf(reader->arena, "%s", name);
    g_hash_table_insert(reader->numbers, copy, GUINT_TO_POINTER(reader->names->len));
    g_ptr_array_add(reader->names, copy);
    return reader->names->len - 1;
}

static kc_status read_value(Reader *reader, const TableRow *row, int column, float *value,
                            kc_error *error) {
    double number;
    TRY(table_reader_number(reader->table, row, column, &number, error));
    *value = (float)number;
    return fabs(number) > GREATEST_VALUE
               ? table_fail_at(reader->header, row, column, TOO_LARGE, error)
               : KC_OK;
}

// A row of a table of columns, or of a long table.
static kc_status read_timed_row(void *context, const TableRow *row, kc_error *error) {
    Reader *reader = context;
    const Roles *roles = &reader->roles;
    reader->given += row->count;
    TRY(grow(reader, roles->time >= 0, roles->value_count * sizeof(float), error));
    bool is_new;
    uint32_t series = 0;
    if (roles->layout == KC_LAYOUT_LONG) {
        if (!*row->cells[roles->id])
            return table_fail_at(reader->header, row, roles->id, "does not name a series", error);
        series = series_number(reader, row->cells[roles->id], &is_new);
        TRY(grow(reader, 0, is_new ? NAME_BYTES + strlen(row->cells[roles->id]) : 0, error));
    }
    if (roles->time >= 0)
        TRY(timeline_add_row(reader->moments, reader->header, row, roles->time, roles->date, series,
                             error));
    float *values = NULL;
    TRY(floats_extend(reader->cells, roles->value_count, &values, error));
    for (int i = 0; i < roles->value_count; i++)
        TRY(read_value(reader, row, roles->values[i], &values[i], error));
    return KC_OK;
}

static const Moment *moment_at(const Reader *reader, int64_t index) {
    return &g_array_index(reader->moments, Moment, index);
}

static kc_status settle_times(Reader *reader, kc_error *error) {
    if (reader->moments->len == 0)
        return KC_OK;
    return timeline_settle(reader->moments, reader->header->path, &reader->set->calendar, error);
}

// Adds a series that spans the whole timeline, or if there is none has `length` values.
static kc_status append_whole(Reader *reader, const char *name, int64_t length, float **values,
                              kc_error *error) {
    bool is_new = true;
    if (name && *name)
        series_number(reader, name, &is_new);
    if (!is_new) {
        g_autofree char *quoted = text_quoted(name);
        return FAIL(error, KC_BAD_INPUT, "%s has two series named %s", reader->header->path,
                    quoted);
    }
    const guint times = reader->moments->len;
    length = times ? moment_at(reader, times - 1)->step + 1 : length;
    TRY(check_filling(reader->header->path, reader->given, reader->set->values.count + length,
                      error));
    return series_append(reader->set, name, times ? &moment_at(reader, 0)->timestamp.time : NULL,
                         length, values, error);
}

// In a table of columns: the value in a row, counted in the order of time.
static float cell_at(const Reader *reader, int64_t row, int value) {
    const int64_t from = reader->moments->len > 0 ? moment_at(reader, row)->item : row;
    return reader->cells->items[from * reader->roles.value_count + value];
}

static kc_status read_columns(Reader *reader, kc_error *error) {
    TRY(table_reader_each_row(reader->table, read_timed_row, reader, error));
    TRY(settle_times(reader, error));
    const int candidates = reader->roles.value_count;
    const int64_t rows = reader->cells->count / candidates;
    int *kept = ARENA_NEW(reader->arena, int, candidates), count = 0;
    const char *const *names = reader->header->names;
    const Moment *order = reader->moments->len > 0 ? moment_at(reader, 0) : NULL;
    for (int i = 0; i < candidates; i++) {
        const char *name = names ? names[reader->roles.values[i]] : "";
        if (candidates > 1 &&
            describes_time(name, reader->cells->items + i, candidates, rows, order))
            continue;
        float *values = NULL;
        TRY(append_whole(reader, name, rows, &values, error));
        kept[count++] = i;
    }
    for (int64_t first = 0; first < rows; first += TRANSPOSED_ROWS) {
        for (int i = 0; i < count; i++) {
            float *values = reader->set->values.items + series_at(reader->set, i)->first;
            for (int64_t row = first; row < MIN(first + TRANSPOSED_ROWS, rows); row++)
                values[order ? order[row].step : row] = cell_at(reader, row, kept[i]);
        }
    }
    return KC_OK;
}

// A column of weekdays, seasons or row numbers would cut one series into pieces. It shows in that
// no two of them have a time in common.
static kc_status check_guessed_names(const Reader *reader, kc_error *error) {
    const char *const *headings = reader->header->names;
    const guint count = reader->names->len;
    const bool is_plain =
        headings && is_id_heading(headings[reader->roles.id]) && count < reader->moments->len;
    if (count < 2 || is_plain)
        return KC_OK;
    TRY(grow(reader, reader->moments->len, 0, error)); // For the search's own table.
    if (timeline_has_shared_time(reader->moments))
        return KC_OK;
    return FAIL(error, KC_BAD_INPUT,
                "%s: no time comes twice, so column %d may not be the names of series; give "
                "--layout long if it is, or --layout columns if not",
                reader->header->path, reader->roles.id + 1);
}

// Of all the series in a long table.
static int64_t total_length(const Reader *reader) {
    int64_t total = 0;
    for (guint i = 0; i < reader->moments->len; i++) {
        const Moment *moment = moment_at(reader, i);
        total += moment->step == 0 ? 1 : moment->step - moment[-1].step;
    }
    return total;
}

static kc_status read_long(Reader *reader, bool is_guessed, kc_error *error) {
    TRY(table_reader_each_row(reader->table, read_timed_row, reader, error));
    if (is_guessed)
        TRY(check_guessed_names(reader, error));
    TRY(settle_times(reader, error));
    TRY(check_filling(reader->header->path, reader->given, total_length(reader), error));
    return series_append_long(reader->set, reader->moments,
                              (const char *const *)reader->names->pdata, reader->cells->items,
                              error);
}

// Where the values end, in a table of rows, in a row with so many cells.
static int values_end(const Reader *reader, int cells) {
    const int end = reader->roles.values[reader->roles.value_count - 1] + 1;
    return reader->header->names && end < reader->header->columns ? MIN(end, cells) : cells;
}

// The headings over a table of rows are its timeline, if they are all times.
static kc_status read_headings(Reader *reader, const char *const *headings, int count,
                               kc_error *error) {
    count = values_end(reader, count);
    TRY(grow(reader, count, 0, error));
    bool are_times = true;
    for (int c = reader->roles.values[0]; c < count && are_times; c++)
        are_times = timeline_add(reader->moments, headings[c], 0, 1);
    if (!are_times)
        g_array_set_size(reader->moments, 0);
    return settle_times(reader, error);
}

static kc_status read_series_row(void *context, const TableRow *row, kc_error *error) {
    Reader *reader = context;
    reader->given += row->filled;
    reader->last_line = row->line;
    const int first = reader->roles.values[0], times = (int)reader->moments->len;
    const char *name = reader->roles.id < 0 ? NULL : row->cells[reader->roles.id];
    if (name && !reader->header->names && reader->set->list->len == 0 && is_id_heading(name))
        return read_headings(reader, row->cells, row->filled, error);
    int end = values_end(reader, row->filled);
    if (times && end > first + times)
        return table_fail_at(reader->header, row, first + times, "has no time above it", error);
    // Without times, what pads a short row is no part of its series.
    while (end > first && cell_kind(row->cells[end - 1]) == CELL_MISSING)
        end--;
    float *values = NULL;
    TRY(append_whole(reader, name, MAX(end - first, 0), &values, error));
    for (int i = 0; i < (times ? times : end - first); i++) {
        const int column = first + (times ? (int)moment_at(reader, i)->item : i);
        if (column < end)
            TRY(read_value(reader, row, column,
                           &values[times ? moment_at(reader, i)->step : (uint32_t)i], error));
    }
    return KC_OK;
}

static bool is_sum_of_those_before(const kc_series *set, int64_t index) {
    const Series *total = series_at(set, index);
    g_autofree double *sums = g_new0(double, total->length);
    for (int64_t i = 0; i < index; i++) {
        const Series *part = series_at(set, i);
        const float *values = set->values.items + part->first;
        for (int64_t t = 0; t < MIN(part->length, total->length); t++)
            sums[t] += isnan(values[t]) ? 0 : values[t];
    }
    for (int64_t t = 0; t < total->length; t++) {
        const float value = set->values.items[total->first + t];
        if (!isnan(value) && !is_about_sum(value, sums[t]))
            return false;
    }
    return true;
}

// A spreadsheet's row of totals would pass for one more series, and outweigh the rest in a score.
static kc_status check_for_total(const Reader *reader, kc_error *error) {
    const int64_t last = kc_series_count(reader->set) - 1;
    if (last < 2 || !is_total_label(kc_series_name(reader->set, last)) ||
        !is_sum_of_those_before(reader->set, last))
        return KC_OK;
    return FAIL(error, KC_BAD_INPUT,
                "%s:%" G_GINT64_FORMAT ": this row is the total of the rows above it; delete it, "
                "or to forecast it too, give it another name",
                reader->header->path, reader->last_line);
}

static kc_status read_rows(Reader *reader, kc_error *error) {
    if (reader->header->names)
        TRY(read_headings(reader, reader->header->names, reader->header->columns, error));
    TRY(table_reader_each_row(reader->table, read_series_row, reader, error));
    return check_for_total(reader, error);
}

static kc_status open_table(Reader *reader, const char *path, const kc_series_options *options,
                            bool is_ragged, kc_error *error) {
    const TableOptions form = {.is_ragged = is_ragged, .is_series = !is_ragged};
    TRY(table_reader_open(path, form, &reader->table, error));
    arena_adopt(reader->arena, reader->table, (GDestroyNotify)table_reader_free);
    reader->header = table_reader_header(reader->table);
    return find_roles(reader->header, options, reader->arena, &reader->roles, error);
}

kc_status read_series_table(const char *path, const kc_series_options *options, kc_series *set,
                            kc_error *error) {
    g_autoptr(Arena) arena = arena_new();
    g_auto(Floats) cells = {0};
    g_autoptr(GArray) moments = g_array_new(FALSE, FALSE, sizeof(Moment));
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    Reader reader = {.arena = arena,
                     .set = set,
                     .cells = &cells,
                     .moments = moments,
                     .names = arena_list(arena),
                     .numbers = numbers};
    TRY(open_table(&reader, path, options, options->layout == KC_LAYOUT_ROWS, error));
    if (reader.roles.layout == KC_LAYOUT_COLUMNS)
        return read_columns(&reader, error);
    if (reader.roles.layout == KC_LAYOUT_LONG)
        return read_long(&reader, options->layout == KC_LAYOUT_AUTO && !options->id_column, error);
    // Rows of series may differ in length, which changes how the table is read. A pipe can be read
    // only once, so there they may not.
    kc_series_options as_rows = *options;
    as_rows.layout = KC_LAYOUT_ROWS;
    if (options->layout == KC_LAYOUT_AUTO && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        TRY(open_table(&reader, path, &as_rows, true, error));
    return read_rows(&reader, error);
}
