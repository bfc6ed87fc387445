// What the two kernels for the rows of a split density share (see split.h).
#ifndef KILOCHAIN_KERNELS_MODEL_SPLIT_ROWS_H
#define KILOCHAIN_KERNELS_MODEL_SPLIT_ROWS_H

#include "kernels/model/split_tables.h"

// A block takes some tiles through one part of the launch's rows.
typedef struct {
    int part, first_row, end_row;
    int first_tile, end_tile;
    ModelContext model;
} RowsTask;

DEVICE RowsTask task_of(const RowsArgs *args, int64_t block) {
    const int tiles = args->exchange.columns / LANES, parts = args->exchange.parts;
    const int groups = (tiles - 1) / args->tiles_per_block + 1;
    const int64_t chunks = (args->end_row - args->first_row - 1) / CHUNK_ROWS + 1;
    RowsTask task;
    task.part = (int)block / groups;
    task.first_row = args->first_row + (int)(chunks * task.part / parts) * CHUNK_ROWS;
    task.end_row = (int)min_index(args->first_row + chunks * (task.part + 1) / parts * CHUNK_ROWS,
                                  args->end_row);
    task.first_tile = (int)block % groups * args->tiles_per_block;
    task.end_tile = (int)min_index(task.first_tile + args->tiles_per_block, tiles);
    task.model.data = args->data;
    task.model.work = tile_view(args->work + block * args->work_slots * LANES);
    return task;
}

DEVICE int column_of(int tile) { return tile * LANES + first_lane(); }

// The part's own tile in a table of sums.
DEVICE real *part_in(const RowsArgs *args, const LaneTable *table, const RowsTask *task, int tile) {
    return lanes_in(table, task->part * args->exchange.columns + column_of(tile), 0);
}

DEVICE void clear_part(const RowsArgs *args, const LaneTable *table, const RowsTask *task) {
    for (int tile = task->first_tile; tile < task->end_tile; tile++) {
        real *sums = part_in(args, table, task, tile);
        for (int64_t slot = 0; slot < table->slots; slot++)
            sums[SLOT(slot)] = splat(0);
    }
}

DEVICE void add_chunk(const RowsArgs *args, const RowsTask *task, int tile, Chunk chunk) {
    const real *scalars = lanes_in(&args->exchange.scalars, column_of(tile), 0);
    real *sums = part_in(args, &args->exchange.sums, task, tile), rejection;
    const real lp =
        model_rows(&task->model, scalars, sums + SLOT(SUM_SCALAR_ADJOINTS), &rejection, chunk);
    const real earlier = sums[SLOT(SUM_REJECTION)];
    sums[SLOT(SUM_LP)] += lp;
    sums[SLOT(SUM_REJECTION)] = blend(earlier == splat(0), rejection, earlier);
}

#endif
