// Constrained matrices. The transforms are Stan's, so that unconstrained values mean the same.

// The elements on and below the diagonal of an n by n matrix.
int triangle__(int n) { return (n * (n + 1)) %/% 2; }

// A size of -1 refuses the declaration.
int cholesky_factor_corr_free_size__(int m, int n) { return triangle__(n - 1); }
int corr_matrix_free_size__(int m, int n) { return triangle__(n - 1); }
int cov_matrix_free_size__(int m, int n) { return triangle__(n); }
int cholesky_factor_cov_free_size__(int m, int n) { return m < n ? -1 : triangle__(n) + (m - n) * n; }
int column_stochastic_matrix_free_size__(int m, int n) { return m < 1 ? -1 : (m - 1) * n; }
int row_stochastic_matrix_free_size__(int m, int n) { return n < 1 ? -1 : m * (n - 1); }
int sum_to_zero_matrix_free_size__(int m, int n) { return min(m, n) < 1 ? -1 : (m - 1) * (n - 1); }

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

// Where the free value of an element below the diagonal is. A correlation matrix takes them column
// by column, and a Cholesky factor row by row.
int correlation_place__(int i, int j, int n, int is_factor) {
  return is_factor ? triangle__(i - 2) + j : (j - 1) * n - triangle__(j) + i;
}

// Each tanh(y) is a partial correlation: the share that an element of the Cholesky factor takes of
// the length that its row has left. The rest is sech(y), which keeps its digits where tanh(y) is 1.
matrix correlation_factor__(vector y, int n, int is_factor) {
  same_size__(size(y), triangle__(n - 1), "the free values given and needed");
  matrix[n, n] L;
  for (i in 1:n) {
    real left = 1;
    for (j in 1:i - 1) {
      real free = y[correlation_place__(i, j, n, is_factor)];
      real small = exp_minus_abs__(free);
      real sech = 2 * small / (1 + square(small));
      L[i, j] = tanh(free) * left;
      left *= sech;
      jacobian += ((is_factor ? i : n) - j + 1) * log(sech);
    }
    L[i, i] = left;
    for (j in i + 1:n) L[i, j] = 0;
  }
  return L;
}

matrix cholesky_factor_corr_jacobian(vector y, int n) { return correlation_factor__(y, n, 1); }

matrix corr_matrix_jacobian(vector y, int n) {
  return multiply_lower_tri_self_transpose(correlation_factor__(y, n, 0));
}

// The free values are the lower triangle row by row, with the log of its diagonal, and then the rows below.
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

// The transform of vectors, down and then across. Stan moves the first row and column to the end.
matrix sum_to_zero_jacobian(matrix y) {
  int m = rows(y) + 1, n = cols(y) + 1;
  matrix[m, n - 1] down;
  for (j in 1:n - 1) down[:, j] = sum_to_zero_jacobian(y[:, j]);
  matrix[m, n] x;
  for (i in 1:m) x[i] = sum_to_zero_jacobian(down[i]')';
  return matrix__(i, m, j, n, x[i % m + 1, j % n + 1]);
}
