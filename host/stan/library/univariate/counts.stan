// Distributions of an unbounded count.

// Poisson

void check_poisson_rate__(real rate) { require__(rate >= 0, "the rate must be at least 0", rate); }

// y times a log rate, which may be minus infinity where y is 0.
real count_times__(int y, real log_rate) { return y * (y == 0 ? 0 : log_rate); }

real poisson_lpmf(int y, real rate) {
  check_nonnegative__(y);
  check_poisson_rate__(rate);
  return lmultiply(y, rate) - rate - lgamma(y + 1.0);
}

real poisson_cdf(int y, real rate) { return exp(poisson_lcdf(y | rate)); }

real poisson_lcdf(int y, real rate) {
  check_poisson_rate__(rate);
  return y < 0 ? negative_infinity() : y == 0 ? -rate : log_gamma_q__(y + 1.0, rate);
}

real poisson_lccdf(int y, real rate) {
  check_poisson_rate__(rate);
  return y < 0 ? 0 : y == 0 ? log1m_exp(-rate) : log_gamma_p__(y + 1.0, rate);
}

int poisson_rng(real rate) {
  require__(rate >= 0 && rate < exp2(30), "the Poisson rate must be from 0 to 2^30", rate);
  return as_int__(draw_poisson__(rate));
}

real poisson_log_lpmf(int y, real log_rate) {
  check_nonnegative__(y);
  return count_times__(y, log_rate) - exp(log_rate) - lgamma(y + 1.0);
}

int poisson_log_rng(real log_rate) { return poisson_rng(exp(log_rate)); }

// Negative binomial

// log choose(y + shape - 1, y)
real log_multichoose__(real shape, int y) {
  check_nonnegative__(y);
  return lgamma_rise__(shape, y) - lgamma(y + 1.0);
}

// Its sum over counts that share a shape. The gamma functions are half of a regression's work, and
// small counts repeat, so each of those is taken once.
real log_multichoose__(real shape, array[] int y) {
  array[size(y)] int repeats = rep_array(0, size(y));
  real total = 0;
  for (count in y) {
    check_nonnegative__(count);
    if (count > size(y)) total += log_multichoose__(shape, count);
    else if (count > 0) repeats[count] += 1;
  }
  for (count in 1:size(y)) if (repeats[count] > 0) total += repeats[count] * log_multichoose__(shape, count);
  return total;
}

real neg_binomial_lpmf(int y, real shape, real rate) {
  check_shape__(shape);
  check_rate__(rate);
  return log_multichoose__(shape, y) - shape * log1p(1 / rate) - y * log1p(rate);
}

real neg_binomial_cdf(int y, real shape, real rate) { return exp(neg_binomial_lcdf(y | shape, rate)); }

real neg_binomial_lcdf(int y, real shape, real rate) {
  check_shape__(shape);
  check_rate__(rate);
  return y < 0 ? negative_infinity() : log_beta_mass__(shape, y + 1.0, rate / (1 + rate), 1 / (1 + rate));
}

real neg_binomial_lccdf(int y, real shape, real rate) {
  check_shape__(shape);
  check_rate__(rate);
  return y < 0 ? 0 : log_beta_mass__(y + 1.0, shape, 1 / (1 + rate), rate / (1 + rate));
}

int neg_binomial_rng(real shape, real rate) { return poisson_rng(gamma_rng(shape, rate)); }

// Negative binomial, by its mean and precision

void check_mean_precision__(real mu, real phi) {
  require__(mu > 0, "the mean must be positive", mu);
  check_precision__(phi);
}

real neg_binomial_2_rate__(real mu, real phi) {
  check_mean_precision__(mu, phi);
  return phi / mu;
}

// The log mass, less log_multichoose__.
real neg_binomial_2_powers__(int y, real mu, real phi) {
  check_mean_precision__(mu, phi);
  return y * (log(mu) - log(phi)) - (phi + y) * log1p(mu / phi);
}

real neg_binomial_2_lpmf(int y, real mu, real phi) {
  return neg_binomial_2_powers__(y, mu, phi) + log_multichoose__(phi, y);
}

