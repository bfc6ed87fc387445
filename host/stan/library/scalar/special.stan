// Special functions.

real Phi_approx(real x) { return inv_logit(x * (0.07056 * square(x) + 1.5976)); }
real inv_erfc(real x) { return -inv_Phi(0.5 * x) / sqrt2(); }

real std_normal_qf(real p) {
  check_probability__(p);
  return inv_Phi(p);
}

real std_normal_log_qf(real log_p) {
  require__(log_p <= 0, "the log probability must be at most 0", log_p);
  if (log_p > -log2()) return -inv_Phi(-expm1(log_p));
  if (log_p > -700 || is_inf(log_p)) return inv_Phi(exp(log_p));
  // Newton's method from the asymptote, with the slope from the series of Mills's ratio.
  real x = -sqrt(-2 * log_p - log(-4 * pi() * log_p));
  for (pass in 1:3) x += (log_Phi__(x) - log_p) / (x + 1 / x);
  return x;
}

// lgamma(x + n) - lgamma(x), for n >= -1. Where the two would cancel, it is the difference of
// their Stirling series (DLMF 5.11.1).
real lgamma_rise__(real x, real n) {
  if (x < 1e4) return lgamma(x + n) - lgamma(x);
  return (x - 0.5) * log1p(n / x) + n * (log(x + n) - 1 - 1 / (12 * x) / (x + n));
}

real log_rising_factorial(real x, real n) {
  require__(x > 0, "the first argument must be positive", x);
  return n < 0 ? -lgamma_rise__(x + n, -n) : lgamma_rise__(x, n);
}

real log_falling_factorial(real x, real n) {
  require__(x > 0, "the first argument must be positive", x);
  return n < 0 ? -lgamma_rise__(x + 1, -n) : lgamma_rise__(x - n + 1, n);
}

// x (x + stride) (x + 2 stride) ..., to n factors.
real stepped_product__(real x, int n, int stride) {
  require__(n >= 0, "the number of factors must be at least 0", n);
  real product = 1;
  for (i in 0:(n - 1)) product *= x + i * stride;
  return product;
}

real rising_factorial(real x, int n) { return stepped_product__(x, n, 1); }
real falling_factorial(real x, int n) { return stepped_product__(x, n, -1); }
int rising_factorial(int x, int n) { return to_int(stepped_product__(x, n, 1)); }
int falling_factorial(int x, int n) { return to_int(stepped_product__(x, n, -1)); }

real lbeta(real a, real b) {
  require__(a >= 0 && b >= 0, "the arguments must be at least 0", a, b);
  real smaller = a < b ? a : b;
  return lgamma(smaller) - lgamma_rise__(a < b ? b : a, smaller);
}

real beta(real a, real b) { return exp(lbeta(a, b)); }

real lchoose(real n, real k) {
  require__(n >= -1 && k >= -1 && k <= n + 1, "k must be from -1 to n + 1, and n at least -1", n, k);
  real fewer = k < n - k ? k : n - k;
  return lgamma_rise__(n - fewer + 1, fewer) - lgamma(fewer + 1);
}

int choose(int n, int k) {
  require__(n >= 0 && k >= 0, "the arguments must be at least 0", n, k);
  return k > n ? 0 : to_int(round(exp(lchoose(n, k))));
}

real lmgamma(int k, real x) {
  return 0.25 * k * (k - 1) * log(pi()) + sum__(j, k, lgamma(x + 0.5 * (1 - j)));
}

void check_incomplete_gamma__(real a, real x) {
  check_shape__(a);
  check_nonnegative__(x);
}

real gamma_p(real a, real x) {
  check_incomplete_gamma__(a, x);
  return x == 0 ? 0 : exp(log_gamma_p__(a, x));
}

real gamma_q(real a, real x) {
  check_incomplete_gamma__(a, x);
  return exp(log_gamma_q__(a, x));
}

// log I_x(a, b), given also rest = 1 - x, whose digits x lacks near 1. The mirrored function serves
// there, unless its complement would underflow.
real log_beta_mass__(real a, real b, real x, real rest) {
  if (x == 0) return negative_infinity();
  if (rest == 0) return 0;
  if (rest < 1e-3 && a * rest < 500 + b) return log1m_exp(log_inc_beta__(b, a, rest));
  return log_inc_beta__(a, b, x);
}

real inc_beta(real a, real b, real x) {
  check_beta__(x, a, b);
  return exp(log_beta_mass__(a, b, x, 1 - x));
}

// Bisection of the log odds, which has no gradient; then one step of Newton's method, which has the
// gradient of the implicit function.
real inv_inc_beta(real a, real b, real p) {
  check_shapes__(a, b);
  check_probability__(p);
  if (p == 0 || p == 1) return p;
  real log_odds = 0;
  for (halving in 1:50) {
    int is_low = log_beta_mass__(a, b, inv_logit(log_odds), inv_logit(-log_odds)) < log(p);
    log_odds += (is_low ? 700 : -700) * exp2(-halving);
  }
  real log_mass = log_beta_mass__(a, b, inv_logit(log_odds), inv_logit(-log_odds));
  real log_slope = a * log_inv_logit(log_odds) + b * log1m_inv_logit(log_odds) - lbeta(a, b);
  return inv_logit(log_odds + (log(p) - log_mass) * exp(log_mass - log_slope));
}

real hypergeometric_1F0(real a, real z) {
  require__(fabs(z) < 1, "the argument must be between -1 and 1", z);
  return exp(-a * log1m(z));
}

// The power series, after Pfaff's transformation (DLMF 15.8.1) for a negative argument. It ends on a
// negligible term, and no sooner than its 20th, since a zero term may still have a slope.
real hypergeometric_2F1(real a, real b, real c, real z) {
  require__(fabs(z) < 1, "the argument must be between -1 and 1", z);
  real w = z < 0 ? z / (z - 1) : z, second = z < 0 ? c - b : b;
  real term = 1, total = 1;
  int k = 0;
  while (k < 20 || fabs(term) > 1e-17 * fabs(total)) {
    term *= (a + k) * (second + k) / ((c + k) * (k + 1)) * w;
    total += term;
    k += 1;
  }
  return z < 0 ? total * exp(-a * log1m(z)) : total;
}

real bessel_first_kind(int order, real x) { return bessel_j__(order, x); }
real bessel_second_kind(int order, real x) { return bessel_y__(order, x); }

real modified_bessel_first_kind(int order, real x) {
  real size = exp(log_modified_bessel_first_kind(abs(order), fabs(x)));
  return x < 0 && order % 2 != 0 ? -size : size;
}

// exp(-x cosh(t)) cosh(order t), with no factor that overflows.
real bessel_k_integrand__(int order, real x, real t) {
  return 0.5 * exp(abs(order) * t - x * cosh(t)) * (1 + exp(-2 * abs(order) * t));
}

// The trapezoidal rule on DLMF 10.32.9, out to where the integrand has died away.
real modified_bessel_second_kind(int order, real x) {
  require__(x > 0, "the argument must be positive", x);
  real width = acosh(1 + (40 + 8 * abs(order)) / x) / 200;
  return width * (0.5 * exp(-x) + sum__(i, 200, bessel_k_integrand__(order, x, i * width)));
}
