// The streaming layer: replays the lines from which the layout was found, then reads on.
#include <inttypes.h>
#include <math.h>

#include "host/base/decimal.h"
#include "host/base/memory.h"
#include "host/formats/table/layout.h"
#include "host/formats/table/sample.h"

// So many missing values may be filled in, and so many more for each cell of the file.
enum { FREE_FILLING = 1 << 24, FILLING_A_CELL = 100 };

struct TableReader {
    Arena *arena; // Owns everything below.
    TableOptions options;
    TextFile *file;
    GPtrArray *sample; // Of TextLine.
    guint replayed;
    Layout layout;
    char decimal_mark; // As the notation now stands.
    Splitter *splitter;
    bool keeps_empty_rows;              // Nothing but its place tells the time of a row.
    int64_t rows;                       // Visited so far.
    int64_t given_cells, visited_cells; // The second counts those that pad a row too.
    GArray *empty_rows; // The lines of those that wait for a row of data to follow them.
    Growth growth;      // Of those.
    int64_t blank_line; // One that follows the latest row, or 0.
};

static bool has_only_numbers(const Layout *layout) {
    for (int i = 0; i < layout->header.columns; i++)
        if (layout->header.kinds[i] == CELL_TIME || layout->header.kinds[i] == CELL_TEXT)
            return false;
    return true;
}

kc_status table_reader_open(const char *path, TableOptions options, TableReader **reader,
                            kc_error *error) {
    Arena *arena = arena_new();
    g_autoptr(TableReader) opened = ARENA_NEW(arena, TableReader, 1);
    *opened = (TableReader){.arena = arena, .options = options};
    TRY(text_file_open(path, &opened->file, error));
    arena_adopt(arena, opened->file, (GDestroyNotify)text_file_close);
    TRY(sample_read(opened->file, path, arena, &opened->sample, error));
    layout_find(path, opened->sample, options, arena, &opened->layout);
    opened->decimal_mark = notation_decimal_mark(&opened->layout.notation);
    opened->splitter =
        arena_adopt(arena, splitter_new(opened->layout.separator), (GDestroyNotify)splitter_free);
    opened->keeps_empty_rows = options.is_series && has_only_numbers(&opened->layout);
    opened->empty_rows = arena_array(arena, sizeof(int64_t));
    *reader = g_steal_pointer(&opened);
    return KC_OK;
}

void table_reader_free(TableReader *reader) {
    if (reader)
        arena_free(reader->arena);
}

const TableHeader *table_reader_header(const TableReader *reader) { return &reader->layout.header; }

static kc_status next_line(TableReader *reader, TextLine *line, kc_error *error) {
    if (reader->replayed == reader->sample->len)
        return text_file_read_line(reader->file, line, error);
    *line = *(const TextLine *)reader->sample->pdata[reader->replayed++];
    return KC_OK;
}

// Among the data, a line that starts like a comment is a row if it has a row's cells.
static bool is_comment(const TableReader *reader, const TextLine *line) {
    if (splitter_open_line(reader->splitter) || !is_comment_line(line->text))
        return false;
    const Layout *layout = &reader->layout;
    if (line->number < layout->first_line || layout->separator == RUNS_OF_BLANKS ||
        layout->header.kinds[0] != CELL_TEXT)
        return true;
    g_autoptr(Splitter) splitter = splitter_new(layout->separator);
    const TableRow *row = splitter_feed(splitter, line);
    return !row || row->count != layout->header.columns;
}

// Sets *row to the next row from the data's first line on, or to NULL at the end.
static kc_status next_row(TableReader *reader, const TableRow **row, kc_error *error) {
    const char *path = reader->layout.header.path;
    size_t bytes = 0;
    Growth growth = {0};
    do {
        TextLine line;
        TRY(next_line(reader, &line, error));
        *row = NULL;
        const int64_t open = splitter_open_line(reader->splitter);
        if (!line.text && open)
            return FAIL(error, KC_BAD_INPUT, "%s:%" PRId64 ": a quote opens here and never closes",
                        path, open);
        if (!line.text)
            return KC_OK;
        bytes = (open ? bytes : 0) + line.length + 1;
        TRY(check_row_bytes(path, open ? open : line.number, bytes, error));
        growth = open ? growth : (Growth){0};
        TRY(growth_add(&growth, splitter_memory(&line), path, error));
        if (!is_comment(reader, &line))
            *row = splitter_feed(reader->splitter, &line);
    } while (!*row || (*row)->line < reader->layout.first_line);
    return KC_OK;
}

