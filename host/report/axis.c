#include "host/report/axis.h"

#include "host/base/numerals.h"
#include "host/report/markup.h"

static const double MARGIN = 0.04;
static const double LARGEST = 1e300, SMALLEST = 1e-300; // Sums and ratios of these are finite.
static const double RESOLUTION = 1e-12; // A span narrower than this share of its size is a point.
static const double LEAST_ACROSS = 44, LEAST_UPRIGHT = 26; // Pixels between ticks,
static const double LEAST_GAP = 16;                        // and between labels.

void extent_add(Extent *extent, double value) {
    if (isfinite(value))
        *extent = (Extent){fmin(extent->low, value), fmax(extent->high, value)};
}

void extent_add_all(Extent *extent, const double *values, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        extent_add(extent, values[i]);
}

static double to_linear(const Axis *axis, double value) {
    return axis->is_log ? log10(CLAMP(value, SMALLEST, LARGEST)) : CLAMP(value, -LARGEST, LARGEST);
}

Axis axis_settle(Axis axis) {
    if (axis.extent.low > axis.extent.high)
        return (Axis){{0, 1}, axis.title, .is_bare = true};
    axis.is_log &= axis.extent.low > 0 && axis.extent.high > 3 * axis.extent.low;
    double low = to_linear(&axis, axis.extent.low), high = to_linear(&axis, axis.extent.high);
    const double size = fmax(fabs(low), fabs(high));
    double margin = axis.is_tight ? 0 : MARGIN * (high - low);
    if (high - low <= fmax(RESOLUTION * size, SMALLEST))
        margin = fmax(size > SMALLEST ? 0.1 * size : 1, axis.is_integer);
    low -= axis.is_grounded ? 0 : margin;
    high += margin;
    axis.extent = axis.is_log ? (Extent){pow(10, fmax(low, -307)), pow(10, fmin(high, 307))}
                              : (Extent){low, high};
    return axis;
}

double axis_fraction(const Axis *axis, double value) {
    const Extent ends = axis->extent;
    value = CLAMP(value, ends.low, ends.high);
    return axis->is_log ? (log(value) - log(ends.low)) / (log(ends.high) - log(ends.low))
                        : (value - ends.low) / (ends.high - ends.low);
}

GArray *ticks_new(Arena *arena) { return arena_array(arena, sizeof(Tick)); }

static void add_tick(GArray *ticks, const Axis *axis, double value, const char *label) {
    if (value >= axis->extent.low && value <= axis->extent.high)
        g_array_append_vals(ticks, &(Tick){value, label}, 1);
}

// 1, 2, 5, 10, 20 and so on, from index 0; and 0.5, 0.2 and so on below it.
static double round_number(int index) {
    const int decade = (int)floor(index / 3.0);
    return (double[]){1, 2, 5}[index - 3 * decade] * pow(10, decade);
}

static GArray *linear_ticks(Arena *arena, const Axis *axis, int coarseness) {
    const Extent ends = axis->extent;
    const int finest = 3 * ((int)floor(log10(ends.high - ends.low)) - 1);
    const int index = (axis->is_integer ? MAX(finest, 0) : finest) + coarseness;
    const double step = round_number(index), first = ceil(ends.low / step - 1e-9);
    GArray *ticks = ticks_new(arena);
    for (int i = 0; (first + i) * step <= ends.high + 1e-9 * step; i++) {
        const double value = (first + i) * step;
        const char *label =
            value == 0 ? "0" : format_rounded(arena, value, -(int)floor(index / 3.0));
        add_tick(ticks, axis, CLAMP(value, ends.low, ends.high),
                 *label == '-' ? arena_printf(arena, "−%s", label + 1) : label);
    }
    return ticks;
}

// At 1, 2 and 5; at 1 and 3; then at ever fewer powers of ten.
static GArray *log_ticks(Arena *arena, const Axis *axis, int coarseness) {
    static const double MULTIPLES[3][4] = {{1, 2, 5}, {1, 3}, {1}};
    const int stride = (int)round_number(MAX(coarseness - 2, 0));
    GArray *ticks = ticks_new(arena);
    for (int decade = (int)floor(log10(axis->extent.low)); decade <= log10(axis->extent.high);
         decade++)
        for (const double *by = MULTIPLES[MIN(coarseness, 2)]; *by && decade % stride == 0; by++) {
            const double value = *by * pow(10, decade);
            add_tick(ticks, axis, value, arena_printf(arena, "%g", value));
        }
    return ticks;
}

static GArray *given_ticks(Arena *arena, const Axis *axis, int coarseness) {
    GArray *ticks = ticks_new(arena);
    for (guint i = 0; i < axis->ticks->len; i += coarseness + 1) {
        const Tick *tick = &g_array_index(axis->ticks, Tick, i);
        add_tick(ticks, axis, tick->value, tick->label);
    }
    return ticks;
}

static bool have_room(const GArray *ticks, const Axis *axis, double pixels, bool is_horizontal) {
    for (guint i = 1; i < ticks->len; i++) {
        const Tick *a = &g_array_index(ticks, Tick, i - 1), *b = a + 1;
        const double labels = (text_width(a->label) + text_width(b->label)) / 2 + LEAST_GAP;
        const double apart = axis_fraction(axis, b->value) - axis_fraction(axis, a->value);
        if (pixels * apart < (is_horizontal ? fmax(LEAST_ACROSS, labels) : LEAST_UPRIGHT))
            return false;
    }
    return true;
}

GArray *axis_ticks(Arena *arena, const Axis *axis, double pixels, bool is_horizontal) {
    if (axis->is_bare)
        return ticks_new(arena);
    for (int coarseness = 0;; coarseness++) {
        GArray *ticks = axis->ticks    ? given_ticks(arena, axis, coarseness)
                        : axis->is_log ? log_ticks(arena, axis, coarseness)
                                       : linear_ticks(arena, axis, coarseness);
        if (have_room(ticks, axis, pixels, is_horizontal))
            return ticks;
    }
}
