#include "host/formats/series/roles.h"

#include <math.h>
#include <string.h>

// In lower case, without spaces or punctuation.
static const char *const ID_HEADINGS[] = {"uniqueid", "itemid", "seriesid", "seriesname",
                                          "series",   "id",     NULL};
static const char *const TIME_HEADINGS[] = {"ds",    "timestamp", "time",   "date",    "datetime",
                                            "t",     "step",      "period", "timeidx", "year",
                                            "month", "quarter",   "week",   "day",     NULL};
static const char *const CLOCK_HEADINGS[] = {
    "second", "minute",     "hour",      "hr",     "hourofday",  "day",   "weekday", "dayofweek",
    "dow",    "dayofmonth", "dayofyear", "week",   "weekofyear", "month", "quarter", "year",
    "time",   "t",          "step",      "period", "timeidx",    NULL};
static const char *const VALUE_HEADINGS[] = {"y", "target", "value", NULL};
static const char *const INDEX_HEADINGS[] = {"", "index", "rownames", NULL};
// Over numbers, `t` or `time` may also be a temperature or a duration, but these are always times.
static const char *const DATE_HEADINGS[] = {"ds", "timestamp", "date", "datetime", "year", NULL};

static bool is_among(const char *name, const char *const *headings) {
    g_autofree char *plain = g_strdup(name);
    char *end = plain;
    for (; *name; name++)
        if (!g_ascii_ispunct(*name) && *name != ' ')
            *end++ = g_ascii_tolower(*name);
    *end = '\0';
    return g_strv_contains(headings, plain);
}

bool is_id_heading(const char *name) { return is_among(name, ID_HEADINGS); }

bool is_clock_heading(const char *name) { return is_among(name, CLOCK_HEADINGS); }

// The heading alone does not show it, for there are also tariffs by `day` and by night: the values
// must count as a clock does. R calls row numbers X when it reads its own file.
bool describes_time(const char *name, const float *values, int64_t stride, int64_t rows,
                    const Moment *order) {
    const bool is_x = g_str_equal(name, "X");
    if (!is_x && !is_clock_heading(name))
        return false;
    float before = 0, tick = 0;
    int64_t changes = 0, ticks = 0;
    for (int64_t row = 0; row < rows; row++) {
        const float now = values[stride * (order ? order[row].item : row)];
        const float change = row > 0 ? now - before : 0;
        if (now != floorf(now))
            return false;
        before = now;
        tick = tick > 0 ? tick : change;
        changes += change != 0;
        ticks += change > 0 && change == tick;
    }
    if (is_x)
        return tick == 1 && ticks == rows - 1;
    // At least every other change is a tick, as in 0, 30, 0, 30.
    return 2 * ticks + 1 >= changes && (tick <= 1 || ticks >= 3);
}

// The column under the first of the headings that the table has, or -1.
static int column_headed(const TableHeader *header, const char *const *headings) {
    for (; header->names && *headings; headings++)
        for (int c = 0; c < header->columns; c++)
            if (is_among(header->names[c], (const char *const[]){*headings, NULL}))
                return c;
    return -1;
}

static int first_of_kind(const TableHeader *header, CellKind kind, int except) {
    for (int c = 0; c < header->columns; c++)
        if (header->kinds[c] == kind && c != except)
            return c;
    return -1;
}

static int guess_time(const TableHeader *header) {
    const int headed = column_headed(header, TIME_HEADINGS);
    const int dated = first_of_kind(header, CELL_TIME, -1);
    const bool is_both = headed >= 0 && header->kinds[headed] == CELL_TIME;
    return dated < 0 || is_both ? headed : dated;
}

int dated_column(const TableHeader *header) {
    return first_of_kind(header, CELL_TIME, -1) >= 0 ? guess_time(header)
                                                     : column_headed(header, DATE_HEADINGS);
}

int date_beside(const TableHeader *header, int time) {
    const bool may_be_clock = time >= 0 && header->names && header->kinds[time] == CELL_TIME &&
                              is_clock_heading(header->names[time]);
    return may_be_clock ? first_of_kind(header, CELL_TIME, time) : -1;
}

static bool is_text(const TableHeader *header, int column) {
    const CellKind kind = header->kinds[column];
    return kind == CELL_TEXT || kind == CELL_TIME;
}

// Text after the last column of numbers is remarks.
static int first_remark(const TableHeader *header) {
    int end = header->columns;
    while (end > 0 && header->kinds[end - 1] == CELL_TEXT)
        end--;
    return end;
}

static int guess_id(const TableHeader *header, int time) {
    const int headed = column_headed(header, ID_HEADINGS);
    const int text = first_of_kind(header, CELL_TEXT, time);
    return headed >= 0 ? headed : text < first_remark(header) ? text : -1;
}

// They come first and have no name, until pandas or readr reads the file and saves it again.
bool is_row_number(const TableHeader *header, int column) {
    if (!header->names || header->columns == 1)
        return false;
    const char *name = header->names[column];
    return (column == 0 && is_among(name, INDEX_HEADINGS)) ||
           g_str_has_prefix(name, "Unnamed: 0") || g_str_equal(name, "...1");
}

