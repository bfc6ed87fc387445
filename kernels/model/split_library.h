// The rows of a split density, between two of the device's matrix products. It makes one pass over
// the products, and leaves their adjoints in their place. Include it after model_rows.
#ifndef KILOCHAIN_KERNELS_MODEL_SPLIT_LIBRARY_H
#define KILOCHAIN_KERNELS_MODEL_SPLIT_LIBRARY_H

#include "kernels/model/split_rows.h"

KERNEL(split_rows, RowsArgs) {
    const RowsTask task = task_of(args, block);
    const int64_t columns = args->exchange.columns;
    if (args->first_row == 0)
        clear_part(args, &args->exchange.sums, &task);
    for (int row = task.first_row; row < task.end_row && !is_cancelled(&task.model);
         row += CHUNK_ROWS) {
        double *products =
            args->products + (row - args->first_row) * columns * args->layout.product_count;
        for (int tile = task.first_tile; tile < task.end_tile; tile++) {
            const Chunk chunk = {row, (real *)(products + column_of(tile)), columns / WIDTH};
            add_chunk(args, &task, tile, chunk);
        }
    }
}

#endif
