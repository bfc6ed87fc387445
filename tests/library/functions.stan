// Functions that the cases may call.

// A sum in which the order of the elements matters.
real weighted(vector v) {
  real total = 0;
  for (i in 1:rows(v)) total += v[i] * sqrt(i + 1.0);
  return total;
}

// The others differ from it, and so tell a result's type and shape too.
real weighted(row_vector v) { return 2 * weighted(v'); }
real weighted(array[] real v) { return 3 * weighted(to_vector(v)); }

real weighted(matrix m) {
  real total = 10 * rows(m) + cols(m);
  for (i in 1:rows(m))
    for (j in 1:cols(m)) total += m[i, j] * sqrt(i + 2.5 * j);
  return total;
}

real weighted(array[,] real m) { return 5 * weighted(to_matrix(m)); }

real weighted(array[] vector v) {
  real total = 0;
  for (i in 1:size(v)) total += weighted(v[i]) * sqrt(i + 2.0);
  return total;
}

// Matrices from six numbers.
matrix tall(vector x) { return to_matrix(x, 3, 2); }
matrix general(vector x) { return [x[4:6]', x[1:3]', [x[3], 0.5, x[2]]]; }
matrix factor(vector x) { return [[x[1], 0, 0], [x[2], x[3], 0], x[4:6]']; }
matrix covariance(vector x) { return factor(x) * factor(x)'; }
matrix single(vector x) { return [[x[1]]]; }
matrix empty(vector x) { return rep_matrix(x[1], 0, 0); }

vector shares(vector x) { return square(x) / dot_self(x); }
matrix transitions(vector x) { return [shares(x[1:3])', shares(x[2:4])', shares(x[4:6])']; }
array[] vector points(vector x) { return {x[1:2], x[3:4], x[5:6]}; }

// Stan has no hypergeometric_cdf.
real hypergeometric_mass(int y, int n, int a, int b) {
  real mass = 0;
  for (k in 0:y) mass += exp(hypergeometric_lpmf(k | n, a, b));
  return mass;
}
