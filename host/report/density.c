// A marginal density: a binned Gaussian kernel estimate with Scott's bandwidth, reflected at
// the ends of the draws so that mass against a bound shows. A few whole numbers get bars instead.
#include "host/report/close_ups.h"

enum { BINS = 200, MOST_BARS = 60, HEIGHT = 130 };

static const double HEAVY_TAIL = 10; // The ratio of the 99th percentile to the median.

static Axis density_axis(Sorted sorted) {
    return sorted_axis(sorted,
                       sorted_quantile(sorted, 0.99) > HEAVY_TAIL * sorted_quantile(sorted, 0.5));
}

// In bins. Draws that are very correlated count for fewer.
static double bandwidth(const CloseUp *close_up, const Axis *own, const double *counts) {
    double total = 0, sum = 0, squares = 0;
    for (int b = 0; b < BINS; b++) {
        total += counts[b];
        sum += counts[b] * b;
        squares += counts[b] * b * b;
    }
    const double sd = sqrt(fmax(squares / total - (sum / total) * (sum / total), 0));
    const double quartiles = BINS * (axis_fraction(own, sorted_quantile(close_up->sorted, 0.75)) -
                                     axis_fraction(own, sorted_quantile(close_up->sorted, 0.25)));
    const double count =
        fmin((double)close_up->sorted.count, 10 * close_up->element->row->ess_bulk);
    return fmax(1.06 * fmin(sd, quartiles / 1.34) * pow(count, -0.2), 0.5);
}

static double smooth_at(const double *counts, int bin, double width) {
    const int reach = (int)fmin(4 * width + 1, BINS - 1);
    double sum = 0, weights = 0;
    for (int offset = -reach; offset <= reach; offset++) {
        const int at = bin + offset, mirrored = at < 0 ? -1 - at : MIN(at, 2 * BINS - 1 - at);
        const double weight = exp(-0.5 * (offset / width) * (offset / width));
        sum += weight * counts[mirrored];
        weights += weight;
    }
    return sum / weights;
}

// The density of the position along the panel's axis, so that all the panel's curves have one area.
static Points estimate(Arena *arena, const CloseUp *close_up, const Axis *panel) {
    const Sorted sorted = close_up->sorted;
    Axis own = density_axis(sorted);
    own.is_log = panel->is_log;
    const double low = own.extent.low, high = own.extent.high;
    const double share = axis_fraction(panel, high) - axis_fraction(panel, low);
    double counts[BINS] = {0};
    if (!(share > 0 && isfinite(high - low)))
        return (Points){0};
    for (int64_t i = 0; i < sorted.count; i++)
        if (sorted.values[i] >= low && sorted.values[i] <= high)
            counts[MIN((int)(BINS * axis_fraction(&own, sorted.values[i])), BINS - 1)]++;
    const double width = bandwidth(close_up, &own, counts);
    double *x = ARENA_NEW(arena, double, BINS), *y = ARENA_NEW(arena, double, BINS);
    for (int b = 0; b < BINS; b++) {
        const double along = (b + 0.5) / BINS;
        x[b] = own.is_log ? pow(low, 1 - along) * pow(high, along) : low + along * (high - low);
        y[b] = smooth_at(counts, b, width) * BINS / share / (double)sorted.count;
    }
    return (Points){BINS, x, y};
}

static Points tabulate(Arena *arena, Sorted sorted, Extent extent, double shift) {
    const int count = (int)(extent.high - extent.low) + 1;
    double *chances = ARENA_NEW(arena, double, count);
    for (int i = 0; i < count; i++) {
        const Extent rank = sorted_rank(sorted, extent.low + i);
        chances[i] = rank.high - rank.low;
    }
    return (Points){count, evenly_spaced(arena, extent.low + shift, 1, count), chances};
}

static void draw_curve(Plot *plot, const CloseUp *close_up, Points curve) {
    Arena *arena = plot->arena;
    const Extent own = density_axis(close_up->sorted).extent;
    const char *line = arena_printf(arena, "line %s", close_up->colour);
    if (curve.count == 0 && isfinite(own.high - own.low)) // All its mass is at one point.
        plot_segment(plot, line, own.low, 0, own.low, INFINITY);
    plot_band(plot, arena_printf(arena, "area %s", close_up->colour),
              (Points){curve.count, curve.x, ARENA_NEW(arena, double, curve.count)}, curve.y);
    plot_line(plot, line, curve);
}

void draw_density(Figure *figure, const CloseUp *close_ups, int count) {
    Arena *arena = figure->arena;
    Frame frame = {element_title(arena, close_ups->element), .height = HEIGHT,
                   .x = {NO_EXTENT, .is_integer = true},
                   .y = {{0, 0}, .is_bare = true, .is_grounded = true}};
    for (int i = 0; i < count; i++) {
        frame.x = axis_join(frame.x, density_axis(close_ups[i].sorted));
        frame.x.is_integer &= close_ups[i].element->group->variable->info.is_integer;
        frame.note = frame.note ? frame.note : close_ups[i].oddity;
    }
    const Extent extent = frame.x.extent;
    const bool has_bars =
        frame.x.is_integer && extent.low <= extent.high && extent.high - extent.low < MOST_BARS;
    if (has_bars)
        frame.x = (Axis){{extent.low - 0.5, extent.high + 0.5}, .is_integer = true};
    const Axis settled = axis_settle(frame.x);
    const double bar = 0.8 / count;
    Points curves[KC_REPORT_MAX_FITS];
    for (int i = 0; i < count; i++) {
        curves[i] =
            has_bars ? tabulate(arena, close_ups[i].sorted, extent, (i - (count - 1) / 2.0) * bar)
                     : estimate(arena, &close_ups[i], &settled);
        extent_add_all(&frame.y.extent, curves[i].y, curves[i].count);
    }
    frame.y.extent.high = frame.y.extent.high > 0 ? frame.y.extent.high : 1;
    Plot *plot = plot_new(figure, frame);
    for (int i = 0; i < count; i++)
        if (has_bars)
            plot_bars(plot, close_ups[i].colour, curves[i], bar, 0);
        else
            draw_curve(plot, &close_ups[i], curves[i]);
}
