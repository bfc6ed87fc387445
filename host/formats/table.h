// Tables of text as people save them, gzipped or not: the one reader behind every command.
//
// The separator, the header and the notation of numbers are found from the start of the file, by
// the rules in docs/formats.md. There are two layers: a TableReader streams rows in constant
// memory, and a Table holds them all. Columns count from 0 here, and from 1 in messages.
#ifndef KILOCHAIN_FORMATS_TABLE_H
#define KILOCHAIN_FORMATS_TABLE_H

#include "host/base/error.h"

// All zeros suits a table of observations.
typedef struct {
    bool is_ragged; // Rows may have any number of cells.
    bool is_series; // Rows may be consecutive times, so an empty one can be a missing value.
} TableOptions;

typedef enum {
    CELL_MISSING, // Empty, NA, NaN, #N/A, null and the like.
    CELL_NUMBER,  // In any notation; also Inf, TRUE and FALSE.
    CELL_TIME,    // Looks like a date or a time of day.
    CELL_TEXT,
} CellKind;

typedef struct {
    const char *path;
    int columns;
    const char *const *names; // [columns], or NULL without a header. A name may be "".
    // [columns] The commonest in each column's first rows; CELL_MISSING only if they all are.
    const CellKind *kinds;
} TableHeader;

typedef struct {
    int64_t line;             // Where the row starts in the file, from 1.
    int count;                // At least the table's columns: short rows are padded with "".
    int filled;               // Cells up to the last one that is not empty.
    const char *const *cells; // [count] UTF-8, without quotes or surrounding blanks.
} TableRow;

// --- Columns and cells.

// Sets *column to the column with exactly this name, else to the one whose name differs only in
// case and punctuation, else to -1. Fails if several match equally well.
kc_status table_match_column(const TableHeader *header, const char *name, int *column,
                             kc_error *error);

// The column that a user means by a name, or by a number from 1. Fails if there is none.
kc_status table_find_column(const TableHeader *header, const char *name_or_number, int *column,
                            kc_error *error);

// For a message: "a.csv (x, y, z)", or "a.csv (3 columns, no header)".
char *table_describe(const TableHeader *header);

// Fails with `a.csv:12: column 2 (hits): "1x" <problem>`, as KC_BAD_INPUT.
kc_status table_fail_at(const TableHeader *header, const TableRow *row, int column,
                        const char *problem, kc_error *error);

CellKind cell_kind(const char *cell);

// Whether a cell is a word such as "Total", and whether a value is that of a total, which
// may have been rounded for display.
bool is_total_label(const char *cell);
bool is_about_sum(double value, double sum);

// Fails where a file that gives so many cells would be filled out to vastly more by missing values.
kc_status check_filling(const char *path, int64_t given, int64_t filled_out, kc_error *error);

// --- Row by row.

typedef struct TableReader TableReader;

kc_status table_reader_open(const char *path, TableOptions options, TableReader **reader,
                            kc_error *error);
void table_reader_free(TableReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TableReader, table_reader_free)

const TableHeader *table_reader_header(const TableReader *reader);

// Calls `visit` on each row of data until it fails. A row lasts only for its call. Can be
// called once, and fails if there are no rows.
typedef kc_status (*RowVisitor)(void *context, const TableRow *row, kc_error *error);
kc_status table_reader_each_row(TableReader *reader, RowVisitor visit, void *context,
                                kc_error *error);

// A cell's value, correctly rounded, or NaN if it is missing. Fails on text and on a number whose
// notation is ambiguous, naming the line and the column.
kc_status table_reader_number(TableReader *reader, const TableRow *row, int column, double *value,
                              kc_error *error);

// --- All at once.

typedef struct Table Table;

kc_status table_read(const char *path, TableOptions options, Table **table, kc_error *error);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

const TableHeader *table_header(const Table *table);
int64_t table_row_count(const Table *table);
TableRow table_row(const Table *table, int64_t row);

typedef enum { MISSING_FAILS, MISSING_IS_NAN } MissingCells;

// Fills values[rows] from a column. Also fails on a row that holds the others' total or average.
kc_status table_numbers(Table *table, int column, MissingCells missing, double *values,
                        kc_error *error);

#endif
