// Distributions on the whole line.

real std_normal_lpdf(real y) { return -0.5 * square(y) - 0.5 * log(2 * pi()); }
real std_normal_cdf(real y) { return Phi(y); }
real std_normal_lcdf(real y) { return log_Phi__(y); }
real std_normal_lccdf(real y) { return log_Phi__(-y); }
real std_normal_rng() { return draw_normal__(); }

real normal_lpdf(real y, real mu, real sigma) {
  check_scale__(sigma);
  return -0.5 * square((y - mu) / sigma) - log(sigma) - 0.5 * log(2 * pi());
}

real normal_cdf(real y, real mu, real sigma) { return Phi(standardised__(y, mu, sigma)); }
real normal_lcdf(real y, real mu, real sigma) { return log_Phi__(standardised__(y, mu, sigma)); }
real normal_lccdf(real y, real mu, real sigma) { return log_Phi__(-standardised__(y, mu, sigma)); }
real normal_rng(real mu, real sigma) { return rescaled__(draw_normal__(), mu, sigma); }

// Student's t

real student_t_lpdf(real y, real nu, real mu, real sigma) {
  check_freedom__(nu);
  check_scale__(sigma);
  return -0.5 * (nu + 1) * log1p(square((y - mu) / sigma) / nu) - log(sigma)
         + lgamma_rise__(0.5 * nu, 0.5) - 0.5 * log(nu) - 0.5 * log(pi());
}

real student_t_log_mass__(real z, real nu) {
  check_freedom__(nu);
  if (is_inf(z)) return z > 0 ? 0 : negative_infinity();
  // The incomplete beta function has no derivative at the centre.
  if (fabs(z) < 1e-10) return 2 * z * exp(student_t_lpdf(0 | nu, 0, 1)) - log2();
  real total = nu + square(z);
  real log_tail = log_beta_mass__(0.5 * nu, 0.5, nu / total, square(z) / total) - log2();
  return z < 0 ? log_tail : log1m(exp(log_tail));
}

real student_t_cdf(real y, real nu, real mu, real sigma) {
  return exp(student_t_lcdf(y | nu, mu, sigma));
}

real student_t_lcdf(real y, real nu, real mu, real sigma) {
  return student_t_log_mass__(standardised__(y, mu, sigma), nu);
}

real student_t_lccdf(real y, real nu, real mu, real sigma) {
  return student_t_log_mass__(-standardised__(y, mu, sigma), nu);
}

real student_t_rng(real nu, real mu, real sigma) {
  return rescaled__(draw_normal__() * sqrt(nu / chi_square_rng(nu)), mu, sigma);
}

// Cauchy

real cauchy_lpdf(real y, real mu, real sigma) {
  check_scale__(sigma);
  return -log1p(square((y - mu) / sigma)) - log(sigma) - log(pi());
}

real cauchy_log_mass__(real z) {
  real tail = atan2(1, -minus_abs__(z)) / pi();
  return z > 0 ? log1m(tail) : log(tail);
}

real cauchy_cdf(real y, real mu, real sigma) { return atan2(1, -standardised__(y, mu, sigma)) / pi(); }
real cauchy_lcdf(real y, real mu, real sigma) { return cauchy_log_mass__(standardised__(y, mu, sigma)); }
real cauchy_lccdf(real y, real mu, real sigma) { return cauchy_lcdf(-y | -mu, sigma); }
real cauchy_rng(real mu, real sigma) { return rescaled__(tan(pi() * (draw_uniform__() - 0.5)), mu, sigma); }

// Logistic

real logistic_log_density__(real z) { return minus_abs__(z) - 2 * log1p(exp_minus_abs__(z)); }

real logistic_lpdf(real y, real mu, real sigma) {
  check_scale__(sigma);
  return logistic_log_density__((y - mu) / sigma) - log(sigma);
}

real logistic_cdf(real y, real mu, real sigma) { return inv_logit(standardised__(y, mu, sigma)); }
real logistic_lcdf(real y, real mu, real sigma) { return log_inv_logit(standardised__(y, mu, sigma)); }
real logistic_lccdf(real y, real mu, real sigma) { return logistic_lcdf(-y | -mu, sigma); }
real logistic_rng(real mu, real sigma) { return rescaled__(logit(draw_uniform__()), mu, sigma); }

// Gumbel

real gumbel_lpdf(real y, real mu, real beta) {
  check_scale__(beta);
  real z = (y - mu) / beta;
  return -z - exp(-z) - log(beta);
}

real gumbel_cdf(real y, real mu, real beta) { return exp(gumbel_lcdf(y | mu, beta)); }
real gumbel_lcdf(real y, real mu, real beta) { return -exp(-standardised__(y, mu, beta)); }
real gumbel_lccdf(real y, real mu, real beta) { return log_inv_cloglog__(-standardised__(y, mu, beta)); }
real gumbel_rng(real mu, real beta) { return rescaled__(-log(draw_exponential__()), mu, beta); }

// Double exponential

real double_exponential_lpdf(real y, real mu, real sigma) {
  check_scale__(sigma);
  return -fabs(y - mu) / sigma - log(sigma) - log2();
}

real double_exponential_cdf(real y, real mu, real sigma) {
  return exp(double_exponential_lcdf(y | mu, sigma));
}

real double_exponential_lcdf(real y, real mu, real sigma) {
  return skew_double_exponential_lcdf(y | mu, sigma, 0.5);
}

