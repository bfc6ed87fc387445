// What functions require of a matrix.

// How far a sum, a norm or a mirrored element may be from its exact value.
real tolerance__() { return 1e-8; }

void require_square__(matrix x) { same_size__(rows(x), cols(x), "the rows and columns"); }

void require_symmetric__(matrix x) {
  require_square__(x);
  for (i in 2:rows(x))
    for (j in 1:i - 1)
      require__(abs(x[i, j] - x[j, i]) <= tolerance__(), "the matrix must be symmetric", x[i, j],
                x[j, i]);
}

void require_lower_triangle__(matrix L) {
  for (i in 1:rows(L))
    for (j in i + 1:cols(L))
      require__(L[i, j] == 0, "a Cholesky factor must be 0 above its diagonal", L[i, j]);
}

void require_definite__(matrix x) {
  matrix[rows(x), cols(x)] unused = cholesky_decompose(x);
}

void require_semidefinite__(matrix x) {
  matrix[rows(x), cols(x)] unused = ldl_decompose__(x);
}
