// Discrete distributions.

real bernoulli_logit_lpmf(int y, real alpha) {
  require__(y == 0 || y == 1, "the value must be 0 or 1", y);
  return log_inv_logit((2 * y - 1) * alpha);
}

real binomial_lpmf(int y, int n, real p) {
  require__(y >= 0 && y <= n, "the successes must be from 0 to the trials", y, n);
  require__(p >= 0 && p <= 1, "the probability must be from 0 to 1", p);
  return lchoose(n, y) + lmultiply(y, p) + lmultiply_1m__(n - y, p);
}

real binomial_logit_lpmf(int y, int n, real alpha) {
  require__(y >= 0 && y <= n, "the successes must be from 0 to the trials", y, n);
  return lchoose(n, y) + y * alpha - n * log1p_exp(alpha);
}

int binomial_rng(int n, real p) {
  require__(n >= 0, "the trials must be at least 0", n);
  require__(p >= 0 && p <= 1, "the probability must be from 0 to 1", p);
  return as_int__(draw_binomial__(n, p));
}
