// Distributions on an interval or a circle.

// Uniform

void check_interval__(real least, real most) {
  require__(least < most && !is_inf(most - least), "the bounds must be finite and in order", least, most);
}

real uniform_lpdf(real y, real least, real most) {
  check_interval__(least, most);
  require__(!is_nan(y), "the value must not be NaN"); // The result would not show it.
  if (y < least || y > most) return negative_infinity();
  return -log(most - least);
}

real uniform_cdf(real y, real least, real most) {
  check_interval__(least, most);
  return y < least ? 0 : y > most ? 1 : (y - least) / (most - least);
}

real uniform_lcdf(real y, real least, real most) {
  real mass = uniform_cdf(y | least, most);
  return mass == 0 ? negative_infinity() : log(mass);
}

real uniform_lccdf(real y, real least, real most) {
  check_interval__(least, most);
  return uniform_lcdf(-y | -most, -least);
}

real uniform_rng(real least, real most) {
  check_interval__(least, most);
  return least + (most - least) * draw_uniform__();
}

// Beta

void check_beta__(real y, real a, real b) {
  check_shapes__(a, b);
  require__(y >= 0 && y <= 1, "the value must be from 0 to 1", y);
}

real beta_lpdf(real y, real a, real b) {
  check_beta__(y, a, b);
  return lmultiply(a - 1, y) + lmultiply_1m__(b - 1, y) - lgamma(a) - lgamma(b) + lgamma(a + b);
}

real beta_cdf(real y, real a, real b) { return inc_beta(a, b, y); }

real beta_lcdf(real y, real a, real b) {
  check_beta__(y, a, b);
  return log_beta_mass__(a, b, y, 1 - y);
}

real beta_lccdf(real y, real a, real b) {
  check_beta__(y, a, b);
  return log_beta_mass__(b, a, 1 - y, y);
}

// From the logs of two gamma variates, which at small shapes would themselves underflow.
real beta_log_odds_rng__(real a, real b) {
  check_shapes__(a, b);
  return draw_log_gamma__(a) - draw_log_gamma__(b);
}

real beta_rng(real a, real b) { return inv_logit(beta_log_odds_rng__(a, b)); }

// Beta proportion

void check_proportion__(real mu, real kappa) {
  require__(mu > 0 && mu < 1, "the mean must be between 0 and 1", mu);
  check_precision__(kappa);
}

real beta_proportion_lpdf(real y, real mu, real kappa) {
  check_proportion__(mu, kappa);
  real a = mu * kappa, b = (1 - mu) * kappa;
  check_beta__(y, a, b);
  return lmultiply(a - 1, y) + lmultiply_1m__(b - 1, y) - lgamma(a) - lgamma(b) + lgamma(kappa);
}

real beta_proportion_lcdf(real y, real mu, real kappa) {
  check_proportion__(mu, kappa);
  return beta_lcdf(y | mu * kappa, (1 - mu) * kappa);
}

real beta_proportion_lccdf(real y, real mu, real kappa) {
  check_proportion__(mu, kappa);
  return beta_lccdf(y | mu * kappa, (1 - mu) * kappa);
}

real beta_proportion_rng(real mu, real kappa) {
  check_proportion__(mu, kappa);
  return beta_rng(mu * kappa, (1 - mu) * kappa);
}

// Von Mises

void check_concentration__(real kappa) {
  require__(kappa >= 0, "the concentration must be at least 0", kappa);
}

real von_mises_lpdf(real y, real mu, real kappa) {
  check_concentration__(kappa);
  return kappa * cos(y - mu) - log_modified_bessel_first_kind(0, kappa) - log(2 * pi());
}

// The log of the integral of exp(kappa cos(x)) over an arc where it is monotonic. The tanh-sinh
// rule (Takahasi and Mori, 1974) crowds its points at the ends, and one of those is the peak.
real von_mises_log_arc__(real from, real to, real kappa) {
  real peak = fmax(cos(from), cos(to));
  real total = 0;
  for (i in -100:100) {
    real t = i / 32.0, fraction = inv_logit(pi() * sinh(t));
    real weight = pi() / 32 * cosh(t) * fraction * (1 - fraction);
    total += weight * exp(kappa * (cos(from + (to - from) * fraction) - peak));
  }
  return kappa * peak + log(total * (to - from));
}

// As in Stan, the mass is counted from -pi whatever the location.
real von_mises_lcdf(real y, real mu, real kappa) {
  require__(fabs(y) <= pi(), "the value must be from -pi to pi", y);
  check_concentration__(kappa);
  real start = -pi() - mu, log_mass = negative_infinity();
  for (arc in 0:2) {
    real turn = floor(start / pi()) + arc;
    real from = arc == 0 ? start : turn * pi(), to = fmin((turn + 1) * pi(), y - mu);
    if (from < to) log_mass = log_sum_exp(log_mass, von_mises_log_arc__(from, to, kappa));
  }
  return log_mass - log_modified_bessel_first_kind(0, kappa) - log(2 * pi());
}

real von_mises_cdf(real y, real mu, real kappa) { return exp(von_mises_lcdf(y | mu, kappa)); }
real von_mises_lccdf(real y, real mu, real kappa) { return von_mises_lcdf(-y | -mu, kappa); }

// As in Stan, the draws centre on the location's equivalent from 0 to 2 pi.
real von_mises_rng(real mu, real kappa) {
  check_concentration__(kappa);
  return mu - 2 * pi() * floor(mu / (2 * pi())) + draw_von_mises__(kappa);
}
