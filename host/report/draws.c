#include "host/report/draws.h"

#include <stdlib.h>

#include "host/base/order.h"

static const double GOLDEN = 0.6180339887498949;
static const double LOG_RATIO = 8;   // Of the 99th percentile to the first, for a log axis.
static const double UNSEEN = 0.0003; // The share of each tail that no axis needs to reach.
static const double FENCE = 2;       // How far an axis may reach, in widths of the central 90%.

kc_status draws_read(const kc_fit *fit, const Variable *variable, int64_t element, Arena *arena,
                     Draws *draws, kc_error *error) {
    const int64_t length = fit_length(fit);
    double *values = arena_try_allocate(arena, length, sizeof *values);
    if (!values)
        return FAIL(error, KC_FAILED, "there is not enough memory for the draws of %s",
                    variable->info.name);
    g_autoptr(Arena) scratch = arena_new();
    const double *window = NULL;
    TRY(fit_window(fit, variable->first_column + element, 1, scratch, &window, error));
    *draws = (Draws){fit->run.chains, fit->run.draws, length, values};
    return device_download(fit->device, values, window, length * sizeof *values, error);
}

int64_t spread_place(int64_t i, int64_t count, int64_t length) {
    if (count >= length)
        return i;
    const int64_t first = i * length / count, end = (i + 1) * length / count;
    return first + (int64_t)(fmod((double)i * GOLDEN, 1) * (double)(end - first));
}

Sorted sorted_sample(Arena *arena, const double *values, int64_t length, int64_t most) {
    const int64_t taken = MIN(length, most);
    Sorted sorted = {0, ARENA_NEW(arena, double, taken)};
    for (int64_t i = 0; i < taken; i++) {
        const double value = values[spread_place(i, taken, length)];
        if (!isnan(value))
            sorted.values[sorted.count++] = value;
    }
    qsort(sorted.values, sorted.count, sizeof(double), compare_doubles);
    return sorted;
}

// An order statistic, which needs no arithmetic on values that may be infinite.
double sorted_quantile(Sorted sorted, double level) {
    return sorted.count > 0 ? sorted.values[llround(level * (double)(sorted.count - 1))] : NAN;
}

Interval sorted_interval(Sorted sorted) {
    return (Interval){sorted_quantile(sorted, 0.05), sorted_quantile(sorted, 0.25),
                      sorted_quantile(sorted, 0.5), sorted_quantile(sorted, 0.75),
                      sorted_quantile(sorted, 0.95)};
}

static int64_t count_below(Sorted sorted, double value, bool counts_ties) {
    int64_t low = 0, high = sorted.count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (sorted.values[middle] < value || (counts_ties && sorted.values[middle] == value))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Extent sorted_rank(Sorted sorted, double value) {
    const double count = (double)MAX(sorted.count, 1);
    return (Extent){(double)count_below(sorted, value, false) / count,
                    (double)count_below(sorted, value, true) / count};
}

Axis sorted_axis(Sorted sorted, bool may_be_log) {
    const int64_t first = count_below(sorted, -INFINITY, true);
    const Sorted finite = {count_below(sorted, INFINITY, false) - first, sorted.values + first};
    if (finite.count == 0)
        return (Axis){.extent = NO_EXTENT};
    Axis axis = {.extent = {sorted_quantile(finite, UNSEEN), sorted_quantile(finite, 1 - UNSEEN)}};
    axis.is_log = may_be_log && axis.extent.low > 0 &&
                  sorted_quantile(finite, 0.99) > LOG_RATIO * sorted_quantile(finite, 0.01);
    const double low = sorted_quantile(finite, 0.05), high = sorted_quantile(finite, 0.95);
    if (low == high)
        return axis;
    const double width = FENCE * (high - low), ratio = axis.is_log ? high / low : 0;
    axis.extent.low = fmax(axis.extent.low, axis.is_log ? low / ratio : low - width);
    axis.extent.high = fmin(axis.extent.high, axis.is_log ? high * ratio : high + width);
    // A small mode may lie beyond the fences.
    extent_add(&axis.extent, sorted_quantile(finite, 0.01));
    extent_add(&axis.extent, sorted_quantile(finite, 0.99));
    return axis;
}

Axis axis_join(Axis a, Axis b) {
    extent_add(&a.extent, b.extent.low);
    extent_add(&a.extent, b.extent.high);
    a.is_log = (a.is_log || b.is_log) && a.extent.low > 0;
    return a;
}
