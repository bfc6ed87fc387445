// Models whose hidden states are summed out by a forward pass.

// The Kalman filter: y[:, t] ~ normal(F' x[t], V) and x[t] ~ normal(G x[t - 1], W), from
// x[0] ~ normal(m0, C0). V holds variances, so a time's observations are taken one after another.
real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, vector V, matrix W, vector m0, matrix C0) {
  int n = rows(G);
  same_size__(cols(F), rows(y), "the columns of F and the rows of y");
  same_size__(size(V), rows(y), "the size of V and the rows of y");
  for (v in V) require__(v >= 0, "each variance must be at least 0", v);
  require_symmetric__(W);
  for (w in diagonal(W)) require__(w >= 0, "the diagonal of W must be at least 0", w);
  cov_matrix_check__(C0);
  vector[n] m = m0;
  matrix[n, n] C = C0;
  real total = 0;
  for (t in 1:cols(y)) {
    m = G * m;
    C = symmetric_product__(G * C, G, 0) + W;
    for (j in 1:rows(y)) {
      vector[n] gain = C * F[:, j];
      real spread = dot_product(F[:, j], gain) + V[j];
      real error = y[j, t] - dot_product(F[:, j], m);
      total += log(spread) + square(error) / spread;
      m += gain * (error / spread);
      C -= gain * gain' / spread;
    }
  }
  return -0.5 * total - 0.5 * size(y) * log(2 * pi());
}

// With a full V, whitening the observations makes them independent.
real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, matrix V, matrix W, vector m0, matrix C0) {
  if (size(V) == 1) return gaussian_dlm_obs_lupdf(y | F, G, V[:, 1], W, m0, C0);
  matrix[rows(V), cols(V)] L = cholesky_decompose(V);
  return gaussian_dlm_obs_lupdf(mdivide_left_tri_low(L, y) | mdivide_left_tri_low(L, F')', G,
                                ones_vector(rows(V)), W, m0, C0)
         - cols(y) * log_diagonal_sum__(L);
}

// Column t is the distribution of the state given the observations up to t, with the log of that
// observation's predictive density in an extra last row.
matrix hmm_filter__(matrix log_omega, matrix Gamma, vector rho) {
  int states = size(rho);
  same_size__(rows(log_omega), states, "the rows of the log densities and the number of states");
  simplex_check__(rho);
  row_stochastic_matrix_check__(Gamma);
  matrix[cols(log_omega), states + 1] filtered;
  for (t in 1:cols(log_omega)) {
    real shift = exponent_shift__(log_omega[:, t]);
    row_vector[states] joint = (t == 1 ? rho' : filtered[t - 1, :states] * Gamma)
                               .* exp(log_omega[:, t]' - shift);
    real total = sum(joint);
    filtered[t, :states] = joint / total;
    filtered[t, states + 1] = shift + log(total);
  }
  return filtered';
}

real hmm_marginal(matrix log_omega, matrix Gamma, vector rho) {
  return sum(hmm_filter__(log_omega, Gamma, rho)[size(rho) + 1]);
}

matrix hmm_hidden_state_prob(matrix log_omega, matrix Gamma, vector rho) {
  int states = size(rho);
  int steps = cols(log_omega);
  matrix[states, steps] smoothed = hmm_filter__(log_omega, Gamma, rho)[:states];
  vector[states] future = ones_vector(states);
  for (back in 1:steps - 1) {
    int t = steps - back;
    future = Gamma * (future .* softmax(log_omega[:, t + 1]));
    future /= sum(future);
    smoothed[:, t] = smoothed[:, t] .* future / dot_product(smoothed[:, t], future);
  }
  return smoothed;
}

array[] int hmm_latent_rng(matrix log_omega, matrix Gamma, vector rho) {
  int states = size(rho);
  int steps = cols(log_omega);
  matrix[states, steps] filtered = hmm_filter__(log_omega, Gamma, rho)[:states];
  array[steps] int path;
  for (back in 0:steps - 1) {
    int t = steps - back;
    path[t] = draw_category__(back == 0 ? filtered[:, t] : filtered[:, t] .* Gamma[:, path[t + 1]]);
  }
  return path;
}