real neg_binomial_2_lpmf(array[] int y, sequence mu, real phi) {
  same_size__(size(y), size(mu), "the sizes of the arguments");
  return sum__(i, size(y), neg_binomial_2_powers__(y[i], mu[i], phi)) + log_multichoose__(phi, y);
}

real neg_binomial_2_cdf(int y, real mu, real phi) { return exp(neg_binomial_2_lcdf(y | mu, phi)); }

real neg_binomial_2_lcdf(int y, real mu, real phi) {
  return neg_binomial_lcdf(y | phi, neg_binomial_2_rate__(mu, phi));
}

real neg_binomial_2_lccdf(int y, real mu, real phi) {
  return neg_binomial_lccdf(y | phi, neg_binomial_2_rate__(mu, phi));
}

int neg_binomial_2_rng(real mu, real phi) { return neg_binomial_rng(phi, neg_binomial_2_rate__(mu, phi)); }

// The same, by the log of the mean.
real neg_binomial_2_log_powers__(int y, real eta, real phi) {
  check_precision__(phi);
  real log_odds = eta - log(phi);
  return count_times__(y, log_odds) - (phi + y) * log1p_exp(log_odds);
}

real neg_binomial_2_log_lpmf(int y, real eta, real phi) {
  return neg_binomial_2_log_powers__(y, eta, phi) + log_multichoose__(phi, y);
}

real neg_binomial_2_log_lpmf(array[] int y, sequence eta, real phi) {
  same_size__(size(y), size(eta), "the sizes of the arguments");
  return sum__(i, size(y), neg_binomial_2_log_powers__(y[i], eta[i], phi)) + log_multichoose__(phi, y);
}

int neg_binomial_2_log_rng(real eta, real phi) {
  check_precision__(phi);
  return neg_binomial_rng(phi, phi * exp(-eta));
}

// Beta negative binomial

void check_beta_neg_binomial__(real r, real a, real b) {
  require__(r > 0, "the number of successes must be positive", r);
  check_shapes__(a, b);
}

real beta_neg_binomial_lpmf(int y, real r, real a, real b) {
  check_nonnegative__(y);
  check_beta_neg_binomial__(r, a, b);
  return lgamma_rise__(r, y) + lgamma_rise__(a, r) + lgamma_rise__(b, y) - lgamma_rise__(a + b, r + y)
         - lgamma(y + 1.0);
}

real beta_neg_binomial_cdf(int y, real r, real a, real b) { return exp(beta_neg_binomial_lcdf(y | r, a, b)); }

real beta_neg_binomial_lcdf(int y, real r, real a, real b) {
  check_beta_neg_binomial__(r, a, b);
  real log_mass = negative_infinity();
  for (k in 0:y) log_mass = log_sum_exp(log_mass, beta_neg_binomial_lpmf(k | r, a, b));
  return log_mass;
}

real beta_neg_binomial_lccdf(int y, real r, real a, real b) {
  return log1m_exp(beta_neg_binomial_lcdf(y | r, a, b));
}

int beta_neg_binomial_rng(real r, real a, real b) {
  check_beta_neg_binomial__(r, a, b);
  return neg_binomial_rng(r, exp(beta_log_odds_rng__(a, b)));
}

// Yule-Simon

real yule_simon_lpmf(int y, real alpha) {
  require__(y >= 1, "the value must be at least 1", y);
  check_shape__(alpha);
  return log(alpha) + lbeta(y, alpha + 1);
}

real yule_simon_cdf(int y, real alpha) { return -expm1(yule_simon_lccdf(y | alpha)); }
real yule_simon_lcdf(int y, real alpha) { return log1m_exp(yule_simon_lccdf(y | alpha)); }

real yule_simon_lccdf(int y, real alpha) {
  check_shape__(alpha);
  return y < 1 ? 0 : log(y) + lbeta(y, alpha + 1);
}

// A geometric count, whose chance of success is exp(-w) for an exponential w.
int yule_simon_rng(real alpha) {
  check_shape__(alpha);
  return to_int(1 - draw_exponential__() / log1m_exp(-draw_exponential__() / alpha));
}
