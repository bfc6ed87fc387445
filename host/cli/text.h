// Prose and numbers, for people to read.
#ifndef KILOCHAIN_CLI_TEXT_H
#define KILOCHAIN_CLI_TEXT_H

#include <stdio.h>

#include "host/base/decimal.h"
#include "host/base/numerals.h"

// Prints the text and a newline, breaking long lines at spaces. The cursor stands `indent` columns
// in, and each later line will too. A line that starts with a space is never broken.
void print_wrapped(FILE *stream, const char *text, int indent);

// Prints "warning: ..." on standard error.
void print_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);

// The fewest digits that read back as the same double.
const char *format_exact(char buffer[DECIMAL_ROOM + 1], double value);

#endif
