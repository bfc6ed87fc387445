// Covariance functions of Gaussian processes. A point is a real or a vector.

// The kinds of kernel, for the functions below.
int exp_quad__() { return 1; }
int exponential__() { return 2; }
int matern32__() { return 3; }
int matern52__() { return 4; }

// The correlation at a distance in length scales, given with its square.
real correlation__(int kind, real apart, real squared) {
  if (kind == exp_quad__()) return exp(-0.5 * squared);
  if (kind == exponential__()) return exp(-apart);
  if (kind == matern32__()) return (1 + sqrt(3) * apart) * exp(-sqrt(3) * apart);
  return (1 + sqrt(5) * apart + 5.0 / 3 * squared) * exp(-sqrt(5) * apart);
}

// With one length scale, the distance between points that are data is data too.
real correlation__(int kind, any x, any y, real scale) {
  return correlation__(kind, distance(x, y) / scale, squared_distance(x, y) * (1 / square(scale)));
}

real correlation__(int kind, vectors x, vectors y, array[] real scales) {
  real squared = dot_self(to_vector(x - y) ./ to_vector(scales));
  return correlation__(kind, sqrt(squared), squared);
}

void check_gp_scales__(real sigma, reals scale) {
  require__(sigma > 0, "the magnitude must be positive", sigma);
  real least = rank__(scale) == 0 ? scale : min(scale);
  require__(least > 0, "the length scale must be positive", least);
}

matrix gp_cov__(int kind, arrays x, arrays y, real sigma, reals scale) {
  check_gp_scales__(sigma, scale);
  return matrix__(i, size(x), j, size(y), square(sigma) * correlation__(kind, x[i], y[j], scale));
}

matrix gp_cov__(int kind, arrays x, real sigma, reals scale) {
  check_gp_scales__(sigma, scale);
  matrix[size(x), size(x)] cov;
  for (i in 1:size(x)) {
    for (j in 1:i - 1) {
      real entry = square(sigma) * correlation__(kind, x[i], x[j], scale);
      cov[i, j] = entry;
      cov[j, i] = entry;
    }
    cov[i, i] = square(sigma);
  }
  return cov;
}

matrix gp_exp_quad_cov(arrays x, real sigma, reals scale) {
  return gp_cov__(exp_quad__(), x, sigma, scale);
}

matrix gp_exp_quad_cov(arrays x, arrays y, real sigma, reals scale) {
  return gp_cov__(exp_quad__(), x, y, sigma, scale);
}

matrix gp_exponential_cov(arrays x, real sigma, reals scale) {
  return gp_cov__(exponential__(), x, sigma, scale);
}

matrix gp_exponential_cov(arrays x, arrays y, real sigma, reals scale) {
  return gp_cov__(exponential__(), x, y, sigma, scale);
}

matrix gp_matern32_cov(arrays x, real sigma, reals scale) {
  return gp_cov__(matern32__(), x, sigma, scale);
}

matrix gp_matern32_cov(arrays x, arrays y, real sigma, reals scale) {
  return gp_cov__(matern32__(), x, y, sigma, scale);
}

matrix gp_matern52_cov(arrays x, real sigma, reals scale) {
  return gp_cov__(matern52__(), x, sigma, scale);
}

matrix gp_matern52_cov(arrays x, arrays y, real sigma, reals scale) {
  return gp_cov__(matern52__(), x, y, sigma, scale);
}

matrix gp_periodic_cov(arrays x, arrays y, real sigma, real scale, real period) {
  check_gp_scales__(sigma, scale);
  require__(period > 0, "the period must be positive", period);
  return matrix__(i, size(x), j, size(y),
                  square(sigma) * exp(-2 * square(sin(pi() * distance(x[i], y[j]) / period) / scale)));
}

matrix gp_periodic_cov(arrays x, real sigma, real scale, real period) {
  return gp_periodic_cov(x, x, sigma, scale, period);
}

matrix gp_dot_prod_cov(arrays x, arrays y, real sigma) {
  require__(sigma >= 0, "sigma must be at least 0", sigma);
  return matrix__(i, size(x), j, size(y),
                  square(sigma) + (rank__(x) == 1 ? x[i] * y[j] : dot_product(x[i], y[j])));
}

matrix gp_dot_prod_cov(arrays x, real sigma) { return gp_dot_prod_cov(x, x, sigma); }
