// The multivariate normal and Student-t. An array of vectors shares one factorisation.

vector residual__(container y, container mu, int n) { return nth_vector__(y, n) - nth_vector__(mu, n); }

real mahalanobis_squared__(matrix L, vector residual) {
  return dot_self(mdivide_left_tri_low(L, residual));
}

// Data about one location count only through their mean and a square root of their scatter, so
// that the cost does not grow with their number.
real pooled_mahalanobis__(matrix L, arrays y, vector mu) {
  vector[dim__(y, 2)] center = vector__(j, dim__(y, 2), mean(y[:, j]));
  matrix[min(size(y), size(center)), size(center)] root =
      qr_thin_R(matrix__(n, size(y), j, size(center), y[n, j] - center[j]));
  return size(y) * mahalanobis_squared__(L, center - mu)
         + sum__(k, rows(root), mahalanobis_squared__(L, root[k]'));
}

real total_mahalanobis__(matrix L, container y, container mu) {
  if (is__(y, "arrays") && is_data__(y) && is__(mu, "vectors") && size(y) > 2 * rows(L))
    return pooled_mahalanobis__(L, y, to_vector(mu));
  return sum__(n, vector_count__(y, mu), mahalanobis_squared__(L, residual__(y, mu, n)));
}

// A helper, whose suffix lets it drop constants.
real multi_normal__lpdf(container y, container mu, matrix L) {
  int count = vector_count__(y, mu);
  return -0.5 * total_mahalanobis__(L, y, mu) - count * log_diagonal_sum__(L)
         - 0.5 * count * rows(L) * log(2 * pi());
}

// For a single vector, Stan does not look above the diagonal.
real multi_normal_cholesky_lpdf(container y, container mu, matrix L) {
  if (is__(y, "arrays") || is__(mu, "arrays")) check_square_factor__(L);
  return multi_normal__lupdf(y | mu, L);
}

real multi_normal_lpdf(container y, container mu, matrix Sigma) {
  return multi_normal__lupdf(y | mu, cholesky_decompose(Sigma));
}

real multi_normal_prec_lpdf(container y, container mu, matrix Omega) {
  int count = vector_count__(y, mu);
  return -0.5 * sum__(n, count, quad_form(Omega, residual__(y, mu, n)))
         + 0.5 * count * log_determinant_spd(Omega) - 0.5 * count * rows(Omega) * log(2 * pi());
}

real multi_student_t_cholesky_lpdf(container y, real nu, container mu, matrix L) {
  check_freedom__(nu);
  check_square_factor__(L);
  int count = vector_count__(y, mu);
  int d = rows(L);
  return -0.5 * (nu + d) * sum__(n, count, log1p(mahalanobis_squared__(L, residual__(y, mu, n)) / nu))
         + count * (lgamma(0.5 * (nu + d)) - lgamma(0.5 * nu) - 0.5 * d * log(nu))
         - count * log_diagonal_sum__(L) - 0.5 * count * d * log(pi());
}

real multi_student_t_lpdf(container y, real nu, container mu, matrix Sigma) {
  return multi_student_t_cholesky_lupdf(y | nu, mu, cholesky_decompose(Sigma));
}

// Each row of y is a Gaussian process with this kernel, scaled by an inverse weight.
real multi_gp_cholesky_lpdf(matrix y, matrix L, vector w) {
  same_size__(rows(y), size(w), "the rows of the value and the size of the weights");
  check_square_factor__(L);
  for (weight in w) require__(weight > 0, "each weight must be positive", weight);
  return -0.5 * sum__(i, rows(y), w[i] * mahalanobis_squared__(L, y[i]'))
         + 0.5 * cols(y) * sum(log(w)) - rows(y) * log_diagonal_sum__(L)
         - 0.5 * size(y) * log(2 * pi());
}

real multi_gp_lpdf(matrix y, matrix Sigma, vector w) {
  return multi_gp_cholesky_lupdf(y | cholesky_decompose(Sigma), w);
}

vector correlated_normals__(matrix L) {
  cholesky_factor_cov_check__(L);
  array[cols(L)] real z = array__(j, cols(L), draw_normal__());
  return vector__(i, rows(L), sum__(j, min(i, cols(L)), L[i, j] * z[j]));
}

vector multi_normal_cholesky_rng(vectors mu, matrix L) {
  vector[size(mu)] draw = to_vector(mu) + correlated_normals__(L);
  return draw;
}

any multi_normal_rng(container mu, matrix Sigma) {
  return multi_normal_cholesky_rng(mu, cholesky_decompose(Sigma));
}

vector multi_student_t_cholesky_rng(real nu, vectors mu, matrix L) {
  check_freedom__(nu);
  real spread = sqrt(0.5 * nu / draw_gamma__(0.5 * nu));
  vector[size(mu)] draw = to_vector(mu) + spread * correlated_normals__(L);
  return draw;
}

any multi_student_t_rng(real nu, container mu, matrix Sigma) {
  return multi_student_t_cholesky_rng(nu, mu, cholesky_decompose(Sigma));
}
