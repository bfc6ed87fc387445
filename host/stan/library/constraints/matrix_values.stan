// Constrained matrices, checked and taken back to unconstrained values.

void cholesky_factor_cov_check__(matrix L) {
  require__(rows(L) >= cols(L), "a Cholesky factor must have no more columns than rows");
  check_lower_triangle__(L);
  for (i in 1:min(rows(L), cols(L)))
    require__(L[i, i] > 0, "the diagonal of a Cholesky factor must be positive", L[i, i]);
}

void cholesky_factor_corr_check__(matrix L) {
  check_square__(L);
  cholesky_factor_cov_check__(L);
  for (i in 1:rows(L)) unit_vector_check__(L[i]);
}

void cov_matrix_check__(matrix x) { check_definite__(x); }

void corr_matrix_check__(matrix x) {
  check_unit_diagonal__(x);
  check_definite__(x);
}

void column_stochastic_matrix_check__(matrix x) {
  for (j in 1:cols(x)) simplex_check__(x[:, j]);
}

void row_stochastic_matrix_check__(matrix x) { column_stochastic_matrix_check__(x'); }

void sum_to_zero_matrix_check__(matrix x) {
  for (i in 1:rows(x)) sum_to_zero_vector_check__(x[i]);
  for (j in 1:cols(x)) sum_to_zero_vector_check__(x[:, j]);
}

// An element over the length of what follows it in its row is tanh(y) / sech(y).
vector free_correlations__(matrix L, int is_factor) {
  int n = rows(L);
  vector[triangle__(n - 1)] y;
  for (i in 2:n)
    for (j in 1:i - 1)
      y[correlation_place__(i, j, n, is_factor)] = asinh(L[i, j] / norm2(L[i, j + 1:i]));
  return y;
}

vector cholesky_factor_corr_unconstrain(matrix L) {
  cholesky_factor_corr_check__(L);
  return free_correlations__(L, 1);
}

vector corr_matrix_unconstrain(matrix x) {
  check_unit_diagonal__(x);
  return free_correlations__(cholesky_decompose(x), 0);
}

vector cholesky_factor_cov_unconstrain(matrix L) {
  cholesky_factor_cov_check__(L);
  int n = cols(L);
  vector[triangle__(n)] top;
  for (i in 1:n) {
    for (j in 1:i - 1) top[triangle__(i - 1) + j] = L[i, j];
    top[triangle__(i)] = log(L[i, i]);
  }
  return append_row(top, to_vector(L[n + 1:]'));
}

vector cov_matrix_unconstrain(matrix x) {
  return cholesky_factor_cov_unconstrain(cholesky_decompose(x));
}

matrix stochastic_column_unconstrain(matrix x) {
  matrix[rows(x) - 1, cols(x)] y;
  for (j in 1:cols(x)) y[:, j] = simplex_unconstrain(x[:, j]);
  return y;
}

matrix stochastic_row_unconstrain(matrix x) { return stochastic_column_unconstrain(x')'; }

matrix sum_to_zero_unconstrain(matrix x) {
  sum_to_zero_matrix_check__(x);
  int m = rows(x), n = cols(x);
  matrix[m, n] moved = matrix__(i, m, j, n, x[(i + m - 2) % m + 1, (j + n - 2) % n + 1]);
  matrix[m, n - 1] across;
  for (i in 1:m) across[i] = helmert_coordinates__(moved[i]')';
  matrix[m - 1, n - 1] y;
  for (j in 1:n - 1) y[:, j] = helmert_coordinates__(across[:, j]);
  return y;
}
