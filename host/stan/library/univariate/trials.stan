// Distributions of a bounded count.

// Bernoulli

void check_binary__(int y) { require__(y == 0 || y == 1, "the value must be 0 or 1", y); }

real bernoulli_lpmf(int y, real p) {
  check_binary__(y);
  check_probability__(p);
  return log((1 - y) + (2 * y - 1) * p); // p or 1 - p, with no branch.
}

// With one probability, only the number of successes matters.
real bernoulli_lpmf(array[] int y, real p) {
  for (outcome in y) check_binary__(outcome);
  check_probability__(p);
  int successes = sum(y);
  return lmultiply(successes, p) + lmultiply_1m__(size(y) - successes, p);
}

real bernoulli_cdf(int y, real p) {
  check_probability__(p);
  return y < 0 ? 0 : y > 0 ? 1 : 1 - p;
}

real bernoulli_lcdf(int y, real p) {
  check_probability__(p);
  return y < 0 ? negative_infinity() : y > 0 ? 0 : log1m(p);
}

real bernoulli_lccdf(int y, real p) {
  check_probability__(p);
  return y < 0 ? 0 : y > 0 ? negative_infinity() : log(p);
}

int bernoulli_rng(real p) {
  check_probability__(p);
  return draw_uniform__() < p;
}

real bernoulli_logit_lpmf(int y, real alpha) {
  check_binary__(y);
  return log_inv_logit((2 * y - 1) * alpha);
}

int bernoulli_logit_rng(real alpha) { return bernoulli_rng(inv_logit(alpha)); }

// Binomial

void check_trials__(int n) { require__(n >= 0, "the trials must be at least 0", n); }

void check_successes__(int y, int n) {
  require__(y >= 0 && y <= n, "the successes must be from 0 to the trials", y, n);
}

real binomial_lpmf(int y, int n, real p) {
  check_successes__(y, n);
  check_probability__(p);
  return lchoose(n, y) + lmultiply(y, p) + lmultiply_1m__(n - y, p);
}

real binomial_cdf(int y, int n, real p) { return exp(binomial_lcdf(y | n, p)); }

real binomial_lcdf(int y, int n, real p) {
  check_trials__(n);
  check_probability__(p);
  return y < 0 ? negative_infinity() : y >= n ? 0 : log_beta_mass__(n - y, y + 1, 1 - p, p);
}

real binomial_lccdf(int y, int n, real p) {
  check_trials__(n);
  check_probability__(p);
  return y < 0 ? 0 : y >= n ? negative_infinity() : log_beta_mass__(y + 1, n - y, p, 1 - p);
}

// Few trials are drawn by inversion, outward from the mode.
int binomial_rng(int n, real p) {
  check_trials__(n);
  check_probability__(p);
  if (n > 2000) return as_int__(draw_binomial__(n, p));
  // The floor keeps the inversion's divisions finite, and no uniform can tell it from zero.
  real rarer = fmax(fmin(p, 1 - p), 1e-100);
  real mode = floor((n + 1) * rarer);
  real log_mass_at_mode = lgamma(n + 1) - lgamma(mode + 1) - lgamma(n - mode + 1)
                          + mode * log(rarer) + (n - mode) * log1m(rarer);
  int count = as_int__(invert_binomial__(n, rarer, draw_uniform__() * exp(-log_mass_at_mode)));
  return p > 0.5 ? n - count : count;
}

real binomial_logit_lpmf(int y, int n, real alpha) {
  check_successes__(y, n);
  return lchoose(n, y) + (alpha > 0 ? y - n : y) * alpha - n * log1p(exp_minus_abs__(alpha));
}

// Beta-binomial

real beta_binomial_lpmf(int y, int n, real a, real b) {
  check_trials__(n);
  check_shapes__(a, b);
  if (y < 0 || y > n) return negative_infinity();
  return lchoose(n, y) + lgamma_rise__(a, y) + lgamma_rise__(b, n - y) - lgamma_rise__(a + b, n);
}

real beta_binomial_cdf(int y, int n, real a, real b) { return exp(beta_binomial_lcdf(y | n, a, b)); }

real beta_binomial_lcdf(int y, int n, real a, real b) {
  check_trials__(n);
  check_shapes__(a, b);
  if (y >= n) return 0;
  real log_mass = negative_infinity();
  for (k in 0:y) log_mass = log_sum_exp(log_mass, beta_binomial_lpmf(k | n, a, b));
  return log_mass;
}

real beta_binomial_lccdf(int y, int n, real a, real b) { return beta_binomial_lcdf(n - y - 1 | n, b, a); }
int beta_binomial_rng(int n, real a, real b) { return binomial_rng(n, beta_rng(a, b)); }

// Hypergeometric: n draws from a successes and b failures.

real hypergeometric_lpmf(int y, int n, int a, int b) {
  require__(y >= 0 && y <= a, "the successes must be from 0 to those in the population", y, a);
  require__(n - y >= 0 && n - y <= b, "the failures must be from 0 to those in the population", n - y, b);
  return lchoose(a, y) + lchoose(b, n - y) - lchoose(a + b, n);
}

int hypergeometric_rng(int n, int a, int b) {
  require__(a >= 0 && b >= 0, "the population's counts must be at least 0", a, b);
  require__(n >= 0 && n <= a + b, "the draws must be from 0 to the population", n, a + b);
  int y = 0;
  for (drawn in 0:(n - 1)) y += draw_uniform__() * (a + b - drawn) < a - y;
  return y;
}

// Discrete range

real range_size__(real least, real most) {
  require__(least <= most, "the bounds must be in order", least, most);
  return most - least + 1;
}

real discrete_range_lpmf(int y, int least, int most) {
  real count = range_size__(least, most);
  if (y < least || y > most) return negative_infinity();
  return -log(count);
}

real discrete_range_cdf(int y, int least, int most) {
  return fmin(fmax((y + 1.0 - least) / range_size__(least, most), 0), 1);
}

real discrete_range_lcdf(int y, int least, int most) { return log(discrete_range_cdf(y | least, most)); }
real discrete_range_lccdf(int y, int least, int most) { return log1m(discrete_range_cdf(y | least, most)); }

int discrete_range_rng(int least, int most) {
  return as_int__(least + floor(range_size__(least, most) * draw_uniform__()));
}
