// Brings a tile of rows to generated code.
#ifndef KILOCHAIN_KERNELS_MODEL_ROWS_H
#define KILOCHAIN_KERNELS_MODEL_ROWS_H

#include "kernels/model/launch.h"
#include "kernels/model/model.h"

typedef struct {
    ModelContext model;
    real *input, *output;
} Workspace;

DEVICE Workspace workspace_of(const ModelRows *rows, int64_t block) {
    const int64_t slots = rows->input_size + rows->output_size + rows->work_slots;
    real *input = tile_view(rows->work + block * slots * LANES);
    real *output = input + SLOT(rows->input_size);
    const Workspace workspace = {{rows->data, output + SLOT(rows->output_size)}, input, output};
    return workspace;
}

// A block takes consecutive tiles, so that two cores never write to one line of a column.
DEVICE int64_t block_start(const ModelRows *rows, int64_t block) {
    const int64_t tiles = (rows->end_row - rows->first_row + LANES - 1) / LANES;
    return rows->first_row + tiles * block / rows->blocks * LANES;
}

// The row of this thread's lane l. Lanes past the end repeat the last row, and write nothing.
DEVICE int64_t row_of(const ModelRows *rows, int64_t first, int l) {
    return min_index(first + first_lane() + l, rows->end_row - 1);
}

DEVICE bool has_row(const ModelRows *rows, int64_t first, int l) {
    return first + first_lane() + l < rows->end_row;
}

// The whole team must call it.
DEVICE void load_rows(const ModelRows *rows, int64_t first, real *input) {
    team_sync();
    FOR_TEAM (i, rows->input_size)
        FOR_LANES (l)
            lane_of(input[SLOT(i)], l) =
                rows->values[row_of(rows, first, l) * rows->row_stride + i * rows->element_stride];
    team_sync();
}

#endif
