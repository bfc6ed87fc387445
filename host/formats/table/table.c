// The whole-table layer: keeps every cell as text, and converts a column when it is asked for.
#include "host/formats/table.h"

#include <math.h>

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
};

static kc_status store_row(void *context, const TableRow *row, kc_error *error) {
    Table *table = context;
    if (table->cells->len > (guint)(G_MAXINT - row->count))
        return FAIL(error, KC_BAD_INPUT, "%s has more than %d cells", table_header(table)->path,
                    G_MAXINT);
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

CellKind table_column_kind(const Table *table, int column) {
    return table_reader_column_kind(table->reader, column);
}

int64_t table_row_count(const Table *table) { return table->rows->len; }

TableRow table_row(const Table *table, int64_t row) {
    const StoredRow *stored = &g_array_index(table->rows, StoredRow, row);
    return (TableRow){stored->line, stored->count, stored->filled,
                      (const char *const *)table->cells->pdata + stored->first_cell};
}

bool is_total_label(const char *cell) {
    return g_regex_match_simple("^((grand )?totals?|sum):?$", cell, G_REGEX_CASELESS, 0);
}

bool is_about_sum(double value, double sum) { return fabs(value - sum) <= 0.01 * fabs(sum); }

static bool is_labelled_total(const TableRow *row) {
    for (int i = 0; i < row->filled; i++)
        if (is_total_label(row->cells[i]))
            return true;
    return false;
}

// A spreadsheet's row of totals would pass for one more observation.
static kc_status check_for_total(const Table *table, int column, const double *values,
                                 kc_error *error) {
    const int64_t last = table_row_count(table) - 1;
    const TableRow row = table_row(table, last);
    double sum = 0;
    for (int64_t i = 0; i < last; i++)
        sum += isnan(values[i]) ? 0 : values[i];
    if (last >= 2 && is_about_sum(values[last], sum) && is_labelled_total(&row))
        return table_fail_at(table_header(table), &row, column,
                             "is the total of the rows above it; delete this row", error);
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
