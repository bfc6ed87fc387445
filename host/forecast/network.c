#include "host/forecast/network.h"

#include "host/base/rounding.h"

#define LAYERS "kernels/forecast/layers.c"
#define HEAD "kernels/forecast/head.c"

enum { ELEMENTWISE_THREADS = 256, WINDOW_THREADS = 64 };

// Speeds up the biases, which hold what all windows share and so cannot overfit.
static const float ANCHORED_CONSTANT = 4;

// A GPU's thread waits for memory at each of its items in turn, so there it has just one. A core
// needs thousands to repay its waking.
int elements_per_block(const Device *device) {
    return device_traits(device)->max_team > 1 ? ELEMENTWISE_THREADS : 4096;
}

static int rows_per_block(const Device *device) {
    return device_traits(device)->max_team > 1 ? 1 : 32;
}

Grid elementwise_grid(const Device *device, int64_t count) {
    return (Grid){divide_up(count, elements_per_block(device)), ELEMENTWISE_THREADS};
}

Grid window_grid(int64_t windows) { return (Grid){windows, WINDOW_THREADS}; }

static float *new_matrix(const Network *network, Arena *arena, int64_t columns) {
    return DEVICE_NEW(network->device, arena, float, (network->rows * columns));
}

static float *new_filled(const Network *network, Arena *arena, int64_t columns, float value) {
    const int64_t count = network->rows * columns;
    float *filled = new_matrix(network, arena, columns);
    device_upload(network->device, filled, &value, sizeof(float));
    for (int64_t done = 1; filled && done < count; done *= 2)
        device_copy(network->device, filled + done, filled,
                    MIN(done, count - done) * sizeof(float));
    return filled;
}

static void find_kernels(Network *network) {
    Device *device = network->device;
    network->encode =
        network->architecture.encoding.is_anchored
            ? device_kernel(device, "kernels/forecast/anchored.c", "forecast_encode_anchored")
            : device_kernel(device, "kernels/forecast/windows.c", "forecast_encode_plain");
    network->rectify = device_kernel(device, LAYERS, "forecast_rectify");
    network->rectify_backward = device_kernel(device, LAYERS, "forecast_rectify_backward");
    network->normalise = device_kernel(device, LAYERS, "forecast_normalise");
    network->normalise_backward = device_kernel(device, LAYERS, "forecast_normalise_backward");
    network->loss = device_kernel(device, HEAD, "forecast_loss");
    network->describe = device_kernel(device, HEAD, "forecast_distributions");
}

static Batch new_batch(const Network *network, Arena *arena, const float *values) {
    const Encoding *encoding = &network->architecture.encoding;
    return (Batch){
        .encoding = *encoding,
        .input_stride = network->layout.inputs + 1,
        .values = values,
        .inputs = new_filled(network, arena, network->layout.inputs + 1, 1),
        .anchors = new_matrix(network, arena, encoding->horizon),
        .units = new_matrix(network, arena, encoding->horizon),
        .targets = new_matrix(network, arena, encoding->horizon),
        .curves = new_matrix(network, arena, encoding->is_anchored * CURVES * encoding->horizon),
        .contexts = new_matrix(network, arena, encoding->is_anchored * encoding->context),
        .may_be_negative = DEVICE_NEW(network->device, arena, bool, network->rows),
    };
}

Network *network_new(Device *device, Arena *arena, const Architecture *architecture, int rows,
                     const float *values) {
    Network *network = ARENA_NEW(arena, Network, 1);
    *network = (Network){.device = device, .architecture = *architecture, .rows = rows};
    const Layout *layout = &network->layout;
    network->layout = architecture_layout(architecture);
    find_kernels(network);
    const float constant = architecture->encoding.is_anchored ? ANCHORED_CONSTANT : 1;
    for (int l = 0; l < architecture->layers; l++) {
        Activations *layer = &network->layers[l];
        const int stride = architecture->widths[l] + 1;
        layer->rectified = new_filled(network, arena, stride, constant);
        layer->outputs = architecture->normalises ? new_filled(network, arena, stride, constant)
                                                  : layer->rectified;
        layer->gradients = new_filled(network, arena, stride, constant);
        layer->moments = DEVICE_NEW(device, arena, float, 2 * stride);
    }
    if (architecture->step_width) {
        const int64_t size = (int64_t)layout->outputs * layout->output.columns;
        network->folded = DEVICE_NEW(device, arena, float, size);
        network->folded_gradient = DEVICE_NEW(device, arena, float, size);
    }
    network->head = (HeadArgs){
        .batch = new_batch(network, arena, values),
        .family = architecture->family,
        .stride = layout->outputs,
        .outputs = new_matrix(network, arena, layout->outputs),
        .gradients = new_matrix(network, arena, layout->outputs),
        .weight = 1 / ((float)rows * (float)architecture->encoding.horizon),
        .totals = DEVICE_NEW(device, arena, Total, rows),
        .spread = 1,
    };
    device_zero(device, network->head.totals, rows * sizeof(Total));
    return network;
}

