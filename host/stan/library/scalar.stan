// Functions of scalars, over the primitives.

real pi() { return 3.141592653589793; }
real not_a_number() { return 0.0 / 0.0; }
real positive_infinity() { return 1.0 / 0.0; }
real negative_infinity() { return -1.0 / 0.0; }

real square(real x) { return x * x; }
real inv(real x) { return 1 / x; }
real abs(real x) { return fabs(x); }
int abs(int x) { return x < 0 ? -x : x; }
real log1m(real x) { return log1p(-x); }
real logit(real p) { return log(p / (1 - p)); }

// exp(-|x|), whose derivative at 0 is that of the side that the callers' `x > 0` takes.
real exp_of_minus_size__(real x) { return exp(x > 0 ? -x : x); }

real log1p_exp(real x) { return (x > 0 ? x : 0) + log1p(exp_of_minus_size__(x)); }
real log_inv_logit(real x) { return (x > 0 ? 0 : x) - log1p(exp_of_minus_size__(x)); }
real log1m_inv_logit(real x) { return -log1p_exp(x); }

real inv_logit(real x) {
  real small = exp_of_minus_size__(x);
  return (x > 0 ? 1 : small) / (small + 1);
}

// Zero where the factor is, whatever the logarithm would be.
real lmultiply(real factor, real x) { return factor * log(factor == 0 && x == 0 ? 1 : x); }
real lmultiply_1m__(real factor, real x) { return factor * log1m(factor == 0 && x == 1 ? 0 : x); }

real lbeta(real a, real b) { return lgamma(a) + lgamma(b) - lgamma(a + b); }
real lchoose(real n, real k) { return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1); }
