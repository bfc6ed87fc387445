#include "host/mixture/sketch.h"

#include <math.h>

typedef struct {
    const double *points;
    int count;
} Bin;

static double width_of(Bin bin) { return bin.points[bin.count - 1] - bin.points[0]; }

// Two nodes hold two points exactly.
static double coarseness(Bin bin) {
    return bin.count <= 2 ? 0 : bin.count * width_of(bin) * width_of(bin);
}

// Leaves the lower half of the bin's range in it, and returns the upper.
static Bin halve(Bin *bin) {
    const double middle = bin->points[0] + width_of(*bin) / 2;
    int lower = 1;
    while (lower < bin->count - 1 && bin->points[lower] <= middle)
        lower++;
    const Bin upper = {bin->points + lower, bin->count - lower};
    bin->count = lower;
    return upper;
}

// A third of the bins hold equal counts, which resolves narrow clusters. The rest come from halving
// the coarsest, which resolves tails and gaps. Returns how many there are.
static int cut_bins(const double *points, int count, int most, Bin *bins) {
    int made = CLAMP(most / 3, 1, count);
    for (int64_t i = 0; i < made; i++) {
        const int first = (int)(i * count / made), end = (int)((i + 1) * count / made);
        bins[i] = (Bin){points + first, end - first};
    }
    for (; made < most; made++) {
        int worst = 0;
        for (int i = 1; i < made; i++)
            if (coarseness(bins[i]) > coarseness(bins[worst]))
                worst = i;
        if (coarseness(bins[worst]) == 0)
            break;
        bins[made] = halve(&bins[worst]);
    }
    return made;
}

// Gauss's two-point rule, which matches the bin's first three moments.
static void add_nodes(Sketch *sketch, Bin bin) {
    double mean = 0, variance = 0, third = 0;
    for (int i = 0; i < bin.count; i++)
        mean += (bin.points[i] - bin.points[0]) / bin.count;
    for (int i = 0; i < bin.count; i++) {
        const double residual = bin.points[i] - bin.points[0] - mean;
        variance += residual * residual / bin.count;
        third += residual * residual * residual / bin.count;
    }
    mean += bin.points[0];
    if (variance == 0) {
        sketch->nodes[sketch->count++] = (SketchNode){mean, bin.count};
        return;
    }
    const double lean = third / (2 * variance), reach = sqrt(variance + lean * lean);
    for (int side = -1; side <= 1; side += 2)
        sketch->nodes[sketch->count++] =
            (SketchNode){mean + lean + side * reach, bin.count * (1 - side * lean / reach) / 2};
}

Sketch sketch_points(const double *points, int count, int bins, Arena *arena) {
    Bin *cut = ARENA_NEW(arena, Bin, bins);
    const int made = cut_bins(points, count, bins, cut);
    Sketch sketch = {ARENA_NEW(arena, SketchNode, 2 * made), 0};
    for (int i = 0; i < made; i++)
        add_nodes(&sketch, cut[i]);
    return sketch;
}

// A node's weight is the sum over the run of its Lagrange polynomial, which is a short series in
// the Chebyshev polynomials T.
static void add_chebyshev_nodes(Sketch *sketch, Bin run) {
    const double half_width = width_of(run) / 2, centre = run.points[0] + half_width;
    double sums[CHEBYSHEV_NODES] = {0}; // Of each T over the run.
    for (int i = 0; i < run.count; i++) {
        const double x = half_width > 0 ? (run.points[i] - centre) / half_width : 0;
        double before = x, t = 1;
        for (int degree = 0; degree < CHEBYSHEV_NODES; degree++) {
            sums[degree] += t;
            const double next = 2 * x * t - before;
            before = t;
            t = next;
        }
    }
    for (int k = 0; k < CHEBYSHEV_NODES; k++) {
        const double angle = G_PI * (k + 0.5) / CHEBYSHEV_NODES;
        double weight = sums[0];
        for (int degree = 1; degree < CHEBYSHEV_NODES; degree++)
            weight += 2 * sums[degree] * cos(degree * angle);
        sketch->nodes[sketch->count++] =
            (SketchNode){centre + half_width * cos(angle), weight / CHEBYSHEV_NODES};
    }
}

Sketch sketch_runs(const double *points, int count, int run_points, Arena *arena) {
    const size_t runs = (count - 1) / run_points + 1;
    Sketch sketch = {arena_allocate(arena, runs * CHEBYSHEV_NODES, sizeof(SketchNode)), 0};
    for (int first = 0; first < count; first += run_points)
        add_chebyshev_nodes(&sketch, (Bin){points + first, MIN(run_points, count - first)});
    return sketch;
}
