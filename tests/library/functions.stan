// Functions that the cases may call.

// A sum in which the order of the elements matters.
real weighted(vector v) {
  real total = 0;
  for (i in 1:rows(v)) total += v[i] * sqrt(i + 1.0);
  return total;
}

real hypergeometric_mass(int y, int n, int a, int b) {
  real mass = 0;
  for (k in 0:y) mass += exp(hypergeometric_lpmf(k | n, a, b));
  return mass;
}
