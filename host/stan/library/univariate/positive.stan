// Distributions on the positive half line.

// Lognormal

real lognormal_lpdf(real y, real mu, real sigma) {
  check_nonnegative__(y);
  check_scale__(sigma);
  if (y == 0) return negative_infinity();
  // Stan keeps this constant under `~`.
  return -0.5 * (square((log(y) - mu) / sigma) + log(2 * pi())) - log(sigma) - log(y);
}

real checked_log__(real y) {
  check_nonnegative__(y);
  return log(y);
}

real lognormal_cdf(real y, real mu, real sigma) { return normal_cdf(checked_log__(y) | mu, sigma); }
real lognormal_lcdf(real y, real mu, real sigma) { return normal_lcdf(checked_log__(y) | mu, sigma); }
real lognormal_lccdf(real y, real mu, real sigma) { return normal_lccdf(checked_log__(y) | mu, sigma); }
real lognormal_rng(real mu, real sigma) { return exp(normal_rng(mu, sigma)); }

// Exponential

real times_rate__(real y, real rate) {
  check_nonnegative__(y);
  check_rate__(rate);
  return is_end__(y) ? y : rate * y;
}

real exponential_lpdf(real y, real rate) { return -times_rate__(y, rate) + log(rate); }
real exponential_cdf(real y, real rate) { return -expm1(-times_rate__(y, rate)); }
real exponential_lccdf(real y, real rate) { return -times_rate__(y, rate); }

real exponential_lcdf(real y, real rate) {
  real hazard = times_rate__(y, rate);
  return is_half_line_end__(y) ? log1m_exp(-y) : log1m_exp(-hazard);
}

real exponential_rng(real rate) {
  check_rate__(rate);
  return draw_exponential__() / rate;
}

// Gamma

real gamma_lpdf(real y, real shape, real rate) {
  check_positive__(y);
  check_shape__(shape);
  check_rate__(rate);
  return (shape - 1) * log(y) - rate * y + shape * log(rate) - lgamma(shape);
}

// Of the incomplete gamma function, with the checks.
real gamma_argument__(real y, real shape, real rate) {
  check_incomplete_gamma__(shape, y);
  check_rate__(rate);
  return is_half_line_end__(y) ? y : rate * y;
}

real gamma_cdf(real y, real shape, real rate) { return exp(gamma_lcdf(y | shape, rate)); }

real gamma_lcdf(real y, real shape, real rate) {
  return log_gamma_p__(shape, gamma_argument__(y, shape, rate));
}

real gamma_lccdf(real y, real shape, real rate) {
  return log_gamma_q__(shape, gamma_argument__(y, shape, rate));
}

real gamma_rng(real shape, real rate) {
  check_shape__(shape);
  check_rate__(rate);
  return draw_gamma__(shape) / rate;
}

// Inverse gamma

real inv_gamma_lpdf(real y, real shape, real scale) {
  check_shape_scale__(shape, scale);
  if (y <= 0) return negative_infinity();
  return -(shape + 1) * log(y) - scale / y + shape * log(scale) - lgamma(shape);
}

real inv_gamma_argument__(real y, real shape, real scale) {
  check_incomplete_gamma__(shape, y);
  check_scale__(scale);
  return is_half_line_end__(y) ? 1 / y : scale / y;
}

real inv_gamma_cdf(real y, real shape, real scale) { return exp(inv_gamma_lcdf(y | shape, scale)); }

real inv_gamma_lcdf(real y, real shape, real scale) {
  return log_gamma_q__(shape, inv_gamma_argument__(y, shape, scale));
}

real inv_gamma_lccdf(real y, real shape, real scale) {
  return log_gamma_p__(shape, inv_gamma_argument__(y, shape, scale));
}

real inv_gamma_rng(real shape, real scale) {
  check_shape_scale__(shape, scale);
  return scale / draw_gamma__(shape);
}

// The chi-square families, as gammas and inverse gammas.

real half_freedom__(real nu) {
  check_freedom__(nu);
  return 0.5 * nu;
}

real chi_square_lpdf(real y, real nu) {
  check_nonnegative__(y);
  real shape = half_freedom__(nu);
  return lmultiply(shape - 1, y) - 0.5 * y - shape * log2() - lgamma(shape);
}

real chi_square_cdf(real y, real nu) { return gamma_cdf(y | half_freedom__(nu), 0.5); }
real chi_square_lcdf(real y, real nu) { return gamma_lcdf(y | half_freedom__(nu), 0.5); }
real chi_square_lccdf(real y, real nu) { return gamma_lccdf(y | half_freedom__(nu), 0.5); }
real chi_square_rng(real nu) { return gamma_rng(half_freedom__(nu), 0.5); }

