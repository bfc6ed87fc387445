// A panel with two axes, and the marks that go on it. Positions are in the axes' units: what lies
// beyond an axis is drawn at its end, and NaN is not drawn. A style is classes of PICTURE_STYLE.
#ifndef KILOCHAIN_REPORT_PLOT_H
#define KILOCHAIN_REPORT_PLOT_H

#include "host/report/axis.h"
#include "host/report/figure.h"

typedef struct {
    const char *heading, *note; // Above it, to the left and to the right. Either may be NULL.
    double height;              // Of the area between the axes, in pixels.
    Axis x, y;
    // Instead of ticks on y, these may name rows from the top down. Row i is then at y = i.
    const GPtrArray *rows;
} Frame;

typedef struct {
    Arena *arena;
    GString *svg;
    Axis x, y;
    double left, right, top, bottom; // The area between the axes.
    bool is_downward;                // y grows down the page, as rows do.
} Plot;

// Adds a panel to the figure, and draws its axes.
Plot *plot_new(Figure *figure, Frame frame);

// From data to pixels.
double plot_x(const Plot *plot, double x);
double plot_y(const Plot *plot, double y);

typedef struct {
    int64_t count;
    const double *x, *y; // [count]
} Points;

// `count` values from `first` on.
double *evenly_spaced(Arena *arena, double first, double step, int64_t count);

// Of points in order of x. Where there are more than pixels, their envelope is drawn.
void plot_line(Plot *plot, const char *style, Points points);
void plot_band(Plot *plot, const char *style, Points low, const double *high);

void plot_segment(Plot *plot, const char *style, double x1, double y1, double x2, double y2);
void plot_dots(Plot *plot, const char *style, Points points);
void plot_crosses(Plot *plot, const char *style, Points points);

// Faint dots that darken where they overlap.
void plot_cloud(Plot *plot, const char *colour, Points points);

// From y = base to each point, centred on its x.
void plot_bars(Plot *plot, const char *style, Points tops, double width, double base);

// Dots if they have room, or else a line.
void plot_series(Figure *figure, Plot *plot, const char *name, Points points);

// Nested intervals about a median, usually of 90% and 50%.
typedef struct {
    double outer_low, inner_low, median, inner_high, outer_high;
} Interval;

void extent_add_intervals(Extent *extent, const Interval *intervals, int64_t count);

// Along x at the height y, or along y at x. The name shows under the pointer.
void plot_interval_across(Plot *plot, const char *colour, const char *name, Interval x, double y);
void plot_interval_upright(Plot *plot, const char *colour, const char *name, double x, Interval y);

// Intervals in order of x, as two bands and a line.
void plot_fan(Plot *plot, const char *colour, const double *x, const Interval *y, int64_t count);

#endif
