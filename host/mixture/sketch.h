// Sketches of sorted data: a few weighted points on which the sum of any smooth function is nearly
// its sum on the data.
#ifndef KILOCHAIN_MIXTURE_SKETCH_H
#define KILOCHAIN_MIXTURE_SKETCH_H

#include "host/base/arena.h"
#include "kernels/mixture/args.h"

typedef struct {
    SketchNode *nodes;
    int count;
} Sketch;

// Cuts the points into at most this many bins, and gives each bin one or two nodes. It
// steers proposals only, so a poor sketch is slow, never wrong.
Sketch sketch_points(const double *points, int count, int bins, Arena *arena);

// Gives each run of points Chebyshev nodes, on which a polynomial of lower degree than their number
// has exactly the sum that it has on the run.
Sketch sketch_runs(const double *points, int count, int run_points, Arena *arena);

#endif
