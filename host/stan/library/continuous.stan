// Continuous distributions.

real normal_lpdf(real y, real mu, real sigma) {
  require__(sigma > 0, "the scale must be positive", sigma);
  return -0.5 * square((y - mu) / sigma) - log(sigma) - 0.5 * log(2 * pi());
}

real normal_rng(real mu, real sigma) {
  require__(sigma > 0, "the scale must be positive", sigma);
  return mu + sigma * draw_normal__();
}

real std_normal_lpdf(real y) { return -0.5 * square(y) - 0.5 * log(2 * pi()); }

real cauchy_lpdf(real y, real mu, real sigma) {
  require__(sigma > 0, "the scale must be positive", sigma);
  return -log1p(square((y - mu) / sigma)) - log(sigma) - log(pi());
}

real exponential_lpdf(real y, real rate) {
  require__(y >= 0, "the value must be at least 0", y);
  require__(rate > 0, "the rate must be positive", rate);
  return log(rate) - rate * y;
}

real uniform_lpdf(real y, real least, real most) {
  require__(least < most, "the lower bound must be below the upper one", least, most);
  require__(y >= least && y <= most, "the value must be within the bounds", y);
  return 0 - log(most - least);
}

real pareto_lpdf(real y, real y_min, real alpha) {
  require__(y_min > 0, "the minimum must be positive", y_min);
  require__(alpha > 0, "the shape must be positive", alpha);
  require__(y >= y_min, "the value must be at least the minimum", y, y_min);
  return log(alpha) + alpha * log(y_min) - (alpha + 1) * log(y);
}

real beta_lpdf(real y, real a, real b) {
  require__(a > 0 && b > 0, "the shapes must be positive", a, b);
  require__(y >= 0 && y <= 1, "the value must be from 0 to 1", y);
  return lmultiply(a - 1, y) + lmultiply_1m__(b - 1, y) - lgamma(a) - lgamma(b) + lgamma(a + b);
}
