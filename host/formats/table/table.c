// The whole-table layer: keeps every cell as text, and converts a column when it is asked for.
#include "host/formats/table.h"

#include <math.h>
#include <string.h>

#include "host/base/memory.h"

typedef struct {
    int64_t line;
    size_t first_cell;
    int count, filled;
} StoredRow;

struct Table {
    TableReader *reader;
    GStringChunk *text;
    GPtrArray *cells; // Of every row, one after another.
    GArray *rows;     // Of StoredRow.
    Growth growth;
};

static kc_status store_row(void *context, const TableRow *row, kc_error *error) {
    Table *table = context;
    if (table->cells->len > (guint)(G_MAXINT - row->count))
        return FAIL(error, KC_BAD_INPUT, "%s has more than %d cells", table_header(table)->path,
                    G_MAXINT);
    size_t bytes = sizeof(StoredRow);
    for (int i = 0; i < row->count; i++)
        bytes += sizeof(char *) + strlen(row->cells[i]) + 1;
    TRY(growth_add(&table->growth, bytes, table_header(table)->path, error));
    const StoredRow stored = {row->line, table->cells->len, row->count, row->filled};
    g_array_append_val(table->rows, stored);
    for (int i = 0; i < row->count; i++)
        g_ptr_array_add(table->cells, g_string_chunk_insert(table->text, row->cells[i]));
    return KC_OK;
}

kc_status table_read(const char *path, TableOptions options, Table **table, kc_error *error) {
    g_autoptr(Table) read = g_new0(Table, 1);
    read->text = g_string_chunk_new(1 << 16);
    read->cells = g_ptr_array_new();
    read->rows = g_array_new(FALSE, FALSE, sizeof(StoredRow));
    TRY(table_reader_open(path, options, &read->reader, error));
    TRY(table_reader_each_row(read->reader, store_row, read, error));
    *table = g_steal_pointer(&read);
    return KC_OK;
}

void table_free(Table *table) {
    if (!table)
        return;
    table_reader_free(table->reader);
    g_string_chunk_free(table->text);
    g_ptr_array_unref(table->cells);
    g_array_unref(table->rows);
    g_free(table);
}

const TableHeader *table_header(const Table *table) { return table_reader_header(table->reader); }

int64_t table_row_count(const Table *table) { return table->rows->len; }

TableRow table_row(const Table *table, int64_t row) {
    const StoredRow *stored = &g_array_index(table->rows, StoredRow, row);
    return (TableRow){stored->line, stored->count, stored->filled,
                      (const char *const *)table->cells->pdata + stored->first_cell};
}

static bool is_word(const char *cell, const char *pattern) {
    return g_regex_match_simple(pattern, cell, G_REGEX_CASELESS, 0);
}

static const char TOTAL[] = "^((grand )?totals?|sum):?$", AVERAGE[] = "^(average|avg|mean):?$";

bool is_total_label(const char *cell) { return is_word(cell, TOTAL); }

bool is_about_sum(double value, double sum) { return fabs(value - sum) <= 0.01 * fabs(sum); }

static bool is_unique(const Table *table, int64_t row, int column) {
    const char *cell = table_row(table, row).cells[column];
    for (int64_t i = 0; i < table_row_count(table); i++) {
        const TableRow other = table_row(table, i);
        if (i != row && column < other.filled && g_str_equal(other.cells[column], cell))
            return false;
    }
    return true;
}

// A word that other rows have too is a category, as "average" is between "poor" and "good".
static bool is_labelled(const Table *table, int64_t row, const char *pattern) {
    const TableRow own = table_row(table, row);
    for (int i = 0; i < own.filled; i++)
        if (g_ascii_isalpha(*own.cells[i]) && is_word(own.cells[i], pattern) &&
            is_unique(table, row, i))
            return true;
    return false;
}

static bool has_date(TableRow row) {
    for (int i = 0; i < row.filled; i++)
        if (cell_kind(row.cells[i]) == CELL_TIME)
            return true;
    return false;
}

typedef struct {
    double sum, low, high, known;
} Tally;

static Tally tally(const double *values, int64_t count) {
    Tally all = {.low = INFINITY, .high = -INFINITY};
    for (int64_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            all = (Tally){all.sum + values[i], MIN(all.low, values[i]), MAX(all.high, values[i]),
                          all.known + 1};
    return all;
}

// A value that dwarfs the others and has their sum to three digits is no accident, so it needs no
// label that we know. A small count has too few digits, and equal parts may be a design, such as
// one control group for six arms.
static bool is_evident_total(double value, Tally others) {
    return fabs(value) > 5 * MAX(others.high, -others.low) && others.low < others.high &&
           fabs(value - others.sum) < 0.001 * fabs(others.sum) &&
           (fabs(value) >= 100 || value != floor(value));
}

// Where the values hardly vary, as years do, each is within a percent of the mean.
static bool is_about_mean(double value, Tally others) {
    const double mean = others.sum / others.known;
    return is_about_sum(value, mean) && fabs(value - mean) < 0.05 * (others.high - others.low);
}

// What the row's value is of the others: "total", "average" or NULL.
static const char *statistic_of(const Table *table, int64_t row, double value, Tally others) {
    if (others.known < 2)
        return NULL;
    if ((is_evident_total(value, others) && !has_date(table_row(table, row))) ||
        (is_about_sum(value, others.sum) && is_labelled(table, row, TOTAL)))
        return "total";
    // At the top, "average" is more likely the first of some grades in alphabetical order.
    const bool is_average =
        row > 0 && is_about_mean(value, others) && is_labelled(table, row, AVERAGE);
    return is_average ? "average" : NULL;
}

// A spreadsheet's row of totals would pass for one more observation. It is the first row, or among
// the last, above others of its kind and footnotes.
static kc_status check_for_total(const Table *table, int column, const double *values,
                                 kc_error *error) {
    enum { LAST_ROWS = 4 };
    const int64_t rows = table_row_count(table);
    for (int64_t i = 0; i < rows; i = MAX(i + 1, rows - LAST_ROWS)) {
        const Tally others = i == 0 ? tally(values + 1, rows - 1) : tally(values, i);
        const char *statistic = statistic_of(table, i, values[i], others);
        if (!statistic)
            continue;
        const TableRow row = table_row(table, i);
        g_autofree char *problem = g_strdup_printf("is the %s of the rows %s it; delete this row",
                                                   statistic, i == 0 ? "below" : "above");
        return table_fail_at(table_header(table), &row, column, problem, error);
    }
    return KC_OK;
}

kc_status table_numbers(Table *table, int column, MissingCells missing, double *values,
                        kc_error *error) {
    for (int64_t i = 0; i < table_row_count(table); i++) {
        const TableRow row = table_row(table, i);
        TRY(table_reader_number(table->reader, &row, column, &values[i], error));
        if (isnan(values[i]) && missing == MISSING_FAILS)
            return table_fail_at(table_header(table), &row, column,
                                 "is a missing value, and every row needs a number here", error);
    }
    return check_for_total(table, column, values, error);
}
