// Products, factorisations and solves.

real dot_product(sequence x, sequence y) {
  same_size__(size(x), size(y), "the sizes of the two vectors");
  return sum__(i, size(x), x[i] * y[i]);
}

// The operator * between vectors and matrices.
any matrix_product__(matrices a, matrices b) {
  same_size__(cols(a), rows(b), "the columns on the left and the rows on the right");
  if (is__(a, "vector")) return matrix__(i, rows(a), j, cols(b), a[i] * b[j]);
  if (is__(a, "row_vector") && is__(b, "vector")) return dot_product(a, b);
  if (is__(a, "row_vector")) return row_vector__(j, cols(b), dot_product(a, b[:, j]));
  if (is__(b, "vector")) return vector__(i, rows(a), dot_product(a[i], b));
  return matrix__(i, rows(a), j, cols(b), dot_product(a[i], b[:, j]));
}
