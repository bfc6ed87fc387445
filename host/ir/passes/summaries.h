// Fewer rows with the same sums: the sufficient statistics of groups of rows.
//
// A row is a 1 followed by its features. For sums of degree 1, a group becomes the sum of its rows.
// For degree 2 it becomes the rows of R, where QR is the matrix of its rows: R'R keeps every sum of
// products, and unlike those sums themselves it loses no digits when the data is far from zero.
#ifndef KILOCHAIN_IR_PASSES_SUMMARIES_H
#define KILOCHAIN_IR_PASSES_SUMMARIES_H

#include "host/base/arena.h"

#include <stdint.h>

typedef struct {
    uint64_t low, high;
} RowKey;

typedef struct {
    int64_t count, width;
    double *values;    // [count][width]
    RowKey *keys;      // [count] Rows with the same key are a group.
    double *exemplars; // [count] In a summary, an original row of the same group.
} Rows;

// Mixes a value into the key. At 128 bits, different values do not meet by chance.
void row_key_add(RowKey *key, double value);

// The summary of the rows, or none (a count of 0) if it would have more than `most` rows.
Rows summarise_rows(Arena *arena, const Rows *rows, int degree, int64_t most);

#endif
