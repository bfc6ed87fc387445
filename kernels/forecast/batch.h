// Windows of series, and a batch of them as the network sees it.
#ifndef KILOCHAIN_KERNELS_FORECAST_BATCH_H
#define KILOCHAIN_KERNELS_FORECAST_BATCH_H

#include "kernels/types.h"

// Positions in the values of all series, where NaN is missing. The history is [first, origin), and
// the forecast starts at the origin. Nothing is read from `end` on.
typedef struct {
    int64_t first, origin, end;
} Window;

// How a window becomes the network's inputs. The plain encoding divides the context by its mean
// absolute value. The anchored one is described in anchored.c.
typedef struct {
    int context, horizon;
    bool is_anchored;
    // For the anchored encoding only:
    bool is_counts;
    int season;                       // At most the context.
    int anchor_period, anchor_cycles; // The anchor averages so many cycles of this period.
    int recent;                       // How much of the context the network sees value by value.
} Encoding;

enum { CURVES = 29, SUMMARIES = CURVES + 20 };

// The network forecasts (target - anchor) / unit.
typedef struct {
    Encoding encoding;
    int input_stride;
    const float *values;
    const Window *windows; // [window]
    float *inputs;         // [window][input_stride]
    float *anchors;        // [window][horizon]
    float *units;          // [window][horizon], zero where the context has no scale.
    float *targets;        // [window][horizon], NaN where there is nothing to learn.
    float *curves;         // [window][CURVES][horizon], in units.
    float *contexts;       // [window][context], scratch.
    bool *may_be_negative; // [window]
} Batch;

// Draws `count` windows uniformly from ranges of origins, and adds one to `step`. One block.
typedef struct {
    const Window *ranges;  // [range], each with its earliest origin.
    const int64_t *before; // [range + 1], how many origins the ranges before it hold.
    int64_t range_count;
    int shorten_below; // A few histories are cut to a length below this; 0 for none.
    uint64_t seed;
    int64_t *step;
    Window *windows; // [count]
    int64_t count;
} DrawArgs;

#endif