// A matrix as it is stored, perhaps to be read transposed.
typedef struct {
    float *values;
    int rows, columns, stride;
    bool is_transposed;
} Matrix;

static Matrix matrix(float *values, int rows, int columns) {
    return (Matrix){values, rows, columns, columns, false};
}

static Matrix tensor_in(float *vector, const Tensor *tensor) {
    return matrix(vector + tensor->offset, tensor->rows, tensor->columns);
}

static Matrix transposed(Matrix m) {
    m.is_transposed = true;
    return m;
}

static Matrix without_last_column(Matrix m) {
    m.columns--;
    return m;
}

static void multiply(const Network *network, Matrix product, Matrix a, Matrix b) {
    device_multiply(network->device, &(MatrixProduct){
                                         .is_float = true,
                                         .transpose_a = a.is_transposed,
                                         .transpose_b = b.is_transposed,
                                         .rows = product.rows,
                                         .columns = product.columns,
                                         .depth = a.is_transposed ? a.rows : a.columns,
                                         .a = a.values,
                                         .b = b.values,
                                         .c = product.values,
                                         .a_stride = a.stride,
                                         .b_stride = b.stride,
                                         .c_stride = product.stride,
                                     });
}

// One of a layer's arrays, with its constant column.
static Matrix of_layer(const Network *network, int layer, float *values) {
    return matrix(values, network->rows, network->architecture.widths[layer] + 1);
}

// What goes into a hidden layer, or after the last of them into the output layer.
static Matrix inputs_of(const Network *network, int layer) {
    const Batch *batch = &network->head.batch;
    return layer == 0 ? matrix(batch->inputs, network->rows, batch->input_stride)
                      : of_layer(network, layer - 1, network->layers[layer - 1].outputs);
}

// The output layer's weights, or the folded ones, as `rows` long rows that a projection mixes.
static Matrix slabs(const Network *network, float *values, int rows) {
    return matrix(values, rows,
                  network->architecture.encoding.horizon * network->layout.output.columns);
}

// The linear map that gives the outputs, within `vector` unless it is folded.
static Matrix last_map(const Network *network, float *vector, float *folded) {
    const Layout *layout = &network->layout;
    return folded ? matrix(folded, layout->outputs, layout->output.columns)
                  : tensor_in(vector, &layout->output);
}

static void rectify(const Network *network, int l, Kernel *kernel, bool is_training) {
    const Activations *layer = &network->layers[l];
    RectifyArgs args = {network->rows,
                        network->architecture.widths[l],
                        rows_per_block(network->device),
                        layer->rectified,
                        layer->gradients,
                        is_training ? network->dropout : (Dropout){0}};
    args.dropout.seed += l;
    device_launch(network->device, kernel,
                  (Grid){divide_up(args.rows, args.rows_per_block), ELEMENTWISE_THREADS}, &args);
}

// Forwards without a gradient, backwards with one.
static void normalise(const Network *network, int l, float *weights, float *gradient,
                      bool is_training) {
    if (!network->architecture.normalises)
        return;
    const Activations *layer = &network->layers[l];
    const int width = network->architecture.widths[l];
    const NormaliseArgs args = {
        .rows = network->rows,
        .width = width,
        .stride = width + 1,
        .is_training = is_training,
        .inputs = layer->rectified,
        .outputs = layer->outputs,
        .gradients = layer->gradients,
        .affine = weights + network->layout.affine[l].offset,
        .affine_gradient = gradient ? gradient + network->layout.affine[l].offset : NULL,
        .running = weights + network->layout.running[l].offset,
        .moments = layer->moments,
    };
    device_launch(network->device, gradient ? network->normalise_backward : network->normalise,
                  (Grid){divide_up(width, COLUMNS_PER_BLOCK), COLUMNS_PER_BLOCK}, &args);
}

