// Arguments of the kernels that run generated code outside a sampler.
#ifndef KILOCHAIN_KERNELS_MODEL_LAUNCH_H
#define KILOCHAIN_KERNELS_MODEL_LAUNCH_H

#include "kernels/model/data.h"

// Rows of input, taken a tile at a time by blocks that each have a workspace.
typedef struct {
    ModelData data;
    const double *values; // Element i of row r is at [r * row_stride + i * element_stride].
    int64_t row_stride, element_stride;
    int64_t first_row, end_row;
    int64_t input_size, output_size;
    double *work; // [block][input_size + output_size + work_slots][lane]
    int64_t work_slots, blocks;
} ModelRows;

typedef struct {
    ModelRows rows;
    double *lp, *rejections; // [row]
    double *gradients;       // [row][output_size]
} EvaluateArgs;

typedef struct {
    ModelRows rows;        // A row is a draw: [chain][draws].
    double *table;         // [column][chain][capacity], from where the first of them goes.
    const int64_t *places; // [output_size]: its column, or -1 if it is not kept.
    int64_t chains, capacity;
    int64_t first_generated; // The output from here on is NaN in a draw that is rejected.
    double *rejections;      // [row]
    uint64_t seed;
    int first_draw, draws;
} GenerateArgs;

#endif
