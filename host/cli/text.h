// Prose and numbers, for people to read.
#ifndef KILOCHAIN_CLI_TEXT_H
#define KILOCHAIN_CLI_TEXT_H

#include <stdio.h>

#include "host/base/arena.h"

// Prints the text and a newline, breaking long lines at spaces. The cursor stands `indent` columns
// in, and each later line will too. A line that starts with a space is never broken.
void print_wrapped(FILE *stream, const char *text, int indent);

// Prints "warning: ..." on standard error.
void print_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);

// With commas between thousands: 12,345.
const char *format_count(Arena *arena, long long count);

// The decimal places, perhaps negative, that give a spread two or three significant digits.
int decimals_for(double spread);

// Rounded to those places, with an exponent where that is shorter. NaN is "-".
const char *format_rounded(Arena *arena, double value, int decimals);

// The fewest digits that read back as the same double.
const char *format_exact(char buffer[G_ASCII_DTOSTR_BUF_SIZE], double value);

#endif