static void list_values(const TableHeader *header, bool skips_text, Roles *roles) {
    for (int c = 0; c < (header->names ? first_remark(header) : header->columns); c++) {
        const CellKind kind = header->kinds[c];
        const bool is_blank = kind == CELL_MISSING && header->names && !*header->names[c];
        if (c != roles->id && c != roles->time && c != roles->date && !is_row_number(header, c) &&
            !is_blank && !(skips_text && is_text(header, c)))
            roles->values[roles->value_count++] = c;
    }
}

static kc_status fail_for_want(const TableHeader *header, const char *what, kc_error *error) {
    g_autofree char *description = table_describe(header);
    return FAIL(error, KC_BAD_INPUT, "%s %s", description, what);
}

static kc_status check_long(const TableHeader *header, Roles *roles, kc_error *error) {
    const int headed = column_headed(header, VALUE_HEADINGS);
    if (roles->value_count > 1 && headed >= 0) {
        roles->values[0] = headed;
        roles->value_count = 1;
    }
    if (roles->id < 0 || roles->time < 0)
        return fail_for_want(header,
                             "needs columns of series and of times to be a long table; name them "
                             "with --id-column and --time-column",
                             error);
    if (roles->value_count > 1)
        return fail_for_want(header,
                             "looks like a long table with several columns of numbers; choose one "
                             "with --value-column, or forecast them all with --layout columns",
                             error);
    return KC_OK;
}

// Above bare numbers, a title or a first row with one bad cell can pass for a header.
static kc_status check_names(const TableHeader *header, const Roles *roles, kc_error *error) {
    if (!header->names || roles->time >= 0)
        return KC_OK;
    int named = 0;
    bool has_fraction = false;
    for (int i = 0; i < roles->value_count; i++) {
        const char *name = header->names[roles->values[i]];
        named += *name != '\0';
        has_fraction |= cell_kind(name) == CELL_NUMBER && strpbrk(name, ".,");
    }
    if (has_fraction || (roles->id < 0 && named == 1 && roles->value_count > 1))
        return fail_for_want(
            header, "starts with a row that is neither a header nor data; correct or delete it",
            error);
    return KC_OK;
}

kc_status find_roles(const TableHeader *header, const kc_series_options *options, Arena *arena,
                     Roles *roles, kc_error *error) {
    *roles = (Roles){.layout = options->layout, .values = ARENA_NEW(arena, int, header->columns)};
    roles->time = options->layout == KC_LAYOUT_ROWS ? -1 : guess_time(header);
    if (options->time_column)
        TRY(table_find_column(header, options->time_column, &roles->time, error));
    roles->date = date_beside(header, roles->time);
    roles->id = options->layout == KC_LAYOUT_COLUMNS ? -1 : guess_id(header, roles->time);
    if (options->id_column)
        TRY(table_find_column(header, options->id_column, &roles->id, error));
    if (roles->layout == KC_LAYOUT_AUTO) {
        const int first_column = is_row_number(header, 0) ? 1 : 0;
        const bool names_rows =
            roles->id == first_column || roles->id == 0 ||
            (roles->id > 0 && header->names && is_id_heading(header->names[roles->id]));
        if (roles->time < 0 && !options->id_column && (!names_rows || options->value_column))
            roles->id = -1;
        roles->layout = roles->id < 0     ? KC_LAYOUT_COLUMNS
                        : roles->time < 0 ? KC_LAYOUT_ROWS
                                          : KC_LAYOUT_LONG;
    }
    if (options->value_column)
        TRY(table_find_column(header, options->value_column, &roles->values[roles->value_count++],
                              error));
    else
        list_values(header, roles->layout != KC_LAYOUT_COLUMNS || options->layout, roles);
    if (roles->value_count == 0)
        return fail_for_want(header, "has no column of values", error);
    return roles->layout == KC_LAYOUT_LONG ? check_long(header, roles, error)
                                           : check_names(header, roles, error);
}

kc_status kc_series_find_roles(const char *const *names, const char *const *cells, int count,
                               const kc_series_options *options, kc_series_roles *roles,
                               int *values, kc_error *error) {
    REQUIRE(error, names, cells, roles, values);
    if (count < 1)
        return FAIL(error, KC_BAD_INPUT, "the table has no columns");
    const kc_series_options given = options ? *options : (kc_series_options){0};
    g_autoptr(Arena) arena = arena_new();
    CellKind *kinds = ARENA_NEW(arena, CellKind, count);
    for (int c = 0; c < count; c++)
        kinds[c] = cell_kind(cells[c]);
    Roles found;
    TRY(find_roles(&(TableHeader){"the table", count, names, kinds}, &given, arena, &found, error));
    const bool is_guessed =
        found.id >= 0 && !given.layout && !given.id_column && !is_id_heading(names[found.id]);
    *roles = (kc_series_roles){found.layout, found.id, found.time, is_guessed, found.value_count};
    memcpy(values, found.values, found.value_count * sizeof *values);
    return KC_OK;
}
