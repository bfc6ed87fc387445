#include "host/formats/series/row_order.h"

#include "host/formats/series/roles.h"

static kc_status read_dates(const Table *table, int column, GArray *moments, kc_error *error) {
    const TableHeader *header = table_header(table);
    const int date = date_beside(header, column);
    for (int64_t i = 0; i < table_row_count(table); i++) {
        const TableRow row = table_row(table, i);
        TRY(timeline_add_row(moments, header, &row, column, date, 0, error));
    }
    return KC_OK;
}

// Whether another column, such as the month beside a year, tells rows of one date apart.
static bool has_finer_times(const TableHeader *header, int column) {
    for (int c = 0; c < header->columns; c++)
        if (c != column && (header->kinds[c] == CELL_TIME ||
                            (header->names && is_clock_heading(header->names[c]))))
            return true;
    return false;
}

static const char *warning_at(const char *path, const Moment *moment, const char *relation,
                              Arena *arena) {
    return arena_printf(arena, "%s:%u: this time %s that on line %u", path, moment->line, relation,
                        moment[-1].line);
}

// The first of the sorted moments that has the time of the one before it, or NULL.
static const Moment *first_repeat(const Moment *moments, guint count) {
    for (guint i = 1; i < count; i++)
        if (moments[i].timestamp.time == moments[i - 1].timestamp.time)
            return &moments[i];
    return NULL;
}

static const Moment *first_uneven(const Moment *moments, guint count, const Calendar *calendar) {
    for (guint i = 1; i < count; i++) {
        int64_t steps = 0;
        if (!calendar_steps(calendar, moments[i - 1].timestamp.time, moments[i].timestamp.time,
                            &steps) ||
            steps != 1)
            return &moments[i];
    }
    return NULL;
}

static bool were_in_order(const Moment *moments, guint count) {
    for (guint i = 0; i < count; i++)
        if (moments[i].item != i)
            return false;
    return true;
}

static bool were_reversed(const Moment *moments, guint count) {
    for (guint i = 0; i < count; i++)
        if (moments[i].item != count - 1 - i)
            return false;
    return true;
}

// Without one, a date is easily misread: Dec-31 as a month of 2031, or 31012020 as a count.
static bool has_full_year(const Table *table, int column) {
    const int date = date_beside(table_header(table), column);
    const char *cell = table_row(table, 0).cells[date >= 0 ? date : column];
    return g_regex_match_simple("(^|\\D)\\d{4}(\\D|$)", cell, 0, 0);
}

static RowOrder as_in_file(const char *cause, Arena *arena) {
    return (RowOrder){
        NULL, arena_printf(arena, "%s; each row is taken as one step, in the file's order", cause)};
}

// Years with fractions, as R's time() gives them, are beyond the timeline, and are left alone.
static bool has_fractions(const Table *table, int column, int64_t row) {
    return table_header(table)->kinds[column] == CELL_NUMBER && row < table_row_count(table) &&
           cell_kind(table_row(table, row).cells[column]) == CELL_NUMBER;
}

RowOrder order_rows(const Table *table, Arena *arena) {
    const TableHeader *header = table_header(table);
    const int column = dated_column(header);
    if (column < 0)
        return (RowOrder){0};
    GArray *dates = arena_array(arena, sizeof(Moment));
    Calendar calendar = {0};
    kc_error cause;
    if (read_dates(table, column, dates, &cause) != KC_OK ||
        timeline_sort(dates, header->path, &calendar, &cause) != KC_OK)
        return has_fractions(table, column, dates->len) ? (RowOrder){0}
                                                        : as_in_file(cause.message, arena);

    const Moment *moments = (const Moment *)dates->data;
    const Moment *repeat = first_repeat(moments, dates->len);
    if (repeat && has_finer_times(header, column) && were_in_order(moments, dates->len))
        return (RowOrder){0};
    if (repeat)
        return as_in_file(warning_at(header->path, repeat, "repeats", arena), arena);
    const Moment *uneven = first_uneven(moments, dates->len, &calendar);
    if (!uneven)
        return (RowOrder){moments, NULL};
    if (!has_full_year(table, column) && !were_in_order(moments, dates->len) &&
        !were_reversed(moments, dates->len))
        return as_in_file(arena_printf(arena,
                                       "%s: its dates have no year of four digits to sort them by",
                                       header->path),
                          arena);
    return (RowOrder){
        moments,
        arena_printf(arena, "%s, but is taken to be; give a missing time a row with empty values",
                     warning_at(header->path, uneven, "is not one step after", arena))};
}
