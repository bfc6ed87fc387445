// Constrained vectors. The transforms are Stan's, so that unconstrained values mean the same.

int ordered_free_size__(int n) { return n; }
int positive_ordered_free_size__(int n) { return n; }
int unit_vector_free_size__(int n) { return n; }
int simplex_free_size__(int n) { return n - 1; }
int sum_to_zero_vector_free_size__(int n) { return n - 1; }

vector ordered_constrain__(vector y, int n) { return ordered_jacobian(y); }
vector positive_ordered_constrain__(vector y, int n) { return positive_ordered_jacobian(y); }
vector unit_vector_constrain__(vector y, int n) { return unit_vector_jacobian(y); }
vector simplex_constrain__(vector y, int n) { return simplex_jacobian(y); }
vector sum_to_zero_vector_constrain__(vector y, int n) { return sum_to_zero_jacobian(y); }

vector ordered_constrain(vector y) { return ordered_jacobian(y); }
vector positive_ordered_constrain(vector y) { return positive_ordered_jacobian(y); }
vector unit_vector_constrain(vector y) { return unit_vector_jacobian(y); }
vector simplex_constrain(vector y) { return simplex_jacobian(y); }
vector sum_to_zero_constrain(vector y) { return sum_to_zero_jacobian(y); }

vector ordered_jacobian(vector y) {
  jacobian += sum(y[2:]);
  return cumulative_sum(vector__(i, size(y), i == 1 ? y[i] : exp(y[i])));
}

vector positive_ordered_jacobian(vector y) {
  jacobian += sum(y);
  return cumulative_sum(exp(y));
}

vector unit_vector_jacobian(vector y) {
  real squared_length = dot_self(y);
  require__(squared_length > 0, "the unconstrained vector must not be zero");
  jacobian += -0.5 * squared_length;
  return y / sqrt(squared_length);
}

// The coordinates are those of the Helmert basis, which is orthonormal: there is no Jacobian.
vector sum_to_zero_jacobian(vector y) {
  int n = size(y);
  vector[n] weight = vector__(i, n, y[i] * inv_sqrt(i * (i + 1.0)));
  vector[n + 1] z;
  real from_here = 0;
  for (k in 1:n) {
    int i = n + 1 - k;
    z[i + 1] = from_here - i * weight[i];
    from_here += weight[i];
  }
  z[1] = from_here;
  return z;
}

// The inverse of the isometric log-ratio transform.
vector simplex_jacobian(vector y) {
  int n = size(y) + 1;
  vector[n] z = sum_to_zero_jacobian(y);
  real shift = exponent_shift__(z);
  vector[n] weight = exp(z - shift);
  real total = sum(weight);
  jacobian += 0.5 * log(n) - n * (shift + log(total));
  return weight * inv(total);
}

vector ordered_unconstrain(vector x) {
  ordered_check__(x);
  return vector__(i, size(x), i == 1 ? x[i] : log(x[i] - x[i - 1]));
}

vector positive_ordered_unconstrain(vector x) {
  positive_ordered_check__(x);
  return vector__(i, size(x), log(i == 1 ? x[i] : x[i] - x[i - 1]));
}

vector unit_vector_unconstrain(vector x) {
  unit_vector_check__(x);
  return x;
}

// These ignore a constant that is added to every element.
vector helmert_coordinates__(vector z) {
  vector[size(z)] up_to = cumulative_sum(z);
  return vector__(i, size(z) - 1, (up_to[i] - i * z[i + 1]) * inv_sqrt(i * (i + 1.0)));
}

vector sum_to_zero_unconstrain(vector x) {
  sum_to_zero_vector_check__(x);
  return helmert_coordinates__(x);
}

vector simplex_unconstrain(vector x) {
  simplex_check__(x);
  return helmert_coordinates__(log(x));
}

void ordered_check__(sequence x) {
  for (i in 2:size(x))
    require__(x[i] > x[i - 1], "each element must exceed the one before", x[i], x[i - 1]);
}

void positive_ordered_check__(vector x) {
  if (size(x) > 0) require__(x[1] >= 0, "the first element must be at least 0", x[1]);
  ordered_check__(x);
}

void unit_vector_check__(vectors x) {
  real squared_length = dot_self(x);
  require__(abs(squared_length - 1) <= tolerance__(), "the squares must sum to 1", squared_length);
}

void simplex_check__(sequence x) {
  real total = sum(x);
  require__(abs(total - 1) <= tolerance__(), "the sum of a simplex must be 1", total);
  for (p in x) require__(p >= 0, "each element of a simplex must be at least 0", p);
}

void sum_to_zero_vector_check__(vectors x) {
  real total = sum(x);
  require__(abs(total) <= tolerance__(), "the sum must be 0", total);
}
