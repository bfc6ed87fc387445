// Constants, comparisons and arithmetic.

real pi() { return 3.141592653589793; }
real e() { return 2.718281828459045; }
real sqrt2() { return 1.4142135623730951; }
real log2() { return 0.6931471805599453; }
real log10() { return 2.302585092994046; }
real machine_precision() { return 2.220446049250313e-16; }
real not_a_number() { return 0.0 / 0.0; }
real positive_infinity() { return 1.0 / 0.0; }
real negative_infinity() { return -1.0 / 0.0; }

int is_nan(real x) { return x != x; }
int is_inf(real x) { return fabs(x) == positive_infinity(); }
real step(real x) { return x < 0 ? 0 : 1; }
int int_step(real x) { return x > 0; }

int to_int(real x) {
  require__(x > -2147483649.0 && x < 2147483648.0, "the value must be within the range of an int", x);
  return as_int__(x);
}

real abs(real x) { return fabs(x); }
int abs(int x) { return x < 0 ? -x : x; }
int min(int a, int b) { return a < b ? a : b; }
int max(int a, int b) { return a > b ? a : b; }

// At a tie the gradient goes to b, unless that is data.
real fmin(real a, real b) { return (is_data__(b) ? a <= b : a < b) || is_nan(b) ? a : b; }
real fmax(real a, real b) { return (is_data__(b) ? a >= b : a > b) || is_nan(b) ? a : b; }
real fdim(real a, real b) { return a <= b ? 0 : a - b; }

real square(real x) { return x * x; }
real inv(real x) { return 1 / x; }
real inv_sqrt(real x) { return 1 / sqrt(x); }
real inv_square(real x) { return 1 / (x * x); }
real exp2(real x) { return pow(2, x); }
real ldexp(real x, int power) { return x * exp2(power); }
real fma(real a, real b, real c) { return a * b + c; }

// Scaling by a power of 2, which is exact, keeps the squares from overflowing or underflowing.
real hypot(real a, real b) {
  real extent = fabs(a) + fabs(b);
  real unit = extent > 1e150 ? exp2(600) : extent < 1e-150 ? exp2(-600) : 1;
  return unit * sqrt(square(a / unit) + square(b / unit));
}

// The operators, by name.

any plus(any x) { return x; }
any minus(any x) { return -x; }
any add(any a, any b) { return a + b; }
any subtract(any a, any b) { return a - b; }
any multiply(any a, any b) { return a * b; }
any divide(any a, any b) { return a / b; }
any elt_multiply(any a, any b) { return a .* b; }
any elt_divide(any a, any b) { return is__(a, "int") && is__(b, "int") ? a / b : a ./ b; }
int modulus(int a, int b) { return a % b; }

int logical_negation(real x) { return !x; }
int logical_and(real a, real b) { return a && b; }
int logical_or(real a, real b) { return a || b; }
int logical_eq(real a, real b) { return a == b; }
int logical_neq(real a, real b) { return a != b; }
int logical_lt(real a, real b) { return a < b; }
int logical_lte(real a, real b) { return a <= b; }
int logical_gt(real a, real b) { return a > b; }
int logical_gte(real a, real b) { return a >= b; }
