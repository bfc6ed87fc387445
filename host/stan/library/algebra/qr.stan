// The QR decomposition. It is Householder's (Golub and Van Loan, "Matrix Computations", 5.2), with
// signs that make the diagonal of R at least 0. Columns are kept as rows, along which the loops run.

// The reflection of x in the vector whose first element is 1 and whose others are `v`.
row_vector reflected__(row_vector x, row_vector v, real factor) {
  real amount = factor * (x[1] + dot_product(v, x[2:]));
  return append_col(x[1] - amount, x[2:] - amount * v);
}

// Row k has column k of R up to the diagonal, then the kth reflection's vector, and last its factor.
matrix householder__(matrix x) {
  int m = rows(x);
  matrix[cols(x), m + 1] packed = append_col(x', zeros_vector(cols(x)));
  for (k in 1:min(m, cols(x))) {
    real first = packed[k, k];
    real rest = dot_self(packed[k, k + 1:m]);
    if (rest == 0) continue;
    real pivot = (first >= 0 ? -1 : 1) * sqrt(square(first) + rest);
    packed[k, k] = pivot;
    packed[k, k + 1:m] /= first - pivot;
    packed[k, m + 1] = (pivot - first) / pivot;
    for (j in k + 1:cols(x))
      packed[j, k:m] = reflected__(packed[j, k:m], packed[k, k + 1:m], packed[k, m + 1]);
  }
  return packed;
}

matrix columns_of_Q__(matrix x, int count) {
  int m = rows(x);
  int reflections = min(m, cols(x));
  matrix[cols(x), m + 1] packed = householder__(x);
  matrix[count, m] Q = rep_matrix(0, count, m);
  for (j in 1:count) {
    Q[j, j] = j <= reflections && packed[j, j] < 0 ? -1 : 1;
    for (back in 1:min(j, reflections)) {
      int k = min(j, reflections) + 1 - back;
      Q[j, k:] = reflected__(Q[j, k:], packed[k, k + 1:m], packed[k, m + 1]);
    }
  }
  return Q';
}

matrix rows_of_R__(matrix x, int count) {
  matrix[cols(x), rows(x) + 1] packed = householder__(x);
  return matrix__(i, count, j, cols(x), j < i ? 0.0 : (packed[i, i] < 0 ? -1 : 1) * packed[j, i]);
}

matrix qr_Q(matrix x) { return columns_of_Q__(x, rows(x)); }
matrix qr_R(matrix x) { return rows_of_R__(x, rows(x)); }
matrix qr_thin_Q(matrix x) { return columns_of_Q__(x, min(rows(x), cols(x))); }
matrix qr_thin_R(matrix x) { return rows_of_R__(x, min(rows(x), cols(x))); }
