// Writing CSV, a cell at a time, into a buffer that the caller sends on when it likes.
#ifndef KILOCHAIN_FORMATS_CSV_H
#define KILOCHAIN_FORMATS_CSV_H

#include <glib.h>

// A user's text, such as a series' name. It is quoted where it must be, and gets a leading
// apostrophe where a spreadsheet would take it for a formula.
void csv_add_text(GString *csv, const char *text);

// A number, rounded to this many significant digits; see decimal_append.
void csv_add_number(GString *csv, double value, int digits);

// Ends a row of at least one cell. Take text out of the buffer only between rows.
void csv_end_row(GString *csv);

#endif