static kc_status check_width(const TableReader *reader, const TableRow *row, kc_error *error) {
    const TableHeader *header = &reader->layout.header;
    const bool is_long = row->filled > header->columns;
    if (reader->options.is_ragged || (!is_long && row->count >= header->columns))
        return KC_OK;
    const int count = is_long ? row->filled : row->count;
    return FAIL(error, KC_BAD_INPUT,
                "%s:%" PRId64 ": this row has %d cell%s, but the table has %d%s", header->path,
                row->line, count, count == 1 ? "" : "s", header->columns,
                is_long      ? "; a cell that holds the separator needs quotes"
                : count == 1 ? "; if it is a note, delete it or start it with \"# \""
                             : "");
}

kc_status check_filling(const char *path, int64_t given, int64_t filled_out, kc_error *error) {
    if (filled_out <= FREE_FILLING + FILLING_A_CELL * given)
        return KC_OK;
    return FAIL(error, KC_BAD_INPUT,
                "%s leaves out more than %d values for each that it gives; check its header and "
                "its times",
                path, FILLING_A_CELL);
}

// Counts a row, and the empty ones before it.
static kc_status count_cells(TableReader *reader, const TableRow *row, kc_error *error) {
    const TableHeader *header = &reader->layout.header;
    reader->given_cells += row->count;
    reader->visited_cells += ((int64_t)reader->empty_rows->len + 1) * header->columns;
    return check_filling(header->path, reader->given_cells, reader->visited_cells, error);
}

// In a series of bare numbers, the empty rows between two others are times with no values. A blank
// line in a single column is how spreadsheets save an empty cell, and also how people space a file.
static kc_status visit_empty_rows(TableReader *reader, RowVisitor visit, void *context,
                                  kc_error *error) {
    const TableHeader *header = &reader->layout.header;
    if (reader->blank_line && header->columns == 1)
        return FAIL(error, KC_BAD_INPUT,
                    "%s:%" PRId64 ": this blank line could be a missing value; write NA if it is "
                    "one, or delete it",
                    header->path, reader->blank_line);
    if (reader->empty_rows->len == 0)
        return KC_OK;
    g_autofree const char **cells = g_new(const char *, header->columns);
    for (int i = 0; i < header->columns; i++)
        cells[i] = "";
    for (guint i = 0; i < reader->empty_rows->len; i++) {
        const TableRow row = {g_array_index(reader->empty_rows, int64_t, i), header->columns, 0,
                              cells};
        TRY(visit(context, &row, error));
    }
    g_array_set_size(reader->empty_rows, 0);
    return KC_OK;
}

static kc_status note_empty_row(TableReader *reader, const TableRow *row, kc_error *error) {
    // Without a header, nothing tells where the series starts but its first value.
    if (!reader->keeps_empty_rows || (reader->rows == 0 && !reader->layout.header.names))
        return KC_OK;
    if (row->count > 0)
        g_array_append_val(reader->empty_rows, row->line);
    else if (!reader->blank_line)
        reader->blank_line = row->line;
    return growth_add(&reader->growth, sizeof row->line, reader->layout.header.path, error);
}

kc_status table_reader_each_row(TableReader *reader, RowVisitor visit, void *context,
                                kc_error *error) {
    for (;;) {
        const TableRow *row;
        TRY(next_row(reader, &row, error));
        if (!row)
            break;
        if (row->filled == 0) {
            TRY(note_empty_row(reader, row, error));
            continue;
        }
        TRY(check_width(reader, row, error));
        TRY(count_cells(reader, row, error));
        TRY(visit_empty_rows(reader, visit, context, error));
        splitter_pad(reader->splitter, reader->layout.header.columns);
        TRY(visit(context, row, error));
        reader->rows++;
    }
    if (reader->rows == 0)
        return FAIL(error, KC_BAD_INPUT, "%s has no rows of data", reader->layout.header.path);
    return KC_OK;
}

kc_status table_reader_number(TableReader *reader, const TableRow *row, int column, double *value,
                              kc_error *error) {
    const char *cell = row->cells[column];
    // While the mark is unknown, whole numbers still take this path: no cell holds a CR.
    const char *rest =
        decimal_scan(cell, reader->decimal_mark ? reader->decimal_mark : '\r', value);
    if (rest && *rest == '\0' && isfinite(*value))
        return KC_OK;
    const char *problem = notation_read(&reader->layout.notation, cell, value);
    reader->decimal_mark = notation_decimal_mark(&reader->layout.notation);
    return problem ? table_fail_at(&reader->layout.header, row, column, problem, error) : KC_OK;
}