real double_exponential_lccdf(real y, real mu, real sigma) {
  return double_exponential_lcdf(-y | -mu, sigma);
}

real double_exponential_rng(real mu, real sigma) { return skew_double_exponential_rng(mu, sigma, 0.5); }

// Skew double exponential

void check_skewness__(real tau) { require__(tau >= 0 && tau <= 1, "the skewness must be from 0 to 1", tau); }

real skew_double_exponential_lpdf(real y, real mu, real sigma, real tau) {
  check_scale__(sigma);
  check_skewness__(tau);
  return -2 * (y < mu ? 1 - tau : tau) * fabs(y - mu) / sigma + log(tau * (1 - tau)) - log(sigma) + log2();
}

real skew_double_exponential_cdf(real y, real mu, real sigma, real tau) {
  return exp(skew_double_exponential_lcdf(y | mu, sigma, tau));
}

real skew_double_exponential_lcdf(real y, real mu, real sigma, real tau) {
  check_skewness__(tau);
  real z = standardised__(y, mu, sigma);
  if (is_end__(y)) return y > 0 ? 0 : y;
  return z < 0 ? log(tau) + 2 * (1 - tau) * z : log1m((1 - tau) * exp(-2 * tau * z));
}

real skew_double_exponential_lccdf(real y, real mu, real sigma, real tau) {
  check_skewness__(tau);
  return skew_double_exponential_lcdf(-y | -mu, sigma, 1 - tau);
}

real skew_double_exponential_rng(real mu, real sigma, real tau) {
  check_skewness__(tau);
  real u = draw_uniform__();
  return rescaled__(0.5 * (u < tau ? log(u / tau) / (1 - tau) : log((1 - tau) / (1 - u)) / tau), mu, sigma);
}

// Skew normal

real skew_normal_lpdf(real y, real xi, real omega, real alpha) {
  check_scale__(omega);
  real z = (y - xi) / omega;
  return -0.5 * square(z) + log_Phi__(alpha * z) - log(omega) - 0.5 * log(0.5 * pi());
}

// Phi(z) - 2 T(z, alpha) cancels in the short tail, z < 0 < alpha. There it is the integral from
// alpha to infinity of Owen's integrand, which this takes over s = z^2 (x^2 - alpha^2) / 2, by the
// trapezoidal rule in t, where s = exp(t - exp(-t)).
real skew_normal_log_short_tail__(real z, real alpha) {
  real total = 0;
  for (i in -18:20) {
    real t = 0.2 * i, s = exp(t - exp(-t));
    real x_squared = square(alpha) + 2 * s / square(z);
    total += 0.2 * s * (1 + exp(-t)) * exp(-s) / (sqrt(x_squared) * (1 + x_squared));
  }
  return log(total / (pi() * square(z))) - 0.5 * square(z) * (1 + square(alpha));
}

// For z <= 0.
real skew_normal_log_tail__(real z, real alpha) {
  if (fabs(alpha * z) < 2) return log(Phi(z) - 2 * owens_t(z, alpha));
  real short_tail = skew_normal_log_short_tail__(z, alpha);
  return alpha > 0 ? short_tail : log_diff_exp(log2() + log_Phi__(z), short_tail);
}

real skew_normal_cdf(real y, real xi, real omega, real alpha) {
  return exp(skew_normal_lcdf(y | xi, omega, alpha));
}

real skew_normal_lcdf(real y, real xi, real omega, real alpha) {
  real z = standardised__(y, xi, omega);
  if (is_end__(y)) return y > 0 ? 0 : y;
  real log_tail = skew_normal_log_tail__(minus_abs__(z), z > 0 ? -alpha : alpha);
  return z > 0 ? log1m_exp(log_tail) : log_tail;
}

real skew_normal_lccdf(real y, real xi, real omega, real alpha) {
  return skew_normal_lcdf(-y | -xi, omega, -alpha);
}

real skew_normal_rng(real xi, real omega, real alpha) {
  return rescaled__((alpha * fabs(draw_normal__()) + draw_normal__()) / hypot(1, alpha), xi, omega);
}

// Exponentially modified normal

// The log of the density over the rate, which is also the mass that the exponential carries past y.
real exp_mod_normal_log_carried__(real y, real mu, real sigma, real lambda) {
  check_scale__(sigma);
  check_rate__(lambda);
  if (is_end__(y)) return negative_infinity();
  real z = (y - mu) / sigma, spread = lambda * sigma;
  return spread * (0.5 * spread - z) + log_Phi__(z - spread);
}

real exp_mod_normal_lpdf(real y, real mu, real sigma, real lambda) {
  return exp_mod_normal_log_carried__(y, mu, sigma, lambda) + log(lambda);
}

real exp_mod_normal_cdf(real y, real mu, real sigma, real lambda) {
  return exp(exp_mod_normal_lcdf(y | mu, sigma, lambda));
}

real exp_mod_normal_lcdf(real y, real mu, real sigma, real lambda) {
  return log_diff_exp(normal_lcdf(y | mu, sigma), exp_mod_normal_log_carried__(y, mu, sigma, lambda));
}

real exp_mod_normal_lccdf(real y, real mu, real sigma, real lambda) {
  return log_sum_exp(normal_lccdf(y | mu, sigma), exp_mod_normal_log_carried__(y, mu, sigma, lambda));
}

real exp_mod_normal_rng(real mu, real sigma, real lambda) {
  return normal_rng(mu, sigma) + exponential_rng(lambda);
}
