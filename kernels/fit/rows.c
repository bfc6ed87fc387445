#include "kernels/fit/rows.h"
#include "kernels/portable.h"

enum { AHEAD = 16 }; // Columns.

DEVICE void move_patch(const TransposeArgs *args, int64_t patch, bool to_rows) {
    const int64_t width = args->width, first = patch % args->patches_across * PATCH_ELEMENTS;
    const int64_t first_row = patch / args->patches_across * PATCH_ROWS;
    for (int64_t element = first; element < min_index(first + PATCH_ELEMENTS, width); element++) {
        const int64_t number = args->column_of ? args->column_of[element] : element;
        double *RESTRICT column = args->columns + number * args->length;
        double *RESTRICT cells = args->rows + element;
        // A column's part is often a cache line or two, and too far from the last to be foreseen.
        prefetch(column + AHEAD * args->length + first_row);
        prefetch(column + AHEAD * args->length + first_row + 8);
        FOR_CHUNK (row, patch / args->patches_across, PATCH_ROWS, args->count) {
            if (to_rows)
                cells[row * width] = column[row];
            else
                column[row] = cells[row * width];
        }
    }
}

KERNEL(columns_to_rows, TransposeArgs) { move_patch(args, block, true); }

KERNEL(rows_to_columns, TransposeArgs) { move_patch(args, block, false); }