// Rows beyond `count` keep the inputs that they had.
static void forward(Network *network, float *weights, const Window *windows, int64_t count,
                    bool is_training) {
    const Layout *layout = &network->layout;
    const int layers = network->architecture.layers;
    network->head.batch.windows = windows;
    device_launch(network->device, network->encode, window_grid(count), &network->head.batch);
    for (int l = 0; l < layers; l++) {
        multiply(network, without_last_column(of_layer(network, l, network->layers[l].rectified)),
                 inputs_of(network, l), transposed(tensor_in(weights, &layout->hidden[l])));
        rectify(network, l, network->rectify, is_training);
        normalise(network, l, weights, NULL, is_training);
    }
    // Multiplying the two maps together costs a fraction of sending a batch through the first.
    if (network->folded)
        multiply(network, slabs(network, network->folded, layout->projection.rows),
                 tensor_in(weights, &layout->projection),
                 slabs(network, weights + layout->output.offset, layout->projection.columns));
    multiply(network, matrix(network->head.outputs, network->rows, layout->outputs),
             inputs_of(network, layers), transposed(last_map(network, weights, network->folded)));
}

void network_forward(Network *network, float *weights, const Window *windows, bool is_training) {
    forward(network, weights, windows, network->rows, is_training);
}

void network_loss(Network *network) {
    device_launch(network->device, network->loss, window_grid(network->rows), &network->head);
}

void network_predict(Network *network, float *weights, const Window *windows, int64_t count,
                     Distribution *distributions) {
    for (int64_t first = 0; distributions && first < count; first += network->rows) {
        const int64_t rows = MIN(network->rows, count - first);
        forward(network, weights, windows + first, rows, false);
        network->head.distributions =
            distributions + first * network->architecture.encoding.horizon;
        device_launch(network->device, network->describe, window_grid(rows), &network->head);
    }
}

static void unfold_gradient(const Network *network, float *weights, float *gradient) {
    const Tensor *projection = &network->layout.projection, *output = &network->layout.output;
    const Matrix folded = slabs(network, network->folded_gradient, projection->rows);
    multiply(network, tensor_in(gradient, projection), folded,
             transposed(slabs(network, weights + output->offset, projection->columns)));
    multiply(network, slabs(network, gradient + output->offset, projection->columns - 1),
             transposed(without_last_column(tensor_in(weights, projection))), folded);
}

void network_backward(Network *network, float *weights, float *gradient) {
    const Layout *layout = &network->layout;
    const int layers = network->architecture.layers;
    // The gradient at the outputs of the map above, and that map.
    Matrix above = matrix(network->head.gradients, network->rows, layout->outputs);
    Matrix map = last_map(network, weights, network->folded);
    multiply(network, last_map(network, gradient, network->folded_gradient), transposed(above),
             inputs_of(network, layers));
    if (network->folded)
        unfold_gradient(network, weights, gradient);
    for (int l = layers - 1; l >= 0; l--) {
        const Matrix here = without_last_column(of_layer(network, l, network->layers[l].gradients));
        multiply(network, here, above, without_last_column(map));
        normalise(network, l, weights, gradient, true);
        rectify(network, l, network->rectify_backward, true);
        multiply(network, tensor_in(gradient, &layout->hidden[l]), transposed(here),
                 inputs_of(network, l));
        above = here;
        map = tensor_in(weights, &layout->hidden[l]);
    }
}

kc_status mean_of_totals(Device *device, const Total *totals, int64_t count, double *mean,
                         kc_error *error) {
    g_autofree Total *copy = g_new(Total, count);
    TRY(device_download(device, copy, totals, count * sizeof(Total), error));
    Total all = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        all.sum += copy[i].sum;
        all.count += copy[i].count;
    }
    *mean = all.sum / all.count;
    return KC_OK;
}

kc_status network_take_loss(Network *network, double *loss, kc_error *error) {
    TRY(mean_of_totals(network->device, network->head.totals, network->rows, loss, error));
    device_zero(network->device, network->head.totals, network->rows * sizeof(Total));
    return KC_OK;
}