real inv_chi_square_lpdf(real y, real nu) { return inv_gamma_lupdf(y | half_freedom__(nu), 0.5); }
real inv_chi_square_cdf(real y, real nu) { return inv_gamma_cdf(y | half_freedom__(nu), 0.5); }
real inv_chi_square_lcdf(real y, real nu) { return inv_gamma_lcdf(y | half_freedom__(nu), 0.5); }
real inv_chi_square_lccdf(real y, real nu) { return inv_gamma_lccdf(y | half_freedom__(nu), 0.5); }
real inv_chi_square_rng(real nu) { return inv_gamma_rng(half_freedom__(nu), 0.5); }

// The inverse gamma's scale.
real half_sum_of_squares__(real nu, real s) {
  check_scale__(s);
  return half_freedom__(nu) * square(s);
}

real scaled_inv_chi_square_lpdf(real y, real nu, real s) {
  return inv_gamma_lupdf(y | 0.5 * nu, half_sum_of_squares__(nu, s));
}

real scaled_inv_chi_square_cdf(real y, real nu, real s) {
  return inv_gamma_cdf(y | 0.5 * nu, half_sum_of_squares__(nu, s));
}

real scaled_inv_chi_square_lcdf(real y, real nu, real s) {
  return inv_gamma_lcdf(y | 0.5 * nu, half_sum_of_squares__(nu, s));
}

real scaled_inv_chi_square_lccdf(real y, real nu, real s) {
  return inv_gamma_lccdf(y | 0.5 * nu, half_sum_of_squares__(nu, s));
}

real scaled_inv_chi_square_rng(real nu, real s) {
  return inv_gamma_rng(0.5 * nu, half_sum_of_squares__(nu, s));
}

// The families of (y / scale)^shape: Weibull, Frechet, Rayleigh and log-logistic.

// log((y / scale)^shape), and its inverse.
real log_power__(real y, real shape, real scale) {
  check_shape_scale__(shape, scale);
  real log_y = checked_log__(y);
  return is_half_line_end__(y) ? log_y : shape * (log_y - log(scale));
}

real from_log_power__(real log_power, real shape, real scale) {
  check_shape_scale__(shape, scale);
  return scale * exp(log_power / shape);
}

real weibull_lpdf(real y, real shape, real scale) {
  check_shape_scale__(shape, scale);
  if (y < 0) return negative_infinity();
  return lmultiply(shape - 1, y) - exp(log_power__(y, shape, scale)) + log(shape) - shape * log(scale);
}

real weibull_cdf(real y, real shape, real scale) { return inv_cloglog(log_power__(y, shape, scale)); }
real weibull_lcdf(real y, real shape, real scale) { return log_inv_cloglog__(log_power__(y, shape, scale)); }
real weibull_lccdf(real y, real shape, real scale) { return -exp(log_power__(y, shape, scale)); }
real weibull_rng(real shape, real scale) { return from_log_power__(log(draw_exponential__()), shape, scale); }

real frechet_lpdf(real y, real shape, real scale) {
  check_positive__(y);
  return -exp(-log_power__(y, shape, scale)) - (shape + 1) * log(y) + log(shape) + shape * log(scale);
}

real frechet_cdf(real y, real shape, real scale) { return exp(frechet_lcdf(y | shape, scale)); }
real frechet_lcdf(real y, real shape, real scale) { return -exp(-log_power__(y, shape, scale)); }

real frechet_lccdf(real y, real shape, real scale) {
  return log_inv_cloglog__(-log_power__(y, shape, scale));
}

real frechet_rng(real shape, real scale) {
  return from_log_power__(-log(draw_exponential__()), shape, scale);
}

real rayleigh_hazard__(real y, real sigma) {
  check_nonnegative__(y);
  check_scale__(sigma);
  return is_half_line_end__(y) ? y : 0.5 * square(y / sigma);
}

real rayleigh_lpdf(real y, real sigma) {
  check_positive__(y);
  return -rayleigh_hazard__(y, sigma) + log(y) - 2 * log(sigma);
}

real rayleigh_cdf(real y, real sigma) { return -expm1(-rayleigh_hazard__(y, sigma)); }
real rayleigh_lcdf(real y, real sigma) { return log1m_exp(-rayleigh_hazard__(y, sigma)); }
real rayleigh_lccdf(real y, real sigma) { return -rayleigh_hazard__(y, sigma); }
real rayleigh_rng(real sigma) { return rescaled__(sqrt(2 * draw_exponential__()), 0, sigma); }

