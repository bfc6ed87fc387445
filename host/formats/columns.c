// A table's columns of numbers, for the Gibbs samplers.
#include "kilochain/columns.h"

#include "host/base/memory.h"
#include "host/formats/series/roles.h"
#include "host/formats/series/row_order.h"

typedef struct {
    kc_columns columns;
    Arena *arena;
    const char *warning;
} OwnedColumns;

// Row numbers are left out. A column headed `index` may also be one of prices, and stays.
static bool holds_data(const TableHeader *header, int column) {
    return header->kinds[column] == CELL_NUMBER &&
           !(is_row_number(header, column) && g_ascii_strcasecmp(header->names[column], "index"));
}

static kc_status choose_columns(const Table *table, const char *const *wanted, GArray *chosen,
                                kc_error *error) {
    const TableHeader *header = table_header(table);
    for (int column = 0; !wanted && column < header->columns; column++)
        if (holds_data(header, column))
            g_array_append_val(chosen, column);
    for (; wanted && *wanted; wanted++) {
        int column = 0;
        TRY(table_find_column(header, *wanted, &column, error));
        g_array_append_val(chosen, column);
    }
    if (chosen->len > 0)
        return KC_OK;
    g_autofree char *description = table_describe(header);
    return FAIL(error, KC_BAD_INPUT, "%s has no column of numbers", description);
}

kc_status kc_columns_read(const char *path, const char *const *wanted, bool is_series,
                          kc_columns **columns, kc_error *error) {
    REQUIRE(error, path, columns);
    g_autoptr(Table) table = NULL;
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(int));
    TRY(table_read(path, (TableOptions){.is_series = is_series}, &table, error));
    TRY(choose_columns(table, wanted, chosen, error));

    g_autoptr(Arena) arena = arena_new();
    const char *const *header = table_header(table)->names;
    const int64_t rows = table_row_count(table);
    // Each row's values, and its date three times over while dates are listed and sorted.
    const size_t row_bytes = (chosen->len + 1) * sizeof(double) + is_series * 3 * sizeof(Moment);
    TRY(require_memory((double)rows * (double)row_bytes + (double)chosen->len * NAME_BYTES, path,
                       error));
    const RowOrder order = is_series ? order_rows(table, arena) : (RowOrder){0};
    g_autofree double *in_file = g_new(double, rows);
    const char **names = ARENA_NEW(arena, const char *, chosen->len);
    double *values = ARENA_NEW(arena, double, rows * chosen->len);
    for (guint i = 0; i < chosen->len; i++) {
        const int column = g_array_index(chosen, int, i);
        names[i] = header && *header[column] ? arena_printf(arena, "%s", header[column])
                                             : arena_printf(arena, "column %d", column + 1);
        TRY(table_numbers(table, column, MISSING_IS_NAN, in_file, error));
        for (int64_t row = 0; row < rows; row++)
            values[i * rows + row] = in_file[order.moments ? order.moments[row].item : row];
    }
    OwnedColumns *owned = ARENA_NEW(arena, OwnedColumns, 1);
    *owned = (OwnedColumns){
        {(int)chosen->len, rows, names, values}, g_steal_pointer(&arena), order.warning};
    *columns = &owned->columns;
    return KC_OK;
}

const char *kc_columns_warning(const kc_columns *columns) {
    return ((const OwnedColumns *)columns)->warning;
}

void kc_columns_free(kc_columns *columns) {
    if (columns)
        arena_free(((OwnedColumns *)columns)->arena);
}
