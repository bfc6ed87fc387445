// The metric's correlations: the few directions, or all, whose stretching saves more leapfrog steps
// than it costs.
//
// One half of the pool proposes directions and the other measures the posterior along them, so a
// direction that is only noise shows no gain.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "host/nuts/metric.h"

enum { POWER_ITERATIONS = 2 };

static const double RIDGE = 1e-10;    // Relative to the mean variance.
static const double LEAST_GAIN = 1.3; // Below this, a predicted saving is mostly noise.

// The posterior along one direction. For a normal, gradient_square is 1 / variance.
typedef struct {
    const double *direction;
    double variance, gradient_square;
    double stretch;
} Axis;

static double mean_square(Matrix a) {
    return dot(a.values, a.values, a.rows * a.columns) / a.columns;
}

// Fills the basis with roughly the directions in which the rows vary most.
static void find_leading(Arena *arena, Matrix rows, Matrix basis) {
    Matrix found = matrix_rows(basis, 0, MIN(basis.rows, rows.rows));
    for (int k = 0; k < found.rows; k++)
        memcpy(matrix_row(found, k), matrix_row(rows, k * rows.rows / found.rows),
               rows.columns * sizeof(double));
    for (int i = 0; i < POWER_ITERATIONS; i++)
        found = matrix_product(arena, row_products(arena, orthonormalise(found), rows), rows);
    memset(basis.values, 0, sizeof(double) * basis.rows * basis.columns);
    memcpy(basis.values, found.values, sizeof(double) * found.rows * found.columns);
}

// The eigenvectors of the S that solves S G S = X, for the rows' covariances X = R R' and G = L L'.
// With L'R = U D V', it is R V D^-1 V' R'.
static Matrix fisher_axes(Arena *arena, Matrix positions, Matrix gradients) {
    const Matrix r = gram_factor(arena, positions, RIDGE * mean_square(positions));
    const Matrix l = gram_factor(arena, gradients, RIDGE * mean_square(gradients));
    const Matrix v = matrix_product(arena, matrix_transpose(arena, l), r);
    double *values = ARENA_NEW(arena, double, v.rows);
    singular_rows(v, values);
    const Matrix root = row_products(arena, v, r);
    for (int k = 0; k < root.rows; k++)
        for (int i = 0; i < root.columns; i++)
            matrix_row(root, k)[i] /= sqrt(values[k]);
    singular_rows(root, values);
    return root;
}

// Draws show the wide directions and gradients the narrow ones.
static Matrix propose_directions(Arena *arena, Matrix positions, Matrix gradients, int count) {
    if (count == positions.columns)
        return orthonormalise(fisher_axes(arena, positions, gradients));
    Matrix basis = matrix_new(arena, count, positions.columns);
    find_leading(arena, positions, matrix_rows(basis, 0, count / 2));
    find_leading(arena, gradients, matrix_rows(basis, count / 2, count - count / 2));
    basis = orthonormalise(basis);
    const Matrix axes = fisher_axes(arena, row_products(arena, positions, basis),
                                    row_products(arena, gradients, basis));
    return matrix_product(arena, orthonormalise(axes), basis);
}

static Axis make_axis(const double *direction, double variance, double gradient_square) {
    return (Axis){direction, variance, gradient_square, sqrt(sqrt(variance / gradient_square))};
}

static int by_stretch(const void *a, const void *b) {
    const double first = ((const Axis *)a)->stretch, second = ((const Axis *)b)->stretch;
    return (first > second) - (first < second);
}

typedef struct {
    Axis *axes; // From the narrowest to the widest.
    int count;
    Axis rest; // The mean over all other directions.
    int rest_count;
} Spectrum;

// False if the pool is degenerate, as when chains have not moved.
static bool measure(Arena *arena, Matrix directions, Matrix positions, Matrix gradients,
                    Spectrum *spectrum) {
    const Matrix x = row_products(arena, directions, positions);
    const Matrix g = row_products(arena, directions, gradients);
    *spectrum = (Spectrum){.axes = ARENA_NEW(arena, Axis, directions.rows),
                           .count = directions.rows,
                           .rest_count = directions.columns - directions.rows};
    double variance = mean_square(positions) * positions.columns;
    double gradient_square = mean_square(gradients) * gradients.columns;
    for (int k = 0; k < directions.rows; k++) {
        const Axis axis =
            make_axis(matrix_row(directions, k), dot(matrix_row(x, k), matrix_row(x, k), x.columns),
                      dot(matrix_row(g, k), matrix_row(g, k), g.columns));
        if (!isnormal(axis.stretch))
            return false;
        spectrum->axes[k] = axis;
        variance -= axis.variance;
        gradient_square -= axis.gradient_square;
    }
    qsort(spectrum->axes, spectrum->count, sizeof(Axis), by_stretch);
    const int rest = spectrum->rest_count;
    spectrum->rest =
        rest > 0 ? make_axis(NULL, variance / rest, gradient_square / rest) : (Axis){.stretch = 1};
    return isnormal(spectrum->rest.stretch);
}

