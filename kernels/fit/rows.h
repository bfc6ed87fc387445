// Moving a variable between a fit's columns and rows of draws, as files and callers hold them.
#ifndef KILOCHAIN_KERNELS_FIT_ROWS_H
#define KILOCHAIN_KERNELS_FIT_ROWS_H

#include "kernels/types.h"

enum { ROWS_PER_BLOCK = 64 };

typedef struct {
    double *columns;          // [column][length], from the first draw to move.
    double *rows;             // [count][width]
    const int64_t *column_of; // [width]
    int64_t length, count, width;
} RowsArgs;

#endif
