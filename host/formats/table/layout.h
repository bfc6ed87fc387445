// Where a table's header and data stand in its file, and how its cells are written.
#ifndef KILOCHAIN_FORMATS_TABLE_LAYOUT_H
#define KILOCHAIN_FORMATS_TABLE_LAYOUT_H

#include "host/base/arena.h"
#include "host/formats/table/cells.h"

typedef struct {
    char separator;
    TableHeader header;
    int64_t first_line; // The data starts here, or after empty rows from here.
    Notation notation;
} Layout;

// Works the layout out from the first lines, a list of TextLine. It lives in the arena.
void layout_find(const char *path, const GPtrArray *lines, TableOptions options, Arena *arena,
                 Layout *layout);

#endif
