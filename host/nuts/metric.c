// The diagonal part of the metric.
#include "host/nuts/metric.h"

#include <math.h>
#include <string.h>

#include "host/base/rounding.h"

enum { MAX_RANK = 256, MAX_DIRECTION_VALUES = 1 << 22, PILOT_ROWS = 15, LEAST_PIECES = 16 };

// A row counts for no more than one whose squared length is this many times the median.
static const double OUTLIER_RATIO = 10;
static const double SCALE_LIMIT = 1e50;

int metric_max_rank(int dimension) {
    return MIN(MIN(dimension, MAX_RANK), MAX_DIRECTION_VALUES / MAX(dimension, 1));
}

Metric metric_new(Arena *arena, int dimension) {
    const int rank = metric_max_rank(dimension);
    Metric metric = {.center = ARENA_NEW(arena, double, dimension),
                     .scale = ARENA_NEW(arena, double, dimension),
                     .directions = matrix_new(arena, rank, dimension).values,
                     .stretches = ARENA_NEW(arena, double, rank)};
    metric_reset(&metric, dimension);
    return metric;
}

void metric_reset(Metric *metric, int dimension) {
    metric->rank = 0;
    for (int i = 0; i < dimension; i++) {
        metric->center[i] = 0;
        metric->scale[i] = 1;
    }
}

void metric_copy(Metric *to, const Metric *from, int dimension) {
    const size_t bytes = dimension * sizeof(double);
    to->rank = from->rank;
    memcpy(to->center, from->center, bytes);
    memcpy(to->scale, from->scale, bytes);
    memcpy(to->directions, from->directions, from->rank * bytes);
    memcpy(to->stretches, from->stretches, from->rank * sizeof(double));
}

// The factors are measured times, in the unit of a model's operations.
static double direction_operations(int rank, int dimension) {
    const int padded = (int)round_up(rank, DIRECTIONS_AT_ONCE);
    return 3.2 * padded * dimension;
}

double metric_operations(int rank, int dimension) {
    return fmin(direction_operations(rank, dimension), 1.3 * dimension * dimension);
}

bool metric_is_dense(int rank, int dimension) {
    return metric_operations(rank, dimension) < direction_operations(rank, dimension);
}

Matrix metric_matrix(Arena *arena, const Metric *metric, int dimension) {
    const Matrix directions = {metric->directions, metric->rank, dimension};
    const Matrix columns = matrix_transpose(arena, directions);
    for (int i = 0; i < dimension; i++)
        for (int k = 0; k < metric->rank; k++)
            matrix_row(columns, i)[k] *= metric->stretches[k] - 1;
    const Matrix matrix = matrix_product(arena, columns, directions);
    for (int i = 0; i < dimension; i++) {
        matrix_row(matrix, i)[i] += 1;
        for (int j = 0; j < i; j++) // Symmetric to the last bit, since it is its own transpose.
            matrix_row(matrix, i)[j] = matrix_row(matrix, j)[i];
    }
    return matrix;
}

double metric_log_determinant(const Metric *metric, int dimension) {
    double sum = 0;
    for (int i = 0; i < dimension; i++)
        sum += log(metric->scale[i]);
    for (int k = 0; k < metric->rank; k++)
        sum += log(metric->stretches[k]);
    return sum;
}

// Centres the positions on the median of a few, which no outlier can drag away.
static void subtract_pilot_center(Matrix positions, double *center) {
    const int count = MIN(positions.rows, PILOT_ROWS);
    for (int i = 0; i < positions.columns; i++) {
        double few[PILOT_ROWS];
        for (int k = 0; k < count; k++)
            few[k] = matrix_row(positions, (k + 1) * positions.rows / count - 1)[i];
        center[i] = median(few, count);
    }
    for (int n = 0; n < positions.rows; n++)
        for (int i = 0; i < positions.columns; i++)
            matrix_row(positions, n)[i] -= center[i];
}

// Lowers the weight of each row that is too long, once multiplied by the factors.
static void discount_outliers(Arena *arena, Matrix rows, const double *factors, double *weights) {
    double *squares = ARENA_NEW(arena, double, rows.rows);
    for (int n = 0; n < rows.rows; n++) {
        const double *row = matrix_row(rows, n);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < rows.columns; i++)
            sum += (row[i] * factors[i]) * (row[i] * factors[i]);
        squares[n] = sum;
    }
    const double limit =
        OUTLIER_RATIO * median(arena_copy(arena, squares, rows.rows, sizeof(double)), rows.rows);
    for (int n = 0; n < rows.rows; n++)
        if (squares[n] > limit && limit > 0)
            weights[n] = fmin(weights[n], limit / squares[n]);
}