// Leaves axes [first, end) as they are, and stretches the others to their level.
typedef struct {
    int first, end;
    double level;
    double steps; // In a trajectory, up to a constant factor.
} Choice;

// A trajectory must cross the widest direction in steps that the fourth powers of all frequencies
// limit (Langmore, Dikovsky, Geraedts, Norgaard and Von Behren, 2019).
static Choice choose(const Spectrum *spectrum, int first, int end) {
    const Axis *rest = &spectrum->rest;
    double variance = rest->variance * spectrum->rest_count;
    double gradient_square = rest->gradient_square * spectrum->rest_count;
    for (int k = first; k < end; k++) {
        variance += spectrum->axes[k].variance;
        gradient_square += spectrum->axes[k].gradient_square;
    }
    const double level_square = sqrt(variance / gradient_square);
    double widest = rest->variance;
    double stiffness = rest->gradient_square * rest->gradient_square * spectrum->rest_count;
    for (int k = 0; k < spectrum->count; k++) {
        const Axis *axis = &spectrum->axes[k];
        const double factor =
            k < first || k >= end ? axis->stretch * axis->stretch / level_square : 1;
        widest = fmax(widest, axis->variance / factor);
        stiffness += (axis->gradient_square * factor) * (axis->gradient_square * factor);
    }
    return (Choice){first, end, sqrt(level_square), sqrt(widest * sqrt(stiffness))};
}

static Choice choose_cheapest(const Spectrum *spectrum, double step_operations) {
    const int dimension = spectrum->count + spectrum->rest_count;
    Choice best = choose(spectrum, 0, spectrum->count);
    double least_cost = best.steps / LEAST_GAIN;
    // The extremes among the untried directions are unknown. Candidates from the middle, left as
    // they are, stand for them; and one must be left in any case, to set the level.
    const int most = spectrum->rest_count > 0 ? spectrum->count * 3 / 8 : spectrum->count - 1;
    for (int first = 0; first <= most; first++) {
        for (int end = MAX(first + 1, spectrum->count - most); end <= spectrum->count; end++) {
            const Choice choice = choose(spectrum, first, end);
            const double operations = metric_operations(spectrum->count - (end - first), dimension);
            const double cost = choice.steps * (1 + operations / step_operations);
            if (cost < least_cost) {
                best = choice;
                least_cost = cost;
            }
        }
    }
    return best;
}

void metric_fit_directions(Metric *metric, const Pool *whitened, int candidates,
                           double step_operations) {
    g_autoptr(Arena) arena = arena_new();
    const Matrix positions = whitened->positions, gradients = whitened->gradients;
    const int dimension = positions.columns, half = positions.rows / 2;
    const Matrix directions = propose_directions(arena, matrix_rows(positions, 0, half),
                                                 matrix_rows(gradients, 0, half), candidates);
    Spectrum spectrum;
    if (directions.rows == 0 || !measure(arena, directions, matrix_rows(positions, half, half),
                                         matrix_rows(gradients, half, half), &spectrum))
        return;
    const Choice choice = choose_cheapest(&spectrum, step_operations);
    for (int k = 0; k < spectrum.count; k++) {
        if (k >= choice.first && k < choice.end)
            continue;
        memcpy(metric->directions + (size_t)metric->rank * dimension, spectrum.axes[k].direction,
               dimension * sizeof(double));
        metric->stretches[metric->rank++] = spectrum.axes[k].stretch / choice.level;
    }
    for (int i = 0; i < dimension && metric->rank > 0; i++)
        metric->scale[i] *= choice.level;
}

double metric_fitting_operations(const Pool *pool, int candidates) {
    const double rows = pool->positions.rows, dimension = pool->positions.columns;
    const int passes = candidates == dimension ? 3 : 4 + 2 * POWER_ITERATIONS;
    return passes * (rows + candidates) * dimension * candidates + 80 * pow(candidates, 3);
}
