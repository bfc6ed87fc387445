// The marks of plot.h. Many marks of a kind share one path, which keeps the page small.
#include "host/report/plot.h"

enum { MOST_VERTICES = 500, MOST_DOTS = 150, CLOUD_LAYERS = 12 };

static const double LONE_HALF_WIDTH = 3; // Pixels, of a band at a single x.

double *evenly_spaced(Arena *arena, double first, double step, int64_t count) {
    double *values = ARENA_NEW(arena, double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = first + (double)i * step;
    return values;
}

static void open_path(Plot *plot, const char *kind, const char *style) {
    g_string_append_printf(plot->svg, "<path class=\"%s%s\" d=\"", kind, style);
}

static void close_path(Plot *plot) { g_string_append(plot->svg, "\"/>"); }

static void add_vertex(Plot *plot, char command, double x, double y) {
    g_string_append_printf(plot->svg, "%c%.1f %.1f", command, plot_x(plot, x), plot_y(plot, y));
}

// What a curve, or the space between two, covers over a short stretch of x.
typedef struct {
    double x, low, high;
} Span;

static int envelope(Points low, const double *high, Span spans[MOST_VERTICES]) {
    const int count = (int)MIN(low.count, MOST_VERTICES);
    for (int s = 0; s < count; s++) {
        const int64_t first = s * low.count / count, end = (s + 1) * low.count / count;
        spans[s] = (Span){(low.x[first] + low.x[end - 1]) / 2, NAN, NAN};
        for (int64_t i = first; i < end; i++) {
            if (isunordered(low.y[i], high[i]))
                continue;
            spans[s].low = fmin(spans[s].low, low.y[i]);
            spans[s].high = fmax(spans[s].high, high[i]);
        }
    }
    return count;
}

void plot_line(Plot *plot, const char *style, Points points) {
    Span spans[MOST_VERTICES];
    const int count = envelope(points, points.y, spans);
    open_path(plot, "", style);
    for (int s = 0; s < count; s++) {
        if (isnan(spans[s].low))
            continue;
        const bool is_start = s == 0 || isnan(spans[s - 1].low);
        add_vertex(plot, is_start ? 'M' : 'L', spans[s].x, spans[s].low);
        if (is_start || spans[s].high > spans[s].low)
            add_vertex(plot, 'L', spans[s].x, spans[s].high);
    }
    close_path(plot);
}

static void add_box(Plot *plot, double left, double right, double y1, double y2) {
    g_string_append_printf(plot->svg, "M%.1f %.1fH%.1fV%.1fH%.1fz", left, plot_y(plot, y1), right,
                           plot_y(plot, y2), left);
}

static void add_outline(Plot *plot, const Span *spans, int count) {
    if (count == 1) {
        const double x = plot_x(plot, spans->x);
        add_box(plot, x - LONE_HALF_WIDTH, x + LONE_HALF_WIDTH, spans->low, spans->high);
        return;
    }
    for (int s = 0; s < count; s++)
        add_vertex(plot, s == 0 ? 'M' : 'L', spans[s].x, spans[s].low);
    for (int s = count - 1; s >= 0; s--)
        add_vertex(plot, 'L', spans[s].x, spans[s].high);
}

void plot_band(Plot *plot, const char *style, Points low, const double *high) {
    Span spans[MOST_VERTICES];
    const int count = envelope(low, high, spans);
    open_path(plot, "", style);
    for (int first = 0, end = 0; first < count; first = ++end) {
        while (end < count && !isnan(spans[end].low))
            end++;
        add_outline(plot, spans + first, end - first);
    }
    close_path(plot);
}

void plot_segment(Plot *plot, const char *style, double x1, double y1, double x2, double y2) {
    if (isunordered(x1, y1) || isunordered(x2, y2))
        return;
    open_path(plot, "", style);
    add_vertex(plot, 'M', x1, y1);
    add_vertex(plot, 'L', x2, y2);
    close_path(plot);
}

// Draws the shape, given relative to its centre, at each point.
static void stamp(Plot *plot, const char *kind, const char *style, Points points,
                  const char *shape) {
    open_path(plot, kind, style);
    for (int64_t i = 0; i < points.count; i++) {
        if (isunordered(points.x[i], points.y[i]))
            continue;
        add_vertex(plot, 'M', points.x[i], points.y[i]);
        g_string_append(plot->svg, shape);
    }
    close_path(plot);
}

void plot_dots(Plot *plot, const char *style, Points points) {
    stamp(plot, "dots ", style, points, "h0");
}

void plot_crosses(Plot *plot, const char *style, Points points) {
    stamp(plot, "marks ", style, points, "m-3-3l6 6m0-6l-6 6");
}

// A path does not darken where it overlaps itself.
void plot_cloud(Plot *plot, const char *colour, Points points) {
    for (int layer = 0; layer < CLOUD_LAYERS; layer++) {
        const int64_t first = layer * points.count / CLOUD_LAYERS;
        const int64_t end = (layer + 1) * points.count / CLOUD_LAYERS;
        stamp(plot, "cloud ", colour, (Points){end - first, points.x + first, points.y + first},
              "h0");
    }
}

void plot_bars(Plot *plot, const char *style, Points tops, double width, double base) {
    open_path(plot, "bars ", style);
    for (int64_t i = 0; i < tops.count; i++)
        if (tops.y[i] != base && !isnan(tops.y[i]))
            add_box(plot, plot_x(plot, tops.x[i] - width / 2), plot_x(plot, tops.x[i] + width / 2),
                    base, tops.y[i]);
    close_path(plot);
}

void plot_series(Figure *figure, Plot *plot, const char *name, Points points) {
    const bool has_room = points.count <= MOST_DOTS;
    if (has_room)
        plot_dots(plot, "ink", points);
    else
        plot_line(plot, "thread faint", points);
    figure_add_key(figure, has_room ? KEY_DOT : KEY_THREAD, has_room ? "ink" : "faint", name);
}

void extent_add_intervals(Extent *extent, const Interval *intervals, int64_t count) {
    for (const Interval *at = intervals; at < intervals + count; at++)
        extent_add_all(
            extent,
            (double[]){at->outer_low, at->inner_low, at->median, at->inner_high, at->outer_high},
            5);
}

static void add_interval(Plot *plot, const char *colour, const char *name, Interval x, Interval y) {
    if (isunordered(x.median, y.median))
        return;
    g_string_append_printf(plot->svg, "<g class=\"interval %s\"><title>%s</title>", colour,
                           markup_escape(plot->arena, name));
    plot_segment(plot, "outer", x.outer_low, y.outer_low, x.outer_high, y.outer_high);
    plot_segment(plot, "inner", x.inner_low, y.inner_low, x.inner_high, y.inner_high);
    g_string_append_printf(plot->svg,
                           "<circle class=\"median\" cx=\"%.1f\" cy=\"%.1f\" r=\"3\"/></g>\n",
                           plot_x(plot, x.median), plot_y(plot, y.median));
}

void plot_interval_across(Plot *plot, const char *colour, const char *name, Interval x, double y) {
    add_interval(plot, colour, name, x, (Interval){y, y, y, y, y});
}

void plot_interval_upright(Plot *plot, const char *colour, const char *name, double x, Interval y) {
    add_interval(plot, colour, name, (Interval){x, x, x, x, x}, y);
}

// One member of each interval.
static double *gather(Arena *arena, const Interval *intervals, int64_t count, size_t member) {
    double *values = ARENA_NEW(arena, double, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = G_STRUCT_MEMBER(double, &intervals[i], member);
    return values;
}

void plot_fan(Plot *plot, const char *colour, const double *x, const Interval *y, int64_t count) {
    g_autoptr(Arena) arena = arena_new();
#define GATHER(member) gather(arena, y, count, offsetof(Interval, member))
    g_string_append_printf(plot->svg, "<g class=\"fan %s\">", colour);
    plot_band(plot, "band", (Points){count, x, GATHER(outer_low)}, GATHER(outer_high));
    plot_band(plot, "band", (Points){count, x, GATHER(inner_low)}, GATHER(inner_high));
    plot_line(plot, count > MOST_VERTICES ? "thread" : "line", (Points){count, x, GATHER(median)});
    g_string_append(plot->svg, "</g>\n");
#undef GATHER
}
