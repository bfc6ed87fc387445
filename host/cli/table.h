// A table with aligned columns, filled cell by cell and printed on standard output.
#ifndef KILOCHAIN_CLI_TABLE_H
#define KILOCHAIN_CLI_TABLE_H

#include "host/base/arena.h"

typedef struct Table Table;

// Each line will start with the margin.
Table *table_new(Arena *arena, const char *margin);

// Cells set to the left, set to the right (as the heading of numbers is), and lined up on the
// decimal point. Control characters print as spaces.
void table_text(Table *table, const char *text);
void table_right(Table *table, const char *text);
void table_number(Table *table, const char *text);

// A row may be short, or empty.
void table_end_row(Table *table);

void table_print(const Table *table);

#endif
