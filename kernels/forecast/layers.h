// What a network does between its matrix products, and the optimiser.
#ifndef KILOCHAIN_KERNELS_FORECAST_LAYERS_H
#define KILOCHAIN_KERNELS_FORECAST_LAYERS_H

#include "kernels/types.h"

enum { COLUMNS_PER_BLOCK = 32 }; // Of batch normalisation.

// Dropout (Srivastava and others, 2014) zeroes a share of the activations, anew at each step.
typedef struct {
    float share;
    uint32_t seed;
    const int64_t *step; // Not read if the share is zero.
} Dropout;

typedef struct {
    int rows, width;
    int rows_per_block;
    float *activations; // [rows][width + 1]
    float *gradients;   // [rows][width + 1]
    Dropout dropout;
} RectifyArgs;

// Batch normalisation as in PyTorch. Each of the last four arrays is [2][width].
typedef struct {
    int rows, width, stride;
    bool is_training;
    const float *inputs;    // [rows][stride]
    float *outputs;         // [rows][stride]
    float *gradients;       // [rows][stride], of the outputs and then of the inputs.
    const float *affine;    // Gain and bias,
    float *affine_gradient; // and their gradients.
    float *running;         // Mean and variance over past batches.
    float *moments;         // Mean and 1 / sd of this batch.
} NormaliseArgs;

// The rate rises linearly over the first `warmup` steps, and falls linearly to zero from
// `cooling_from` to `last`. Steps count from 1.
typedef struct {
    float rate;
    int64_t warmup, cooling_from, last;
} Schedule;

// Adam (Kingma and Ba, 2015) with decoupled weight decay (Loshchilov and Hutter, 2019).
typedef struct {
    float *weights, *mean, *square; // [count]
    const float *gradient;          // [count]
    int64_t count, per_block;
    const int64_t *step;
    Schedule schedule;
    float weight_decay;
} AdamArgs;

// Polynomial-decay averaging (Shamir and Zhang, 2013): it remembers about a tenth of the steps.
typedef struct {
    const float *weights; // [count]
    float *average;       // [count]
    int64_t count, per_block;
    const int64_t *step;
} AverageArgs;

#endif
