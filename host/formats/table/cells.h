// What a cell says. "1,234" and "1.234" each have two readings, between which only the file's other
// numbers can choose; every other number has one.
#ifndef KILOCHAIN_FORMATS_TABLE_CELLS_H
#define KILOCHAIN_FORMATS_TABLE_CELLS_H

#include "host/formats/table.h"

// The uses that a file's unambiguous numbers make of a point or a comma.
typedef struct {
    bool marks_decimals, groups_thousands;
} MarkUses;

typedef struct {
    MarkUses point, comma;
    char separator; // Commas suggest decimal points, and semicolons cast doubt on them.
} Notation;

// Whether the cell is a number with a symbol, such as $1,200, 5 % or <0.5. None is read.
bool is_marked_number(const char *cell);

// Notes what the cell shows of the file's notation.
void notation_observe(Notation *notation, const char *cell);

// The mark that is known to set off decimals, '.' or ',', or 0 while neither is.
char notation_decimal_mark(const Notation *notation);

// Reads a cell, NaN if it is missing. Returns NULL, or else what is wrong with it.
const char *notation_read(Notation *notation, const char *cell, double *value);

#endif
