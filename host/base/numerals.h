// Numbers, for people to read.
#ifndef KILOCHAIN_BASE_NUMERALS_H
#define KILOCHAIN_BASE_NUMERALS_H

#include <stdint.h>

#include "host/base/arena.h"

// With commas between thousands: 12,345.
const char *format_count(Arena *arena, long long count);

// The decimal places, perhaps negative, that give a spread two or three significant digits.
int decimals_for(double spread);

// Those for draws. Under a heavy tail their standard deviation says little about the bulk.
int decimals_for_draws(double sd, double mad);

// Rounded to those places, with an exponent where that is shorter. NaN is "-".
const char *format_rounded(Arena *arena, double value, int decimals);

// With its noun: "1 chain", "4,096 chains".
const char *format_counted(Arena *arena, long long count, const char *noun);

// An element of an array as Stan names it, such as L[2,1]. The first index is the fastest.
char *format_element(Arena *arena, const char *name, int rank, const int64_t *dims,
                     int64_t element);

// A score, to four significant digits.
const char *format_metric(Arena *arena, double value);

typedef struct {
    char text[32];
} SizeText;

// Such as "1.5 GB".
SizeText size_text(double bytes);

#endif
