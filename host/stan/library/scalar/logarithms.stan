// Link functions, and arithmetic on the log scale.

real log1m(real x) { return log1p(-x); }
real logit(real p) { return log(p / (1 - p)); }

// -|x| and its exponential, whose derivatives at 0 are those of the side that `x > 0` takes.
real minus_abs__(real x) { return x > 0 ? -x : x; }
real exp_minus_abs__(real x) { return exp(minus_abs__(x)); }

real log1p_exp(real x) { return (x > 0 ? x : 0) + log1p(exp_minus_abs__(x)); }
real log_inv_logit(real x) { return (x > 0 ? 0 : x) - log1p(exp_minus_abs__(x)); }
real log1m_inv_logit(real x) { return -log1p_exp(x); }

real inv_logit(real x) {
  real small = exp_minus_abs__(x);
  return (x > 0 ? 1 : small) / (small + 1);
}

// Maechler, "Accurately computing log(1 - exp(-|a|))" (2012).
real log1m_exp(real x) { return x > -log2() ? log(-expm1(x)) : log1m(exp(x)); }

// Past 7 the result is 1 to every digit, and exp(x) might overflow into the gradient.
real inv_cloglog(real x) { return -expm1(-exp(x > 7 ? 7 : x)); }

// Below -40 the result is x to every digit, and further down exp(x) would underflow.
real log_inv_cloglog__(real x) { return x < -40 ? x : log1m_exp(-exp(x > 7 ? 7 : x)); }

// Two equal infinities are not subtracted, which would give NaN.
real log_sum_exp(real a, real b) {
  real larger = a > b ? a : b, smaller = a > b ? b : a;
  return larger + log1p(exp(is_inf(smaller) ? negative_infinity() : smaller - larger));
}

real log_diff_exp(real a, real b) { return a + log1m_exp(b == negative_infinity() ? b : b - a); }

real log_inv_logit_diff(real a, real b) {
  return log_inv_logit(a) + log1m_inv_logit(b) + log1m_exp(b - a);
}

// One exp and one log, about the larger component that has any weight.
real log_mix(real theta, real a, real b) {
  check_probability__(theta);
  int a_leads = theta == 1 || (a > b && theta > 0);
  real leader = a_leads ? a : b, other = a_leads ? b : a;
  real gap = other == negative_infinity() ? other : other - leader;
  real ratio = exp(gap > 700 ? 700 : gap);
  return leader + log((a_leads ? theta : 1 - theta) + (a_leads ? 1 - theta : theta) * ratio);
}

// Zero where the factor is, whatever the logarithm would be. The logarithm depends on x alone, so
// that it can be tabulated or leave a loop.
real lmultiply(real factor, real x) {
  real log_x = log(x == 0 ? 1 : x);
  return factor * (x == 0 && factor != 0 ? negative_infinity() : log_x);
}

// Likewise, factor * log(1 - x).
real lmultiply_1m__(real factor, real x) {
  real log_rest = log1m(x == 1 ? 0 : x);
  return factor * (x == 1 && factor != 0 ? negative_infinity() : log_rest);
}

real binary_log_loss(int y, real p) { return y ? -log(p) : -log1m(p); }
