// The shape of a network, and where its tensors lie in one vector of floats.
#ifndef KILOCHAIN_FORECAST_ARCHITECTURE_H
#define KILOCHAIN_FORECAST_ARCHITECTURE_H

#include "host/base/error.h"
#include "kernels/forecast/head.h"
#include "kilochain/forecast.h"

typedef struct {
    Encoding encoding;
    Family family;
    int layers; // Each a linear map, a ReLU and perhaps batch normalisation.
    int widths[KC_MAX_HIDDEN];
    bool normalises;
    // If not zero, the output layer gives each step of the horizon so many features, and a
    // projection shared by all steps maps those to the distribution's parameters.
    int step_width;
} Architecture;

// A linear map is [outputs][inputs + 1], its last column the weights of a constant input.
typedef struct {
    char name[24];
    int64_t offset;
    int rows, columns;
} Tensor;

typedef struct {
    Tensor hidden[KC_MAX_HIDDEN];
    Tensor affine[KC_MAX_HIDDEN], running[KC_MAX_HIDDEN]; // Of batch normalisation; else no rows.
    // With a projection the output's rows are [step_width][horizon]. One more [horizon] of constant
    // rows follows them, which yields ones and so carries the projection's bias.
    Tensor projection, output;
    int inputs, outputs; // Of the whole network.
    int64_t trained;     // The values before this are parameters.
    int64_t total;
} Layout;

// These fail with `status` where a size is beyond its limits. Check the horizon first.
kc_status check_horizon(int horizon, kc_status status, kc_error *error);
kc_status architecture_check(const Architecture *architecture, kc_status status, kc_error *error);

Layout architecture_layout(const Architecture *architecture);

// Lists the tensors that a model file holds, and returns their number.
enum { MAX_TENSORS = 3 * KC_MAX_HIDDEN + 2 };
int layout_tensors(const Layout *layout, const Tensor *tensors[MAX_TENSORS]);

static inline int64_t tensor_size(const Tensor *tensor) {
    return (int64_t)tensor->rows * tensor->columns;
}

// Fills weights[total] as at the start of training.
void initialise_weights(const Architecture *architecture, uint64_t seed, float *weights);

bool all_finite(const float *values, int64_t count);

#endif
