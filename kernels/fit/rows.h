// Moving a variable between a fit's columns and rows of draws, as files and callers hold them.
#ifndef KILOCHAIN_KERNELS_FIT_ROWS_H
#define KILOCHAIN_KERNELS_FIT_ROWS_H

#include "kernels/types.h"

// A block moves a patch of this size, which stays in a CPU's first cache on both sides.
enum { PATCH_ROWS = 64, PATCH_ELEMENTS = 32 };

typedef struct {
    double *columns;          // [column][length], from the first draw to move.
    double *rows;             // [count][width]
    const int64_t *column_of; // [width], or NULL where both are in the same order.
    int64_t length, count, width;
    int64_t patches_across; // The width in patches.
} TransposeArgs;

#endif
