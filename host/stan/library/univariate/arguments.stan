// What the distributions share: checks of their arguments, the ends of their supports, and scaling.

void check_scale__(real x) { require__(x > 0, "the scale must be positive", x); }
void check_shape__(real x) { require__(x > 0, "the shape must be positive", x); }
void check_shapes__(real a, real b) { require__(a > 0 && b > 0, "the shapes must be positive", a, b); }
void check_rate__(real x) { require__(x > 0, "the rate must be positive", x); }
void check_freedom__(real x) { require__(x > 0, "the degrees of freedom must be positive", x); }
void check_precision__(real x) { require__(x > 0, "the precision must be positive", x); }
void check_positive__(real y) { require__(y > 0, "the value must be positive", y); }
void check_nonnegative__(real y) { require__(y >= 0, "the value must be at least 0", y); }

void check_probability__(real p) {
  require__(p >= 0 && p <= 1, "the probability must be from 0 to 1", p);
}

void check_shape_scale__(real shape, real scale) {
  check_shape__(shape);
  check_scale__(scale);
}

// Truncation and censoring call the cumulative functions at the very ends of a support. There the
// value must not meet a parameter, or zero times infinity would spoil the gradient.
int is_end__(real y) { return is_data__(y) && is_inf(y); }
int is_half_line_end__(real y) { return is_data__(y) && (y == 0 || is_inf(y)); }

real standardised__(real y, real mu, real sigma) {
  check_scale__(sigma);
  return is_end__(y) ? y : (y - mu) / sigma;
}

// A draw from a location and scale family, given a standard one.
real rescaled__(real z, real mu, real sigma) {
  require__(fabs(mu) < positive_infinity(), "the location must be finite", mu);
  check_scale__(sigma);
  return mu + sigma * z;
}
