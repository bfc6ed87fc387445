#include "host/nuts/matrix.h"

#include <math.h>
#include <string.h>

enum { MAX_SWEEPS = 30 };

Matrix matrix_new(Arena *arena, int rows, int columns) {
    return (Matrix){ARENA_NEW(arena, double, (size_t)rows *columns), rows, columns};
}

double dot(const double *a, const double *b, int count) {
    double low = 0, high = 0; // Two sums hide half of an addition's latency.
    const int half = count / 2;
#pragma omp simd reduction(+ : low, high)
    for (int i = 0; i < half; i++) {
        low += a[i] * b[i];
        high += a[half + i] * b[half + i];
    }
    return low + high + (count % 2 ? a[count - 1] * b[count - 1] : 0);
}

static void add_multiple(double *to, double factor, const double *from, int count) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        to[i] += factor * from[i];
}

static double normalise(double *row, int count) {
    const double length = sqrt(dot(row, row, count));
    for (int i = 0; i < count && length > 0; i++)
        row[i] /= length;
    return length;
}

Matrix matrix_transpose(Arena *arena, Matrix a) {
    const Matrix result = matrix_new(arena, a.columns, a.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.columns; j++)
            matrix_row(result, j)[i] = matrix_row(a, i)[j];
    return result;
}

Matrix row_products(Arena *arena, Matrix a, Matrix b) {
    const Matrix result = matrix_new(arena, a.rows, b.rows);
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < b.rows; j++)
            matrix_row(result, i)[j] = dot(matrix_row(a, i), matrix_row(b, j), a.columns);
    return result;
}

Matrix matrix_product(Arena *arena, Matrix a, Matrix b) {
    const Matrix result = matrix_new(arena, a.rows, b.columns);
    for (int i = 0; i < a.rows; i++)
        for (int k = 0; k < a.columns; k++)
            add_multiple(matrix_row(result, i), matrix_row(a, i)[k], matrix_row(b, k), b.columns);
    return result;
}

Matrix gram_factor(Arena *arena, Matrix a, double ridge) {
    const Matrix columns = matrix_transpose(arena, a);
    const Matrix factor = matrix_new(arena, a.columns, a.columns);
    for (int i = 0; i < factor.rows; i++) {
        double *row = matrix_row(factor, i);
        for (int j = 0; j <= i; j++) {
            const double rest = dot(matrix_row(columns, i), matrix_row(columns, j), a.rows) -
                                dot(row, matrix_row(factor, j), j);
            row[j] = j < i ? rest / matrix_row(factor, j)[j] : sqrt(fmax(rest, 0) + ridge);
        }
    }
    return factor;
}

// Modified Gram-Schmidt. Dropping what nearly cancels keeps the rest orthogonal to 1e-10.
Matrix orthonormalise(Matrix a) {
    int kept = 0;
    for (int i = 0; i < a.rows; i++) {
        double *row = memmove(matrix_row(a, kept), matrix_row(a, i), a.columns * sizeof(double));
        normalise(row, a.columns);
        for (int pass = 0; pass < 2; pass++)
            for (int k = 0; k < kept; k++)
                add_multiple(row, -dot(row, matrix_row(a, k), a.columns), matrix_row(a, k),
                             a.columns);
        kept += normalise(row, a.columns) > 1e-10;
    }
    return matrix_rows(a, 0, kept);
}

// Rotates two rows until they are orthogonal, and updates their squared lengths. False if they
// were.
static bool rotate(double *a, double *b, int count, double *a_square, double *b_square) {
    const double product = dot(a, b, count);
    if (!(product * product > 1e-18 * *a_square * *b_square))
        return false;
    const double gap = (*b_square - *a_square) / (2 * product);
    const double tangent = copysign(1, gap) / (fabs(gap) + sqrt(1 + gap * gap));
    const double cosine = 1 / sqrt(1 + tangent * tangent), sine = cosine * tangent;
#pragma omp simd
    for (int i = 0; i < count; i++) {
        const double first = a[i], second = b[i];
        a[i] = cosine * first - sine * second;
        b[i] = sine * first + cosine * second;
    }
    *a_square -= tangent * product;
    *b_square += tangent * product;
    return true;
}

// One-sided Jacobi (Hestenes, 1958), which finds small singular values as exactly as large ones.
void singular_rows(Matrix a, double *values) {
    bool has_rotated = true;
    for (int sweep = 0; sweep < MAX_SWEEPS && has_rotated; sweep++) {
        has_rotated = false;
        for (int i = 0; i < a.rows; i++)
            values[i] = dot(matrix_row(a, i), matrix_row(a, i), a.columns);
        for (int i = 0; i < a.rows; i++)
            for (int j = i + 1; j < a.rows; j++)
                has_rotated |=
                    rotate(matrix_row(a, i), matrix_row(a, j), a.columns, &values[i], &values[j]);
    }
    for (int i = 0; i < a.rows; i++)
        values[i] = normalise(matrix_row(a, i), a.columns);
}

// Hoare's selection. Of an even count it takes the lower middle.
double median(double *values, int count) {
    const int middle = (count - 1) / 2;
    for (int low = 0, high = count - 1; low < high;) {
        const double pivot = values[middle];
        int i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (pivot < values[j])
                j--;
            if (i <= j) {
                const double kept = values[i];
                values[i++] = values[j];
                values[j--] = kept;
            }
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
    return values[middle];
}
