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

static bool is_labelled(const TableRow *row, const char *pattern) {
    for (int i = 0; i < row->filled; i++)
        if (g_ascii_isalpha(*row->cells[i]) && is_word(row->cells[i], pattern))
            return true;
    return false;
}

// What the row's value is of the others: "total", "average" or NULL. A total that dwarfs its parts
// and has their sum to three digits is no accident, so it needs no label that we know.
static const char *statistic_of(const TableRow *row, double value, const double *others,
                                int64_t count) {
    double sum = 0, largest = 0, known = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!isnan(others[i])) {
            sum += others[i];
            largest = MAX(largest, fabs(others[i]));
            known++;
        }
    }
    const bool is_evident = fabs(value) > 5 * largest && fabs(value - sum) < 0.001 * fabs(sum);
    if (is_evident || (count >= 2 && is_about_sum(value, sum) && is_labelled(row, TOTAL)))
        return "total";
    return known >= 2 && is_about_sum(value, sum / known) && is_labelled(row, AVERAGE) ? "average"
                                                                                       : NULL;
}

// A spreadsheet's row of totals would pass for one more observation. It is the first row, or among
// the last, above others of its kind and footnotes.
static kc_status check_for_total(const Table *table, int column, const double *values,
                                 kc_error *error) {
    enum { LAST_ROWS = 4 };
    const int64_t rows = table_row_count(table);
    for (int64_t i = 0; i < rows; i = MAX(i + 1, rows - LAST_ROWS)) {
        const TableRow row = table_row(table, i);
        const char *statistic = i == 0 ? statistic_of(&row, values[0], values + 1, rows - 1)
                                       : statistic_of(&row, values[i], values, i);
        if (!statistic)
            continue;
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