// They sum to 1. A draw and its gradient share one, which keeps the estimate exact for a normal.
static Matrix row_weights(Arena *arena, const Pool *pool, const double *scale) {
    const Matrix weights = matrix_new(arena, 1, pool->positions.rows);
    double *inverse_scale = ARENA_NEW(arena, double, pool->positions.columns), total = 0;
    for (int i = 0; i < pool->positions.columns; i++)
        inverse_scale[i] = 1 / scale[i];
    for (int n = 0; n < weights.columns; n++)
        weights.values[n] = 1;
    discount_outliers(arena, pool->positions, inverse_scale, weights.values);
    discount_outliers(arena, pool->gradients, scale, weights.values);
    for (int n = 0; n < weights.columns; n++)
        total += weights.values[n];
    for (int n = 0; n < weights.columns; n++)
        weights.values[n] /= total;
    return weights;
}

// Subtracts the mean and weights each row. Returns each column's sum of squares.
static double *weigh_rows(Arena *arena, Matrix rows, const double *mean, const double *weights) {
    double *squares = ARENA_NEW(arena, double, rows.columns);
    for (int n = 0; n < rows.rows; n++) {
        double *row = matrix_row(rows, n);
        const double root = sqrt(weights[n]);
#pragma omp simd
        for (int i = 0; i < rows.columns; i++) {
            row[i] = root * (row[i] - mean[i]);
            squares[i] += row[i] * row[i];
        }
    }
    return squares;
}

static double fisher_scale(double variance, double gradient_square, double old_scale) {
    const double spread = variance > 0 ? sqrt(variance) : old_scale; // One point has none.
    const double scale = gradient_square > 0 ? sqrt(spread / sqrt(gradient_square)) : spread;
    return isnan(scale) ? old_scale : CLAMP(scale, 1 / SCALE_LIMIT, SCALE_LIMIT);
}

// Gradients are not centred. Their mean is zero in the typical set; on the way there, it keeps the
// scale finite where the log density is a straight slope.
void metric_fit_scales(Metric *metric, Pool *pool) {
    g_autoptr(Arena) arena = arena_new();
    const int dimension = pool->positions.columns;
    subtract_pilot_center(pool->positions, metric->center);
    const Matrix weights = row_weights(arena, pool, metric->scale);
    const double *mean = matrix_product(arena, weights, pool->positions).values;
    const double *zero = ARENA_NEW(arena, double, dimension);
    const double *variances = weigh_rows(arena, pool->positions, mean, weights.values);
    const double *squares = weigh_rows(arena, pool->gradients, zero, weights.values);
    metric->rank = 0;
    for (int i = 0; i < dimension; i++) {
        metric->center[i] += mean[i];
        metric->scale[i] = fisher_scale(variances[i], squares[i], metric->scale[i]);
    }
    for (int n = 0; n < pool->positions.rows; n++) {
        double *position = matrix_row(pool->positions, n);
        double *gradient = matrix_row(pool->gradients, n);
#pragma omp simd
        for (int i = 0; i < dimension; i++) {
            position[i] /= metric->scale[i];
            gradient[i] *= metric->scale[i];
        }
    }
}

PoolMixing pool_mixing(const Pool *pool) {
    g_autoptr(Arena) arena = arena_new();
    const Matrix positions = pool->positions;
    const int chains = positions.rows / pool->draws;
    const int cuts = MIN((int)divide_up(LEAST_PIECES, chains), pool->draws), pieces = chains * cuts;
    const int length = pool->draws / cuts;
    double *between = ARENA_NEW(arena, double, positions.columns);
    double *total = ARENA_NEW(arena, double, positions.columns);
    double *sums = ARENA_NEW(arena, double, positions.columns);
    for (int piece = 0; piece < pieces; piece++) {
        const int first = piece / cuts * pool->draws + piece % cuts * length;
        for (int n = first; n < first + length; n++) {
            const double *row = matrix_row(positions, n);
#pragma omp simd
            for (int i = 0; i < positions.columns; i++) {
                sums[i] += row[i];
                total[i] += row[i] * row[i];
            }
        }
        for (int i = 0; i < positions.columns; i++) {
            between[i] += sums[i] * sums[i] / length;
            sums[i] = 0;
        }
    }
    double largest = 0;
    for (int i = 0; i < positions.columns; i++)
        largest = fmax(largest, total[i] > 0 ? between[i] / total[i] : 1);
    return (PoolMixing){largest, largest / fmax(1 - largest, 0.5) * length * pool->thin};
}