real loglogistic_lpdf(real y, real scale, real shape) {
  check_positive__(y);
  return logistic_log_density__(log_power__(y, shape, scale)) + log(shape) - log(y);
}

real loglogistic_cdf(real y, real scale, real shape) { return inv_logit(log_power__(y, shape, scale)); }

real loglogistic_rng(real scale, real shape) {
  return from_log_power__(logit(draw_uniform__()), shape, scale);
}

// Pareto

real pareto_lpdf(real y, real y_min, real alpha) {
  check_shape_scale__(alpha, y_min);
  if (y < y_min) return negative_infinity();
  return -(alpha + 1) * log(y) + log(alpha) + alpha * log(y_min);
}

real pareto_cdf(real y, real y_min, real alpha) { return -expm1(pareto_lccdf(y | y_min, alpha)); }
real pareto_lcdf(real y, real y_min, real alpha) { return log1m_exp(pareto_lccdf(y | y_min, alpha)); }

real pareto_lccdf(real y, real y_min, real alpha) {
  real log_power = log_power__(y, alpha, y_min);
  return y <= y_min ? 0 : -log_power;
}

real pareto_rng(real y_min, real alpha) { return from_log_power__(draw_exponential__(), alpha, y_min); }

// log(1 + (y - mu) / lambda), whose multiples the tail and the density are.
real pareto_type_2_log_base__(real y, real mu, real lambda, real alpha) {
  require__(y >= mu, "the value must be at least the location", y, mu);
  check_shape__(alpha);
  return log1p(standardised__(y, mu, lambda));
}

real pareto_type_2_lpdf(real y, real mu, real lambda, real alpha) {
  return -(alpha + 1) * pareto_type_2_log_base__(y, mu, lambda, alpha) + log(alpha) - log(lambda);
}

real pareto_type_2_cdf(real y, real mu, real lambda, real alpha) {
  return -expm1(pareto_type_2_lccdf(y | mu, lambda, alpha));
}

real pareto_type_2_lcdf(real y, real mu, real lambda, real alpha) {
  real log_tail = pareto_type_2_lccdf(y | mu, lambda, alpha);
  return y == mu ? negative_infinity() : log1m_exp(log_tail);
}

real pareto_type_2_lccdf(real y, real mu, real lambda, real alpha) {
  real log_base = pareto_type_2_log_base__(y, mu, lambda, alpha);
  return is_end__(y) ? -y : -alpha * log_base;
}

real pareto_type_2_rng(real mu, real lambda, real alpha) {
  check_shape__(alpha);
  return rescaled__(expm1(draw_exponential__() / alpha), mu, lambda);
}

// Wiener first passage time

// The log density of the time at which a driftless process, from `start`, leaves (0, 1) through 0.
// Navarro and Fuss, "Fast and accurate calculations for first-passage times in Wiener diffusion
// models" (2009), with enough terms of each series for every digit on its side of the switch.
real wiener_log_unit_density__(real t, real start) {
  if (t > 0.5) {
    real decay = 0.5 * square(pi()) * t;
    return log(pi() * sum__(k, 4, k * exp((1 - k * k) * decay) * sin(k * pi() * start))) - decay;
  }
  real total = 0;
  for (k in -3:3) total += (start + 2 * k) * exp(-2 * k * (start + k) / t);
  return log(total) - 0.5 * (square(start) / t + 3 * log(t) + log(2 * pi()));
}

real wiener_lpdf(real y, real alpha, real tau, real beta, real delta, real drift_sd) {
  require__(alpha > 0, "the boundary separation must be positive", alpha);
  require__(tau >= 0 && y > tau, "the value must exceed the nondecision time, which is at least 0", y, tau);
  require__(beta >= 0 && beta <= 1, "the bias must be from 0 to 1", beta);
  require__(drift_sd >= 0, "the drift's standard deviation must be at least 0", drift_sd);
  real t = y - tau, distance = alpha * (1 - beta), spread = 1 + square(drift_sd) * t;
  return wiener_log_unit_density__(t / square(alpha), 1 - beta) - 2 * log(alpha) - 0.5 * log(spread)
         + (square(drift_sd * distance) + delta * (2 * distance - delta * t)) / (2 * spread);
}

real wiener_lpdf(real y, real alpha, real tau, real beta, real delta) {
  return wiener_lupdf(y | alpha, tau, beta, delta, 0);
}
