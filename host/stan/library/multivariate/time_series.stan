// Models whose hidden states are summed out by a forward pass.

// The Kalman filter: y[:, t] ~ normal(F' x[t], V) and x[t] ~ normal(G x[t - 1], W), from
// x[0] ~ normal(m0, C0). V holds variances, so a time's observations are taken one after another.
real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, vector V, matrix W, vector m0, matrix C0) {
  int n = rows(G);
  same_size__(cols(F), rows(y), "the columns of F and the rows of y");
  same_size__(size(V), rows(y), "the size of V and the rows of y");
  for (v in V) require__(v >= 0, "each variance must be at least 0", v);
  check_semidefinite__(W);
  check_semidefinite__(C0);
  vector[n] m = m0;
  matrix[n, n] C = C0;
  real total = 0;
  for (t in 1:cols(y)) {
    m = G * m;
    C = symmetric_product__(G * C, G, 0) + W;
    for (j in 1:rows(y)) {
      vector[n] gain = C * F[:, j];
      real spread = dot_product(F[:, j], gain) + V[j];
      require__(spread > 0, "each observation's variance must be positive", spread);
      real error = y[j, t] - dot_product(F[:, j], m);
      total += log(spread) + square(error) / spread;
      m += gain * (error / spread);
      C -= gain * (gain' / spread);
    }
  }
  return -0.5 * total - 0.5 * size(y) * log(2 * pi());
}

// With a full V = L D L', multiplying by the inverse of L makes the observations independent.
real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, matrix V, matrix W, vector m0, matrix C0) {
  int n = rows(V);
  if (n == 1 && cols(V) == 1) return gaussian_dlm_obs_lupdf(y | F, G, V[:, 1], W, m0, C0);
  matrix[n, n] factors = ldl_decompose__(V);
  matrix[n, n] L = matrix__(i, n, j, n, i == j ? 1.0 : factors[i, j]);
  return gaussian_dlm_obs_lupdf(mdivide_left_tri_low(L, y) | mdivide_left_tri_low(L, F')', G,
                                diagonal(factors), W, m0, C0);
}

// The forward algorithm. It gives the log marginal density or, if `gives_states`, a matrix whose
// column t is the distribution of the state given the observations up to t.
any hmm_forward__(matrix log_omega, matrix Gamma, vector rho, int gives_states) {
  int states = size(rho);
  same_size__(rows(log_omega), states, "the rows of the log densities and the number of states");
  same_size__(rows(Gamma), states, "the rows of the transitions and the number of states");
  check_square__(Gamma);
  simplex_check__(rho);
  row_stochastic_matrix_check__(Gamma);
  matrix[cols(log_omega), states] filtered;
  row_vector[states] predicted = rho';
  real total = 0;
  for (t in 1:cols(log_omega)) {
    real shift = exponent_shift__(log_omega[:, t]);
    row_vector[states] joint = predicted .* exp(log_omega[:, t]' - shift);
    real density = sum(joint);
    row_vector[states] given = joint * inv(density);
    total += shift + log(density);
    if (gives_states) filtered[t] = given;
    predicted = given * Gamma;
  }
  return gives_states ? filtered' : total;
}

real hmm_marginal(matrix log_omega, matrix Gamma, vector rho) {
  return hmm_forward__(log_omega, Gamma, rho, 0);
}

matrix hmm_hidden_state_prob(matrix log_omega, matrix Gamma, vector rho) {
  int states = size(rho);
  int steps = cols(log_omega);
  matrix[states, steps] smoothed = hmm_forward__(log_omega, Gamma, rho, 1);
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
  matrix[states, steps] filtered = hmm_forward__(log_omega, Gamma, rho, 1);
  array[steps] int path;
  for (back in 0:steps - 1) {
    int t = steps - back;
    path[t] = draw_category__(back == 0 ? filtered[:, t] : filtered[:, t] .* Gamma[:, path[t + 1]]);
  }
  return path;
}
