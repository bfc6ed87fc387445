#include "host/forecast/architecture.h"

#include <math.h>
#include <string.h>

enum { MAX_LENGTH = 1 << 16, MAX_WIDTH = 1 << 14, MAX_WEIGHTS = 1 << 29 };

static const float TUTORIAL_WEIGHT_BOUND = 0.07F;

static bool within(int value, int most) { return value >= 1 && value <= most; }

kc_status check_horizon(int horizon, kc_status status, kc_error *error) {
    if (horizon == 0 && status == KC_BAD_OPTION)
        return FAIL(error, status, "say how many steps to forecast, with --horizon");
    return within(horizon, MAX_WIDTH)
               ? KC_OK
               : FAIL(error, status, "the horizon must be from 1 to %d", MAX_WIDTH);
}

kc_status architecture_check(const Architecture *architecture, kc_status status, kc_error *error) {
    const Encoding *e = &architecture->encoding;
    if (!within(e->context, MAX_LENGTH))
        return FAIL(error, status, "the context must be from 1 to %d", MAX_LENGTH);
    if (e->is_anchored && !(within(e->season, e->context) && within(e->anchor_period, e->season) &&
                            within(e->anchor_cycles, MAX_LENGTH) && within(e->recent, e->context)))
        return FAIL(error, status, "the season and the anchor must fit in the context");
    bool fits = e->is_anchored ? architecture->step_width == 0
                               : within(architecture->step_width, MAX_WIDTH);
    for (int l = 0; l < architecture->layers; l++)
        fits &= within(architecture->widths[l], MAX_WIDTH);
    if (!fits)
        return FAIL(error, status, "hidden sizes must be from 1 to %d", MAX_WIDTH);
    if (architecture_layout(architecture).total > MAX_WEIGHTS)
        return FAIL(error, status, "the network would have over %d weights", MAX_WEIGHTS);
    return KC_OK;
}

// A layer of -1 leaves the name unnumbered.
static Tensor place(Layout *layout, const char *name, int layer, int rows, int columns) {
    Tensor tensor = {.offset = layout->total, .rows = rows, .columns = columns};
    g_snprintf(tensor.name, sizeof tensor.name, layer < 0 ? "%s" : "%s.%d", name, layer);
    layout->total += tensor_size(&tensor);
    return tensor;
}

Layout architecture_layout(const Architecture *architecture) {
    const Encoding *encoding = &architecture->encoding;
    const int per_step = architecture->family == FAMILY_STUDENT_T ? 3 : 2;
    const int step_width = architecture->step_width, pairs = architecture->normalises ? 2 : 0;
    Layout layout = {
        .inputs = encoding->is_anchored ? SUMMARIES + 2 * encoding->recent : encoding->context,
        .outputs = per_step * encoding->horizon + (encoding->is_anchored ? CURVES : 0),
    };
    int width = layout.inputs;
    for (int l = 0; l < architecture->layers; l++) {
        layout.hidden[l] = place(&layout, "hidden", l, architecture->widths[l], width + 1);
        width = architecture->widths[l];
        layout.affine[l] = place(&layout, "norm_affine", l, pairs, width);
    }
    layout.projection = place(&layout, "projection", -1, step_width ? per_step : 0, step_width + 1);
    layout.output = place(&layout, "output", -1,
                          step_width ? step_width * encoding->horizon : layout.outputs, width + 1);
    layout.trained = layout.total;
    layout.total += step_width ? (int64_t)encoding->horizon * (width + 1) : 0;
    for (int l = 0; l < architecture->layers; l++)
        layout.running[l] = place(&layout, "norm_running", l, pairs, architecture->widths[l]);
    return layout;
}

int layout_tensors(const Layout *layout, const Tensor *tensors[MAX_TENSORS]) {
    int count = 0;
    for (int l = 0; l < KC_MAX_HIDDEN && layout->hidden[l].rows > 0; l++) {
        tensors[count++] = &layout->hidden[l];
        if (layout->affine[l].rows > 0) {
            tensors[count++] = &layout->affine[l];
            tensors[count++] = &layout->running[l];
        }
    }
    tensors[count++] = &layout->output;
    if (layout->projection.rows > 0)
        tensors[count++] = &layout->projection;
    return count;
}

static void fill_uniform(float *weights, const Tensor *tensor, int columns, float bound,
                         GRand *random) {
    for (int64_t row = 0; row < tensor->rows; row++)
        for (int c = 0; c < columns; c++)
            weights[tensor->offset + row * tensor->columns + c] =
                bound * 0x1p-31F * (float)(int32_t)g_rand_int(random);
}

// The anchored network starts as its anchor: with He's hidden weights, and an output of zeros.
void initialise_weights(const Architecture *architecture, uint64_t seed, float *weights) {
    const Layout layout = architecture_layout(architecture);
    const guint32 words[] = {(guint32)seed, (guint32)(seed >> 32)};
    GRand *random = g_rand_new_with_seed_array(words, G_N_ELEMENTS(words));
    memset(weights, 0, layout.total * sizeof *weights);
    for (int l = 0; l < architecture->layers; l++) {
        const int inputs = layout.hidden[l].columns - 1, width = architecture->widths[l];
        const float bound =
            architecture->encoding.is_anchored ? sqrtf(3.0F / inputs) : TUTORIAL_WEIGHT_BOUND;
        fill_uniform(weights, &layout.hidden[l], inputs, bound, random);
        for (int c = 0; c < width && architecture->normalises; c++)
            weights[layout.affine[l].offset + c] = weights[layout.running[l].offset + width + c] =
                1;
    }
    if (architecture->step_width) {
        const int columns = layout.output.columns;
        fill_uniform(weights, &layout.output, columns - 1, TUTORIAL_WEIGHT_BOUND, random);
        fill_uniform(weights, &layout.projection, layout.projection.columns,
                     1 / sqrtf((float)architecture->step_width), random);
        for (int64_t h = 1; h <= architecture->encoding.horizon; h++)
            weights[layout.trained + h * columns - 1] = 1;
    }
    g_rand_free(random);
}

bool all_finite(const float *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(values[i]))
            return false;
    return true;
}
