// Distributions of correlation and covariance matrices.

// The log of the normalising constant of Lewandowski, Kurowicka and Joe (2009), equation 16.
real log_lkj_constant__(real eta, int n) {
  check_shape__(eta);
  return (n - 1) * lgamma(eta + 0.5 * (n - 1))
         - sum__(k, n - 1, 0.5 * k * log(pi()) + lgamma(eta + 0.5 * (n - 1 - k)));
}

real lkj_corr_cholesky_lpdf(matrix L, real eta) {
  check_square_factor__(L);
  int n = rows(L);
  return log_lkj_constant__(eta, n) + sum__(k, n - 1, (n - k - 3 + 2 * eta) * log(L[k + 1, k + 1]));
}

real lkj_corr_lpdf(matrix x, real eta) {
  check_unit_diagonal__(x);
  return log_lkj_constant__(eta, rows(x)) + (eta - 1) * log_determinant_spd(x);
}

// Stan's, which is a density of the standard deviations and correlations: it has no Jacobian.
real lkj_cov_lpdf(matrix x, vector mu, vector sigma, real eta) {
  vector[rows(x)] spread = sqrt(diagonal(x));
  return lognormal_lupdf(spread | mu, sigma) + lkj_corr_lupdf(quad_form_diag(x, inv(spread)) | eta);
}

// Each partial correlation is 2 beta(a, a) - 1, whose inverse tanh is half a log ratio of gammas.
matrix lkj_corr_cholesky_rng(int n, real eta) {
  check_shape__(eta);
  vector[triangle__(n - 1)] y;
  for (i in 2:n) {
    for (j in 1:i - 1) {
      real shape = eta + 0.5 * (n - 1 - j);
      y[correlation_place__(i, j, n, 1)] = 0.5 * (draw_log_gamma__(shape) - draw_log_gamma__(shape));
    }
  }
  return cholesky_factor_corr_constrain(y, n);
}

matrix lkj_corr_rng(int n, real eta) {
  return multiply_lower_tri_self_transpose(lkj_corr_cholesky_rng(n, eta));
}

void check_wishart_freedom__(real nu, int n) {
  require__(nu > n - 1, "the degrees of freedom must exceed the size less 1", nu);
}

real log_wishart_constant__(real nu, int n) {
  check_wishart_freedom__(nu, n);
  return -0.5 * nu * n * log(2) - lmgamma(n, 0.5 * nu);
}

// trace(inverse(S) W), from their Cholesky factors.
real trace_of_ratio__(matrix L_W, matrix L_S) { return sum(square(mdivide_left_tri_low(L_S, L_W))); }

// The log Jacobian from a matrix to its Cholesky factor, without its constant.
real log_factor_jacobian__(matrix L) {
  check_square_factor__(L);
  return sum__(k, rows(L), (rows(L) - k + 1) * log(L[k, k]));
}

// The density of the matrix, given the factors. Helpers that drop constants need the suffix.
real wishart__lpdf(matrix L_W, real nu, matrix L_S) {
  return log_wishart_constant__(nu, rows(L_W)) + (nu - rows(L_W) - 1) * log_diagonal_sum__(L_W)
         - nu * log_diagonal_sum__(L_S) - 0.5 * trace_of_ratio__(L_W, L_S);
}

real inv_wishart__lpdf(matrix L_W, real nu, matrix L_S) {
  return log_wishart_constant__(nu, rows(L_W)) - (nu + rows(L_W) + 1) * log_diagonal_sum__(L_W)
         + nu * log_diagonal_sum__(L_S) - 0.5 * trace_of_ratio__(L_S, L_W);
}

real wishart_lpdf(matrix W, real nu, matrix S) {
  return wishart__lupdf(cholesky_decompose(W) | nu, cholesky_decompose(S));
}

real wishart_cholesky_lpdf(matrix L_W, real nu, matrix L_S) {
  check_square_factor__(L_S);
  return wishart__lupdf(L_W | nu, L_S) + log_factor_jacobian__(L_W) + rows(L_W) * log(2);
}

real inv_wishart_lpdf(matrix W, real nu, matrix S) {
  return inv_wishart__lupdf(cholesky_decompose(W) | nu, cholesky_decompose(S));
}

real inv_wishart_cholesky_lpdf(matrix L_W, real nu, matrix L_S) {
  check_square_factor__(L_S);
  return inv_wishart__lupdf(L_W | nu, L_S) + log_factor_jacobian__(L_W) + rows(L_W) * log(2);
}

// The Cholesky factor of a standard Wishart matrix (Bartlett, 1933).
matrix bartlett_factor__(real nu, int n) {
  check_wishart_freedom__(nu, n);
  matrix[n, n] B = rep_matrix(0, n, n);
  for (i in 1:n) {
    for (j in 1:i - 1) B[i, j] = draw_normal__();
    B[i, i] = sqrt(2 * draw_gamma__(0.5 * (nu - i + 1)));
  }
  return B;
}

matrix wishart_cholesky_rng(real nu, matrix L_S) {
  check_square_factor__(L_S);
  return L_S * bartlett_factor__(nu, rows(L_S));
}

// Reversing the rows and columns of B' gives a lower triangle R with R' R standard Wishart.
matrix inv_wishart_cholesky_rng(real nu, matrix L_S) {
  check_square_factor__(L_S);
  int n = rows(L_S);
  matrix[n, n] B = bartlett_factor__(nu, n);
  return mdivide_right_tri_low(L_S, matrix__(i, n, j, n, B[n + 1 - j, n + 1 - i]));
}

matrix wishart_rng(real nu, matrix S) {
  return multiply_lower_tri_self_transpose(wishart_cholesky_rng(nu, cholesky_decompose(S)));
}

matrix inv_wishart_rng(real nu, matrix S) {
  return multiply_lower_tri_self_transpose(inv_wishart_cholesky_rng(nu, cholesky_decompose(S)));
}
