// A network's passes over one batch of windows, queued on a device.
#ifndef KILOCHAIN_FORECAST_NETWORK_H
#define KILOCHAIN_FORECAST_NETWORK_H

#include "host/device/device.h"
#include "host/forecast/architecture.h"
#include "kernels/forecast/layers.h"

// Each row of a layer's outputs ends in a constant, through which the next product adds its bias.
typedef struct {
    float *rectified; // [rows][width + 1]
    float *outputs;   // The same, unless there is batch normalisation.
    float *gradients; // [rows][width + 1]
    float *moments;   // [2][width]
} Activations;

typedef struct {
    Device *device;
    Architecture architecture;
    Layout layout;
    int rows;        // Windows in a batch.
    Dropout dropout; // In training.
    HeadArgs head;
    Activations layers[KC_MAX_HIDDEN];
    float *folded, *folded_gradient; // The output layer and the projection as one linear map.
    Kernel *encode, *rectify, *rectify_backward, *normalise, *normalise_backward, *loss, *describe;
} Network;

// `values` holds all series, on the device.
Network *network_new(Device *device, Arena *arena, const Architecture *architecture, int rows,
                     const float *values);

// Encodes windows[rows] and computes the outputs. In training it updates the running moments of
// batch normalisation, which are among the weights.
void network_forward(Network *network, float *weights, const Window *windows, bool is_training);

// After a forward pass: adds its loss to head.totals.
void network_loss(Network *network);

// After the loss: its gradient, as a mean over rows and steps, into gradient[layout.trained].
void network_backward(Network *network, float *weights, float *gradient);

// The mean loss of the targets since the last call; NaN if there were none.
kc_status network_take_loss(Network *network, double *loss, kc_error *error);

// Writes distributions[count][horizon], a batch at a time.
void network_predict(Network *network, float *weights, const Window *windows, int64_t count,
                     Distribution *distributions);

kc_status mean_of_totals(Device *device, const Total *totals, int64_t count, double *mean,
                         kc_error *error);

// For kernels whose blocks take so many elements each, and those that take one window.
int elements_per_block(const Device *device);
Grid elementwise_grid(const Device *device, int64_t count);
Grid window_grid(int64_t windows);

#endif
