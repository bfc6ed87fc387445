// Moving a column's values into place.
#ifndef KILOCHAIN_KERNELS_REDUCE_LAYOUT_H
#define KILOCHAIN_KERNELS_REDUCE_LAYOUT_H

#include "kernels/portable.h"
#include "kernels/reduce/batch.h"

DEVICE int64_t column_chunks(const SplitShape *shape) {
    return (shape->length + REDUCE_CHUNK - 1) / REDUCE_CHUNK;
}

// Lays out one chunk of from[chain][draw] as batch.h describes. A block takes the chunk.
DEVICE void split_chunk(const SplitShape shape, int64_t chunk, const double *READ_ONLY from,
                        double *RESTRICT to) {
    const int64_t chunks = column_chunks(&shape);
    const int64_t pieces = (shape.rows + SPLIT_ROWS - 1) / SPLIT_ROWS * shape.sequences;
    FOR_CHUNK (piece, chunk, (pieces + chunks - 1) / chunks, pieces) {
        const int64_t sequence = (uint32_t)piece % (uint32_t)shape.sequences;
        const int64_t first = (int64_t)((uint32_t)piece / (uint32_t)shape.sequences) * SPLIT_ROWS;
        const int64_t start = sequence < shape.chains
                                  ? sequence * shape.draws
                                  : (sequence - shape.chains + 1) * shape.draws - shape.rows;
        for (int i = 0; i < SPLIT_ROWS; i++)
            if (first + i < shape.rows)
                to[(first + i) * shape.sequences + sequence] = from[start + first + i];
    }
    FOR_CHUNK (chain, chunk, REDUCE_CHUNK, shape.length - shape.kept)
        to[shape.kept + chain] = from[chain * shape.draws + shape.rows];
}

// The sum of the counts of the threads before this one. All must call it, and sync between calls.
DEVICE int64_t sum_before_thread(int64_t count) {
    BLOCK_SHARED int64_t counts[REDUCE_THREADS];
    counts[thread_rank()] = count;
    block_sync();
    int64_t sum = 0;
    for (int thread = 0; thread < thread_rank(); thread++)
        sum += counts[thread];
    return sum;
}

#endif
