// The rows of a split density, for a device with caches in the place of teams. A chunk of the data
// is read from memory once, and goes through both products for every tile while it is in the cache.
// A library would copy it twice, which costs as much as multiplying it by a dozen columns.
// Include it after model_rows.
#ifndef KILOCHAIN_KERNELS_MODEL_SPLIT_CACHED_H
#define KILOCHAIN_KERNELS_MODEL_SPLIT_CACHED_H

#include "kernels/model/split_rows.h"

// With two tiles, twelve sums: they hide the latency of two multipliers, and fit 16 registers.
enum { SUMS_AT_ONCE = 6 };

// out[i * out_step] += the sum over j < depth of data[i * step + j * depth_step] * in[j * in_step],
// for each i < count and each tile.
typedef struct {
    const double *data;
    int64_t step, depth_step;
    int count, depth;
    const real *in;
    real *out;
    int64_t in_step, out_step, in_tile_step, out_tile_step;
} TileProduct;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the first argument is a name to declare.
#define FOR_EACH(k, count) UNROLL for (int k = 0; k < (count); k++)

ALWAYS_INLINE void add_sums(const TileProduct *p, int first, int count, int tiles) {
    real sums[SUMS_AT_ONCE][CACHED_TILES];
    real *out = p->out + first * p->out_step;
    FOR_EACH (i, count)
        FOR_EACH (t, tiles)
            sums[i][t] = out[i * p->out_step + t * p->out_tile_step];
    const double *data = p->data + first * p->step;
    const real *in = p->in;
    for (int j = 0; j < p->depth; j++, data += p->depth_step, in += p->in_step) {
        if (p->step == 1) // The reverse product fetches the next chunk meanwhile.
            prefetch(data + CHUNK_ROWS * p->depth_step);
        FOR_EACH (i, count)
            FOR_EACH (t, tiles)
                sums[i][t] += data[i * p->step] * in[t * p->in_tile_step];
    }
    FOR_EACH (i, count)
        FOR_EACH (t, tiles)
            out[i * p->out_step + t * p->out_tile_step] = sums[i][t];
}

ALWAYS_INLINE void add_all_sums(const TileProduct *p, int tiles) {
    int first = 0;
    for (; first + SUMS_AT_ONCE <= p->count; first += SUMS_AT_ONCE)
        add_sums(p, first, SUMS_AT_ONCE, tiles);
    for (; first + 2 <= p->count; first += 2)
        add_sums(p, first, 2, tiles);
    if (first < p->count)
        add_sums(p, first, 1, tiles);
}

ALWAYS_INLINE void add_product(TileProduct product, int tiles) {
    if (tiles == CACHED_TILES)
        add_all_sums(&product, CACHED_TILES);
    else
        add_all_sums(&product, 1);
}

// A chunk's products, for a few tiles, as [tile][row][product].
typedef struct {
    real *values;
    int first_row, rows, tiles;
    int64_t row_step, tile_step;
} ChunkProducts;

// products = matrix * vector
ALWAYS_INLINE void multiply(const SplitLayout *layout, const ChunkProducts *chunk, int p,
                            const real *vectors) {
    const DataMatrix matrix = layout->matrices[p];
    TileProduct product;
    product.data = matrix.values + (int64_t)chunk->first_row * matrix.width;
    product.count = chunk->rows, product.step = matrix.width;
    product.depth = matrix.width, product.depth_step = 1;
    product.in = vectors + SLOT(matrix.first_slot);
    product.in_step = SLOT(1), product.in_tile_step = SLOT(layout->vector_slots);
    product.out = chunk->values + SLOT(p);
    product.out_step = chunk->row_step, product.out_tile_step = chunk->tile_step;
    add_product(product, chunk->tiles);
}

// The vector's adjoint += matrix' * the products' adjoints
ALWAYS_INLINE void multiply_back(const SplitLayout *layout, const ChunkProducts *chunk, int p,
                                 real *adjoints) {
    const DataMatrix matrix = layout->matrices[p];
    TileProduct product;
    product.data = matrix.values + (int64_t)chunk->first_row * matrix.width;
    product.count = matrix.width, product.step = 1;
    product.depth = chunk->rows, product.depth_step = matrix.width;
    product.in = chunk->values + SLOT(p);
    product.in_step = chunk->row_step, product.in_tile_step = chunk->tile_step;
    product.out = adjoints + SLOT(matrix.first_slot);
    product.out_step = SLOT(1), product.out_tile_step = SLOT(layout->vector_slots);
    add_product(product, chunk->tiles);
}

DEVICE void take_chunk(const RowsArgs *args, const RowsTask *task, real *products, int row,
                       int tile) {
    const SplitLayout *layout = &args->layout;
    const int rows = (int)min_index(task->end_row - row, CHUNK_ROWS);
    const int tiles = (int)min_index(task->end_tile - tile, CACHED_TILES);
    const int64_t row_step = SLOT(layout->product_count), tile_step = CHUNK_ROWS * row_step;
    const ChunkProducts all = {products, row, rows, tiles, row_step, tile_step};
    const real *vectors = lanes_in(&args->exchange.vectors, column_of(tile), 0);
    real *adjoints = part_in(args, &args->exchange.vector_adjoints, task, tile);

    for (int64_t i = 0; i < tiles * tile_step; i += SLOT(1))
        products[i] = splat(0);
    for (int p = 0; p < layout->product_count; p++)
        multiply(layout, &all, p, vectors);
    for (int t = 0; t < tiles; t++) {
        const Chunk chunk = {row, products + t * tile_step, SLOT(1)};
        add_chunk(args, task, tile + t, chunk);
    }
    for (int p = 0; p < layout->product_count; p++)
        multiply_back(layout, &all, p, adjoints);
}

KERNEL(split_rows, RowsArgs) {
    const RowsTask task = task_of(args, block);
    const int64_t slots = (int64_t)CACHED_TILES * CHUNK_ROWS * args->layout.product_count;
    real *products = tile_view(args->products + block * slots * LANES);
    clear_part(args, &args->exchange.sums, &task);
    clear_part(args, &args->exchange.vector_adjoints, &task);
    for (int row = task.first_row; row < task.end_row && !is_cancelled(&task.model);
         row += CHUNK_ROWS)
        for (int tile = task.first_tile; tile < task.end_tile; tile += CACHED_TILES)
            take_chunk(args, &task, products, row, tile);
}

#endif
