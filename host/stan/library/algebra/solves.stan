// Factorisations, solves and determinants. Cholesky's and the triangular solves write each element
// once, so that their gradients need no tape for the inner loop.

matrix cholesky_decompose(matrix x) {
  check_symmetric__(x);
  int n = rows(x);
  matrix[n, n] L;
  vector[n] inverse_diagonal;
  for (i in 1:n) {
    for (j in 1:i - 1)
      L[i, j] = (x[i, j] - sum__(k, j - 1, L[i, k] * L[j, k])) * inverse_diagonal[j];
    real pivot = x[i, i] - sum__(k, i - 1, square(L[i, k]));
    require__(pivot > 0, "the matrix must be positive definite");
    L[i, i] = sqrt(pivot);
    inverse_diagonal[i] = 1 / sqrt(pivot);
    for (j in i + 1:n) L[i, j] = 0;
  }
  return L;
}

// x = L D L' for a semidefinite x. L's diagonal is 1, and the result has D's in its place.
matrix ldl_decompose__(matrix x) {
  check_symmetric__(x);
  int n = rows(x);
  matrix[n, n] L;
  for (i in 1:n) {
    real slack = tolerance__() * abs(x[i, i]);
    for (j in 1:i) {
      real rest = x[i, j] - sum__(k, j - 1, L[i, k] * L[k, k] * L[j, k]);
      require__(j == i ? rest >= -slack : L[j, j] > 0 || abs(rest) <= slack,
                "the matrix must be positive semidefinite");
      L[i, j] = j == i ? fmax(rest, 0) : rest / (L[j, j] > 0 ? L[j, j] : 1);
    }
    for (j in i + 1:n) L[i, j] = 0;
  }
  return L;
}

// Solves with the lower triangle of L or, if `is_upper`, with its upper one.
vector solve_triangle__(matrix L, vector b, int is_upper) {
  check_square__(L);
  same_size__(rows(L), size(b), "the rows of the two arguments");
  int n = size(b);
  vector[n] x;
  for (step in 1:n) {
    int i = is_upper ? n + 1 - step : step;
    int skipped = is_upper ? i : 0;
    x[i] = (b[i] - sum__(k, step - 1, L[i, skipped + k] * x[skipped + k])) / L[i, i];
  }
  return x;
}

matrix solve_triangle__(matrix L, matrix b, int is_upper) {
  matrix[cols(b), rows(b)] x;
  for (j in 1:cols(b)) x[j] = solve_triangle__(L, b[:, j], is_upper)';
  return x';
}

any mdivide_left_tri_low(matrix L, matrices b) { return solve_triangle__(L, b, 0); }
any mdivide_right_tri_low(matrices b, matrix L) { return solve_triangle__(L', b', 1)'; }

any solve_cholesky__(matrix L, matrices b) {
  return solve_triangle__(L', solve_triangle__(L, b, 0), 1);
}

any mdivide_left_spd(matrix a, matrices b) { return solve_cholesky__(cholesky_decompose(a), b); }
any mdivide_right_spd(matrices b, matrix a) { return mdivide_left_spd(a, b')'; }

matrix chol2inv(matrix L) {
  check_lower_triangle__(L);
  return crossprod(mdivide_left_tri_low(L, identity_matrix(rows(L))));
}

matrix inverse_spd(matrix x) { return chol2inv(cholesky_decompose(x)); }

// The log determinant of a triangular matrix.
real log_diagonal_sum__(matrix L) { return sum__(i, rows(L), log(L[i, i])); }
real log_determinant_spd(matrix x) { return 2 * log_diagonal_sum__(cholesky_decompose(x)); }

// Gaussian elimination with partial pivoting, on a square matrix with any columns beside it. A row
// that is swapped down is negated, which keeps the determinant.
matrix eliminate__(matrix augmented) {
  int n = rows(augmented);
  matrix[n, cols(augmented)] x = augmented;
  for (k in 1:n - 1) {
    int best = k;
    for (i in k + 1:n) best = abs(x[i, k]) > abs(x[best, k]) ? i : best;
    for (j in k:cols(x)) {
      real pivot = x[best, j];
      x[best, j] = -x[k, j];
      x[k, j] = pivot;
    }
    for (i in k + 1:n) {
      real multiple = x[i, k] / (x[k, k] == 0 ? 1 : x[k, k]);
      for (j in k + 1:cols(x)) x[i, j] -= multiple * x[k, j];
    }
  }
  return x;
}

matrix mdivide_left(matrix a, matrix b) {
  check_square__(a);
  int n = rows(a);
  matrix[n, n + cols(b)] reduced = eliminate__(append_col(a, b));
  return solve_triangle__(reduced[:, :n], reduced[:, n + 1:], 1);
}

vector mdivide_left(matrix a, vector b) { return mdivide_left(a, to_matrix(b))[:, 1]; }
matrix mdivide_right(matrix b, matrix a) { return mdivide_left(a', b')'; }
row_vector mdivide_right(row_vector b, matrix a) { return mdivide_left(a', b')'; }
matrix inverse(matrix x) { return mdivide_left(x, identity_matrix(rows(x))); }

real determinant(matrix x) {
  check_square__(x);
  return prod(diagonal(eliminate__(x)));
}

real log_determinant(matrix x) {
  check_square__(x);
  return sum(log(abs(diagonal(eliminate__(x)))));
}

// Greville's method (1960) adds a column at a time, whether or not those before it span it.
matrix tall_pseudoinverse__(matrix x) {
  real negligible = 1e-26 * sum(square(x));
  matrix[cols(x), rows(x)] result;
  for (k in 1:cols(x)) {
    vector[k - 1] weights = zeros_vector(k - 1);
    vector[rows(x)] rest = x[:, k];
    for (pass in 1:2) {  // The second takes out the first's rounding.
      weights += result[:k - 1] * rest;
      rest = x[:, k] - x[:, :k - 1] * weights;
    }
    if (dot_self(rest) > negligible) result[k] = rest' / dot_self(rest);
    else result[k] = weights' * result[:k - 1] / (1 + dot_self(weights));
    result[:k - 1] -= weights * result[k];
  }
  return result;
}

matrix generalized_inverse(matrix x) {
  return rows(x) < cols(x) ? tall_pseudoinverse__(x')' : tall_pseudoinverse__(x);
}
