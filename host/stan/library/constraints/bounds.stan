// Bounds, offsets and multipliers: the transforms from unconstrained values, with their Jacobians.

real lower_bound_jacobian(real y, real least) {
  if (least == negative_infinity()) return y;
  jacobian += y;
  return least + exp(y);
}

real upper_bound_jacobian(real y, real most) {
  if (most == positive_infinity()) return y;
  jacobian += y;
  return most - exp(y);
}

real lower_upper_bound_jacobian(real y, real least, real most) {
  if (most == positive_infinity()) return lower_bound_jacobian(y, least);
  if (least == negative_infinity()) return upper_bound_jacobian(y, most);
  require__(least < most, "the lower bound must be below the upper one", least, most);
  jacobian += log(most - least) + (y > 0 ? -y : y) - 2 * log1p(exp_minus_abs__(y));
  return least + (most - least) * inv_logit(y);
}

real offset_multiplier_jacobian(real y, real shift, real factor) {
  require__(factor > 0, "the multiplier must be positive", factor);
  jacobian += log(factor);
  return shift + factor * y;
}

real lower_bound_constrain(real y, real least) { return lower_bound_jacobian(y, least); }
real upper_bound_constrain(real y, real most) { return upper_bound_jacobian(y, most); }

real lower_upper_bound_constrain(real y, real least, real most) {
  return lower_upper_bound_jacobian(y, least, most);
}

real offset_multiplier_constrain(real y, real shift, real factor) {
  return offset_multiplier_jacobian(y, shift, factor);
}

real lower_bound_unconstrain(real x, real least) {
  require__(x >= least, "the value must be at least the lower bound", x, least);
  return least == negative_infinity() ? x : log(x - least);
}

real upper_bound_unconstrain(real x, real most) {
  require__(x <= most, "the value must be at most the upper bound", x, most);
  return most == positive_infinity() ? x : log(most - x);
}

real lower_upper_bound_unconstrain(real x, real least, real most) {
  if (most == positive_infinity()) return lower_bound_unconstrain(x, least);
  if (least == negative_infinity()) return upper_bound_unconstrain(x, most);
  return lower_bound_unconstrain(x, least) - upper_bound_unconstrain(x, most);
}

real offset_multiplier_unconstrain(real x, real shift, real factor) {
  require__(factor > 0, "the multiplier must be positive", factor);
  return (x - shift) / factor;
}
