// Reductions and scans.

any sum(sequence x) { return sum__(i, size(x), x[i]); }
real sum(matrix x) { return sum__(i, rows(x), sum(x[i])); }

real prod(sequence x) {
  real product = 1;
  for (factor in x) product *= factor;
  return product;
}

int prod(array[] int x) { return as_int__(prod(to_vector(x))); }
real prod(matrix x) { return prod(to_vector(x)); }

// A NaN anywhere is the result.
real max(sequence x) {
  real greatest = negative_infinity();
  for (value in x) greatest = value <= greatest || is_nan(greatest) ? greatest : value;
  return greatest;
}

int max(array[] int x) {
  require__(size(x) > 0, "the array must not be empty");
  return as_int__(max(to_vector(x)));
}

real max(matrix x) { return max(to_vector(x)); }
real min(sequence x) { return -max(-x); }
int min(array[] int x) { return -max(-x); }
real min(matrix x) { return -max(-x); }

real mean(container x) {
  require__(num_elements(x) > 0, "there must be at least one value");
  return sum(x) / (1.0 * num_elements(x));
}

real variance(container x) {
  real center = mean(x);
  if (num_elements(x) == 1) return 0;
  return dot_self(to_vector(x) - center) / (num_elements(x) - 1);
}

real sd(container x) { return sqrt(variance(x)); }

real dot_product(sequence x, sequence y) {
  same_size__(size(x), size(y), "the sizes of the two vectors");
  return sum__(i, size(x), x[i] * y[i]);
}

real dot_self(sequence x) { return sum__(i, size(x), square(x[i])); }
real norm1(sequence x) { return sum(abs(x)); }
real norm2(sequence x) { return sqrt(dot_self(x)); }
real distance(reals x, reals y) { return sqrt(squared_distance(x, y)); }

real squared_distance(reals x, reals y) {
  return rank__(x) + rank__(y) == 0 ? square(x - y) : dot_self(to_vector(x) - to_vector(y));
}

vector rows_dot_product(matrices x, matrices y) { return to_matrix(x .* y) * ones_vector(cols(x)); }
row_vector columns_dot_product(matrices x, matrices y) { return rows_dot_product(x', y')'; }
vector rows_dot_self(matrices x) { return rows_dot_product(x, x); }
row_vector columns_dot_self(matrices x) { return columns_dot_product(x, x); }

// A number to take out of exponents so that none overflows. The result does not depend on it.
// It is finite even if no element is, so that subtracting it never gives NaN.
real exponent_shift__(sequence x) {
  real greatest = -1e308;
  for (value in x) greatest = held__(value) > greatest ? held__(value) : greatest;
  return greatest < 1e308 ? greatest : 1e308;
}

real log_sum_exp(matrix x) { return log_sum_exp(to_vector(x)); }

real log_sum_exp(sequence x) {
  real shift = exponent_shift__(x);
  return shift + log(sum__(i, size(x), exp(x[i] - shift)));
}

any log_softmax(vectors x) { return x - log_sum_exp(x); }

any softmax(vectors x) {
  vector[size(x)] weight = exp(to_vector(x) - exponent_shift__(x));
  return same_kind__(weight * inv(sum(weight)), x);
}

real log_mix(sequence weights, sequence log_densities) {
  for (p in weights) require__(p >= 0 && p <= 1, "each weight must be from 0 to 1", p);
  return log_sum_exp(log(to_vector(weights)) + to_vector(log_densities));
}

real log_mix(sequence weights, arrays log_densities) {
  return sum__(i, size(log_densities), log_mix(weights, log_densities[i]));
}

any cumulative_sum(sequence x) {
  vector[size(x)] sums;
  real total = 0;
  for (i in 1:size(x)) {
    total += x[i];
    sums[i] = total;
  }
  return same_kind__(sums, x);
}
