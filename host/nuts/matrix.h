// The little linear algebra that estimating a metric takes.
//
// It is not LAPACK's because loading that takes longer than sampling a small model.
#ifndef KILOCHAIN_NUTS_MATRIX_H
#define KILOCHAIN_NUTS_MATRIX_H

#include <stdbool.h>

#include "host/base/arena.h"

typedef struct {
    double *values; // [rows][columns]
    int rows, columns;
} Matrix;

// Of zeros.
Matrix matrix_new(Arena *arena, int rows, int columns);

static inline double *matrix_row(Matrix a, int row) { return a.values + (size_t)row * a.columns; }

// A view of rows [first, first + count).
static inline Matrix matrix_rows(Matrix a, int first, int count) {
    const Matrix view = {matrix_row(a, first), count, a.columns};
    return view;
}

double dot(const double *a, const double *b, int count);

Matrix matrix_transpose(Arena *arena, Matrix a);

// a * transpose(b)
Matrix row_products(Arena *arena, Matrix a, Matrix b);

// a * b
Matrix matrix_product(Arena *arena, Matrix a, Matrix b);

// The lower Cholesky factor of transpose(a) * a + ridge * identity.
Matrix gram_factor(Arena *arena, Matrix a, double ridge);

// Replaces the rows with an orthonormal basis of their span, and returns the rows that hold it.
Matrix orthonormalise(Matrix a);

// Replaces the rows with the right singular vectors, in no order, and gives the singular values.
void singular_rows(Matrix a, double *values);

// Reorders the values.
double median(double *values, int count);

#endif
