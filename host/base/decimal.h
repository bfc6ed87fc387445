// Decimal numbers to and from text: quickly, and whatever the locale.
#ifndef KILOCHAIN_BASE_DECIMAL_H
#define KILOCHAIN_BASE_DECIMAL_H

#include <glib.h>

// Reads [sign] digits [mark digits] [e [sign] digits], correctly rounded, from the start of the
// text. Returns the end of the number, or NULL if there is none. `mark` is '.' or ','.
const char *decimal_scan(const char *text, char mark, double *value);

// Appends a value rounded to this many significant digits, without trailing zeros: 9 digits keep
// a float exactly and 17 a double. The values that are not finite are NaN, Inf and -Inf.
void decimal_append(GString *text, double value, int digits);

enum { DECIMAL_ROOM = 32 };

// Writes the fewest digits that read back as the same double, in at most DECIMAL_ROOM bytes with
// no NUL, and returns their end. Only what fits a 32-bit integer is written like one.
char *decimal_write_exact(char *text, double value);

#endif
