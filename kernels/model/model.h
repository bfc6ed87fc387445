// What generated model code and the kernels around it agree on.
//
// A log density is generated as
//     DEVICE real model_gradient(const ModelContext *model, const real *position, real *gradient,
//                                real *rejection);
// Both vectors are tile views: element i is at [SLOT(i)]. It returns the log density and overwrites
// the gradient. In a lane that the program rejects, it returns -INFINITY and sets *rejection to the
// number of the cause, from 1; elsewhere *rejection is 0. Every thread of the block must call it,
// after a team_sync() that follows the last write to the position. On return every member of the
// team has the result and may read the whole gradient.
//
// The values that a draw reports are generated, for a team of 1, as
//     DEVICE void model_generate(const ModelContext *model, const real *position, real *output,
//                                real *rejection, Random *random);
// with a stream in random[l] for each lane.
//
// The rows of a split density (split.h) are generated, for a team of 1, as
//     DEVICE real model_rows(const ModelContext *model, const real *scalars, real *adjoints,
//                            real *rejection, Chunk chunk);
// It is like model_gradient, but adds to the scalars' adjoints, and replaces each of the chunk's
// products with its own.
//
// Once the data's flag is set, any of them may return early and leave its results unwritten.
#ifndef KILOCHAIN_KERNELS_MODEL_MODEL_H
#define KILOCHAIN_KERNELS_MODEL_MODEL_H

#include "kernels/model/data.h"
#include "kernels/portable.h"

typedef struct {
    ModelData data;
    real *work; // A tile view of the block's own workspace. It need not last between calls.
} ModelContext;

DEVICE bool is_cancelled(const ModelContext *model) {
    return model->data.is_cancelled && *model->data.is_cancelled;
}

typedef struct {
    int first_row;
    real *products; // [row - first_row][product], this many reals apart:
    int64_t step;
} Chunk;

#endif
