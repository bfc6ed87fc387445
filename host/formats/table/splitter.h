// Splitting lines into rows of cells, with libcsv.
#ifndef KILOCHAIN_FORMATS_TABLE_SPLITTER_H
#define KILOCHAIN_FORMATS_TABLE_SPLITTER_H

#include "host/formats/table.h"
#include "host/formats/text_file.h"

// Separators other than a plain character.
enum { RUNS_OF_BLANKS = ' ', NO_SEPARATOR = '\0' };

typedef struct Splitter Splitter;

Splitter *splitter_new(char separator);
void splitter_free(Splitter *splitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Splitter, splitter_free)

// About the memory that it takes to split a line, and to keep a copy of its cells.
size_t splitter_memory(const TextLine *line);

// Takes the next line, and returns the row that it completes, or NULL inside a quoted cell. The row
// has just the cells that were written, so a blank line has none. It lasts until the next call.
const TableRow *splitter_feed(Splitter *splitter, const TextLine *line);

// Pads the latest row with empty cells.
void splitter_pad(Splitter *splitter, int count);

// The first line of a row whose quotes are still open, or 0.
int64_t splitter_open_line(const Splitter *splitter);

#endif
