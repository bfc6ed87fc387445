// A log density that is split around its products of data matrices with vectors: what the host and
// the kernels share.
//
// Its loop over rows is one function, model_rows, and all the rest another, the outer density. That
// passes the rows some vectors, which they see only as products, and some scalars. A gradient takes
// three stages:
//   1. The outer density, to learn what it passes.
//   2. The rows: the products, then model_rows, then the transposed products of their adjoints.
//   3. The outer density again, given the adjoints of what it passed.
// The points that are evaluated together are the columns of every table.
#ifndef KILOCHAIN_KERNELS_MODEL_SPLIT_H
#define KILOCHAIN_KERNELS_MODEL_SPLIT_H

#include "kernels/model/data.h"

enum {
    CHUNK_ROWS = 48, // That one call of model_rows takes, but for the last.
    MAX_PRODUCTS = 8,
    CACHED_TILES = 2, // That kernels/model/split_cached.h multiplies at once.
};

typedef struct {
    const double *values; // [row][width]
    int width;
    int first_slot; // Of its vector, among those of all the products.
} DataMatrix;

typedef struct {
    int dimension, rows;
    int vector_slots, scalar_slots; // Of all that is passed.
    int product_count;
    DataMatrix matrices[MAX_PRODUCTS];
} SplitLayout;

// [column / lanes][slots][column % lanes]: tiles, or with as many lanes as columns, a matrix.
typedef struct {
    double *values;
    int64_t slots, lanes;
} LaneTable;

// Where the points are, and where their results go. A gradient may overwrite its position.
typedef struct {
    LaneTable positions, gradients, lp, rejections;
} SplitPoints;

// The slots of the rows' sums.
enum { SUM_LP, SUM_REJECTION, SUM_SCALAR_ADJOINTS };

// What goes between the stages. The rows are dealt out in parts, and each part has its own sums, in
// the columns from part * columns on.
typedef struct {
    LaneTable vectors, scalars;
    LaneTable vector_adjoints, sums;
    int vector_parts, parts;
    int columns; // A whole number of tiles.
} Exchange;

typedef struct {
    SplitLayout layout;
    Exchange exchange;
    ModelData data;
    SplitPoints points;
    const int32_t *chosen; // [count] The point in each column. Later columns repeat the last.
    int count;
    int has_adjoints; // It is the third stage.
    double *work;     // [block][2 * all slots + work_slots][lane]. It lasts from the first stage.
    int64_t work_slots;
} OuterArgs;

typedef struct {
    SplitLayout layout;
    Exchange exchange;
    ModelData data;
    int first_row, end_row;
    int tiles_per_block;
    double *products; // [row - first_row][product][column], or [block][tile][chunk's][lane].
    double *work;     // [block][work_slots][lane]
    int64_t work_slots;
} RowsArgs;

#endif
