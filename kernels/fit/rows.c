#include "kernels/fit/rows.h"
#include "kernels/portable.h"

KERNEL(columns_to_rows, RowsArgs) {
    for (int64_t element = 0; element < args->width; element++) {
        const double *column = args->columns + args->column_of[element] * args->length;
        FOR_CHUNK (row, block, ROWS_PER_BLOCK, args->count)
            args->rows[row * args->width + element] = column[row];
    }
}

KERNEL(rows_to_columns, RowsArgs) {
    for (int64_t element = 0; element < args->width; element++) {
        double *column = args->columns + args->column_of[element] * args->length;
        FOR_CHUNK (row, block, ROWS_PER_BLOCK, args->count)
            column[row] = args->rows[row * args->width + element];
    }
}
