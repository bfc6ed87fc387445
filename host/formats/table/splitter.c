#include "host/formats/table/splitter.h"

#include <csv.h>
#include <string.h>

struct Splitter {
    struct csv_parser parser;
    char separator;
    bool is_open; // A row has begun and not ended.
    TableRow row;
    char *text; // The row's cells, each ending in NUL.
    size_t text_length, text_capacity;
    size_t *starts;     // [cell_capacity] In the text.
    const char **cells; // [cell_capacity]
    size_t cell_capacity;
};

Splitter *splitter_new(char separator) {
    Splitter *splitter = g_new0(Splitter, 1);
    splitter->separator = separator;
    csv_init(&splitter->parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL);
    csv_set_delim(&splitter->parser, separator);
    csv_set_blk_size(&splitter->parser, 1 << 16);
    csv_set_realloc_func(&splitter->parser, g_realloc);
    return splitter;
}

void splitter_free(Splitter *splitter) {
    if (!splitter)
        return;
    csv_free(&splitter->parser);
    g_free(splitter->text);
    g_free(splitter->starts);
    g_free(splitter->cells);
    g_free(splitter);
}

static void reserve_cells(Splitter *splitter, size_t count) {
    if (count <= splitter->cell_capacity)
        return;
    splitter->cell_capacity = 2 * count;
    splitter->starts = g_renew(size_t, splitter->starts, splitter->cell_capacity);
    splitter->cells = g_renew(const char *, splitter->cells, splitter->cell_capacity);
}

// The bytes of the blank at one end of some text: a space, a tab or a no-break space.
static size_t leading_blank(const char *text, size_t length) {
    if (length >= 1 && (*text == ' ' || *text == '\t'))
        return 1;
    return length >= 2 && memcmp(text, "\u00A0", 2) == 0 ? 2 : 0;
}

static size_t trailing_blank(const char *text, size_t length) {
    if (length >= 1 && leading_blank(text + length - 1, 1))
        return 1;
    return length >= 2 && leading_blank(text + length - 2, 2) == 2 ? 2 : 0;
}

// `bytes` is NULL for an empty cell without quotes.
static void add_cell(void *bytes, size_t length, void *context) {
    Splitter *splitter = context;
    if (!bytes && splitter->separator == RUNS_OF_BLANKS)
        return;
    const char *cell = bytes ? bytes : "";
    for (size_t blank; (blank = leading_blank(cell, length)); length -= blank)
        cell += blank;
    for (size_t blank; (blank = trailing_blank(cell, length));)
        length -= blank;

    if (splitter->text_length + length >= splitter->text_capacity) {
        splitter->text_capacity = 2 * (splitter->text_length + length + 1);
        splitter->text = g_realloc(splitter->text, splitter->text_capacity);
    }
    TableRow *row = &splitter->row;
    reserve_cells(splitter, (size_t)row->count + 1);
    splitter->starts[row->count++] = splitter->text_length;
    if (length > 0)
        row->filled = row->count;
    *(char *)mempcpy(splitter->text + splitter->text_length, cell, length) = '\0';
    splitter->text_length += length + 1;
}

static void end_row(int terminator G_GNUC_UNUSED, void *context) {
    Splitter *splitter = context;
    for (int i = 0; i < splitter->row.count; i++)
        splitter->cells[i] = splitter->text + splitter->starts[i];
    splitter->row.cells = splitter->cells;
    splitter->is_open = false;
}

size_t splitter_memory(const TextLine *line) {
    enum { MEMORY_A_CELL = 32, MEMORY_A_BYTE = 4, SHORT_LINE = 1 << 14 };
    size_t cells = line->length; // In a short line, they are not worth counting.
    for (size_t i = 0; line->length > SHORT_LINE && i < line->length; i++)
        cells -= g_ascii_isalnum(line->text[i]);
    return cells * MEMORY_A_CELL + line->length * MEMORY_A_BYTE;
}

const TableRow *splitter_feed(Splitter *splitter, const TextLine *line) {
    if (!splitter->is_open) {
        splitter->row = (TableRow){.line = line->number};
        splitter->text_length = 0;
        splitter->is_open = true;
    }
    g_autofree char *spaced = splitter->separator == RUNS_OF_BLANKS
                                  ? g_strdelimit(g_strdup(line->text), "\t", ' ')
                                  : NULL;
    csv_parse(&splitter->parser, spaced ? spaced : line->text, line->length, add_cell, end_row,
              splitter);
    csv_parse(&splitter->parser, "\n", 1, add_cell, end_row, splitter);
    return splitter->is_open ? NULL : &splitter->row;
}

void splitter_pad(Splitter *splitter, int count) {
    reserve_cells(splitter, count);
    splitter->row.cells = splitter->cells;
    while (splitter->row.count < count)
        splitter->cells[splitter->row.count++] = "";
}

int64_t splitter_open_line(const Splitter *splitter) {
    return splitter->is_open ? splitter->row.line : 0;
}
