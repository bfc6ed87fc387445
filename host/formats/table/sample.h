// The start of a file, from which its layout is worked out.
#ifndef KILOCHAIN_FORMATS_TABLE_SAMPLE_H
#define KILOCHAIN_FORMATS_TABLE_SAMPLE_H

#include "host/base/arena.h"
#include "host/formats/table/splitter.h"

typedef struct {
    TableRow row;
    bool is_comment;    // Its first cell has lost the #.
    bool starts_quoted; // Its first cell is in quotes.
    bool follows_gap;   // An empty row stands above it.
    int values;         // Cells that are numbers or times.
    int numbers, texts;
} SampleRow;

// Fails on a row so long that its cells would strain memory.
kc_status check_row_bytes(const char *path, int64_t line, size_t bytes, kc_error *error);

// Reads the first lines of a file, as a list of TextLine.
kc_status sample_read(TextFile *file, const char *path, Arena *arena, GPtrArray **lines,
                      kc_error *error);

// Whether the line is a comment, unless it turns out to have a full row of cells.
bool is_comment_line(const char *line);

// The first rows that are not empty, at most `limit` besides comments, as a list of SampleRow.
GPtrArray *sample_split(const GPtrArray *lines, char separator, guint limit, Arena *arena);

// The separator, RUNS_OF_BLANKS or NO_SEPARATOR.
char sample_separator(const GPtrArray *lines);

#endif
