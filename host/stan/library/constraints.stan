// The transforms from unconstrained values, with their Jacobians, and the checks of each type.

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
  jacobian += log(most - least) + (y > 0 ? -y : y) - 2 * log1p(exp_of_minus_size__(y));
  return least + (most - least) * inv_logit(y);
}

real offset_multiplier_jacobian(real y, real shift, real factor) {
  require__(factor > 0, "the multiplier must be positive", factor);
  jacobian += log(factor);
  return shift + factor * y;
}
