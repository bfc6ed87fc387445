// Constrained matrices. The transforms are Stan's, so that unconstrained values mean the same.

int triangle__(int n) { return n * (n + 1) %/% 2; }

int cholesky_factor_corr_free_size__(int m, int n) { return triangle__(n - 1); }
int corr_matrix_free_size__(int m, int n) { return triangle__(n - 1); }
int cov_matrix_free_size__(int m, int n) { return triangle__(n); }
int cholesky_factor_cov_free_size__(int m, int n) { return m < n ? -1 : triangle__(n) + (m - n) * n; }
int column_stochastic_matrix_free_size__(int m, int n) { return (m - 1) * n; }
int row_stochastic_matrix_free_size__(int m, int n) { return m * (n - 1); }
int sum_to_zero_matrix_free_size__(int m, int n) { return m < 1 ? -1 : (m - 1) * (n - 1); }

matrix cholesky_factor_corr_constrain__(vector y, int m, int n) {
  return cholesky_factor_corr_jacobian(y, n);
}

matrix corr_matrix_constrain__(vector y, int m, int n) { return corr_matrix_jacobian(y, n); }
matrix cov_matrix_constrain__(vector y, int m, int n) { return cov_matrix_jacobian(y, n); }

matrix cholesky_factor_cov_constrain__(vector y, int m, int n) {
  return cholesky_factor_cov_jacobian(y, m, n);
}

matrix column_stochastic_matrix_constrain__(vector y, int m, int n) {
  return stochastic_column_jacobian(to_matrix(y, m - 1, n));
}

matrix row_stochastic_matrix_constrain__(vector y, int m, int n) {
  return stochastic_row_jacobian(to_matrix(y, m, n - 1));
}

matrix sum_to_zero_matrix_constrain__(vector y, int m, int n) {
  return sum_to_zero_jacobian(to_matrix(y, m - 1, n - 1));
}

matrix cholesky_factor_corr_constrain(vector y, int n) { return cholesky_factor_corr_jacobian(y, n); }
matrix corr_matrix_constrain(vector y, int n) { return corr_matrix_jacobian(y, n); }
matrix cov_matrix_constrain(vector y, int n) { return cov_matrix_jacobian(y, n); }
matrix stochastic_column_constrain(matrix y) { return stochastic_column_jacobian(y); }
matrix stochastic_row_constrain(matrix y) { return stochastic_row_jacobian(y); }
matrix sum_to_zero_constrain(matrix y) { return sum_to_zero_jacobian(y); }

matrix cholesky_factor_cov_constrain(vector y, int m, int n) {
  return cholesky_factor_cov_jacobian(y, m, n);
}

// log(1 - tanh(y)^2), which keeps its digits where tanh(y) rounds to 1.
real log_sech_squared__(real y) { return 2 * (log(2) + y - log1p_exp(2 * y)); }

// Each tanh(y[i, j]) below the diagonal is a partial correlation: the share that the element takes
// of the length that its row has left.
matrix from_partial_correlations__(matrix y) {
  int n = rows(y);
  matrix[n, n] L;
  for (i in 1:n) {
    real log_left = 0;
    for (j in 1:i - 1) {
      L[i, j] = tanh(y[i, j]) * exp(0.5 * log_left);
      log_left += log_sech_squared__(y[i, j]);
    }
    L[i, i] = exp(0.5 * log_left);
    for (j in i + 1:n) L[i, j] = 0;
  }
  return L;
}

matrix cholesky_factor_corr_jacobian(vector y, int n) {
  same_size__(size(y), triangle__(n - 1), "the free values given and needed");
  matrix[n, n] by_rows = matrix__(i, n, j, n, j < i ? y[triangle__(i - 2) + j] : 0.0);
  for (i in 2:n)
    for (j in 1:i - 1) jacobian += 0.5 * (i - j + 1) * log_sech_squared__(by_rows[i, j]);
  return from_partial_correlations__(by_rows);
}

matrix corr_matrix_jacobian(vector y, int n) {
  same_size__(size(y), triangle__(n - 1), "the free values given and needed");
  matrix[n, n] by_columns = matrix__(i, n, j, n, j < i ? y[(j - 1) * n - triangle__(j) + i] : 0.0);
  for (i in 2:n)
    for (j in 1:i - 1) jacobian += 0.5 * (n - j + 1) * log_sech_squared__(by_columns[i, j]);
  return multiply_lower_tri_self_transpose(from_partial_correlations__(by_columns));
}

matrix cholesky_factor_cov_jacobian(vector y, int m, int n) {
  same_size__(size(y), cholesky_factor_cov_free_size__(m, n), "the free values given and needed");
  matrix[m, n] L;
  for (i in 1:n) {
    for (j in 1:i - 1) L[i, j] = y[triangle__(i - 1) + j];
    L[i, i] = exp(y[triangle__(i)]);
    jacobian += y[triangle__(i)];
    for (j in i + 1:n) L[i, j] = 0;
  }
  L[n + 1:] = to_matrix(y[triangle__(n) + 1:], m - n, n, 0);
  return L;
}

matrix cov_matrix_jacobian(vector y, int n) {
  matrix[n, n] L = cholesky_factor_cov_jacobian(y, n, n);
  jacobian += n * log(2) + sum__(i, n, (n - i + 1) * y[triangle__(i)]);
  return multiply_lower_tri_self_transpose(L);
}

matrix stochastic_column_jacobian(matrix y) {
  matrix[rows(y) + 1, cols(y)] x;
  for (j in 1:cols(y)) x[:, j] = simplex_jacobian(y[:, j]);
  return x;
}

matrix stochastic_row_jacobian(matrix y) { return stochastic_column_jacobian(y')'; }

matrix sum_to_zero_jacobian(matrix y) {
  matrix[rows(y) + 1, cols(y)] down;
  for (j in 1:cols(y)) down[:, j] = sum_to_zero_jacobian(y[:, j]);
  matrix[rows(y) + 1, cols(y) + 1] x;
  for (i in 1:rows(x)) x[i] = sum_to_zero_jacobian(down[i]')';
  return x;
}

void cholesky_factor_cov_check__(matrix L) {
  require__(rows(L) >= cols(L), "a Cholesky factor must have no more columns than rows");
  for (i in 1:min(rows(L), cols(L))) {
    require__(L[i, i] > 0, "the diagonal of a Cholesky factor must be positive", L[i, i]);
    for (j in i + 1:cols(L))
      require__(L[i, j] == 0, "a Cholesky factor must be 0 above its diagonal", L[i, j]);
  }
}

void cholesky_factor_corr_check__(matrix L) {
  cholesky_factor_cov_check__(L);
  for (i in 1:rows(L)) unit_vector_check__(L[i]);
}

void cov_matrix_check__(matrix x) {
  matrix[rows(x), cols(x)] unused = cholesky_decompose(x);
}

void corr_matrix_check__(matrix x) {
  cov_matrix_check__(x);
  for (i in 1:rows(x))
    require__(abs(x[i, i] - 1) <= tolerance__(), "the diagonal must be 1", x[i, i]);
}

void column_stochastic_matrix_check__(matrix x) {
  for (j in 1:cols(x)) simplex_check__(x[:, j]);
}

void row_stochastic_matrix_check__(matrix x) { column_stochastic_matrix_check__(x'); }

void sum_to_zero_matrix_check__(matrix x) {
  for (i in 1:rows(x)) sum_to_zero_vector_check__(x[i]);
  for (j in 1:cols(x)) sum_to_zero_vector_check__(x[:, j]);
}
