// An axis: the values that it spans, and its ticks.
#ifndef KILOCHAIN_REPORT_AXIS_H
#define KILOCHAIN_REPORT_AXIS_H

#include <math.h>
#include <stdbool.h>

#include "host/base/arena.h"

// The least and greatest of some finite values.
typedef struct {
    double low, high;
} Extent;

#define NO_EXTENT ((Extent){INFINITY, -INFINITY})

// Ignores what is not finite.
void extent_add(Extent *extent, double value);
void extent_add_all(Extent *extent, const double *values, int64_t count);

typedef struct {
    double value;
    const char *label;
} Tick;

typedef struct {
    Extent extent;
    const char *title; // Or NULL.
    bool is_log;
    bool is_integer;  // Ticks fall on whole numbers.
    bool is_bare;     // It has no ticks.
    bool is_tight;    // It has no margin beyond the extent.
    bool is_grounded; // It has none below it, where bars stand.
    GArray *ticks;    // Of Tick, evenly spaced, to choose from; or NULL for round numbers.
} Axis;

// Gives the extent its margin, and some width even if it is a point or empty.
Axis axis_settle(Axis axis);

// How far along a settled axis a value lies, from 0 to 1. What is beyond it lies on its end.
double axis_fraction(const Axis *axis, double value);

// Ticks for a settled axis of so many pixels, far enough apart for their labels.
GArray *axis_ticks(Arena *arena, const Axis *axis, double pixels, bool is_horizontal);

GArray *ticks_new(Arena *arena);

#endif
