// What functions require of a matrix.

// How far a sum, a norm or a mirrored element may be from its exact value.
real tolerance__() { return 1e-8; }

void check_square__(matrix x) { same_size__(rows(x), cols(x), "the rows and columns"); }

void check_symmetric__(matrix x) {
  check_square__(x);
  for (i in 2:rows(x))
    for (j in 1:i - 1)
      require__(abs(x[i, j] - x[j, i]) <= tolerance__(), "the matrix must be symmetric", x[i, j],
                x[j, i]);
}

void check_lower_triangle__(matrix L) {
  for (i in 1:rows(L))
    for (j in i + 1:cols(L))
      require__(L[i, j] == 0, "a Cholesky factor must be 0 above its diagonal", L[i, j]);
}

void check_square_factor__(matrix L) {
  check_square__(L);
  cholesky_factor_cov_check__(L);
}

void check_unit_diagonal__(matrix x) {
  for (one in diagonal(x)) require__(abs(one - 1) <= tolerance__(), "the diagonal must be 1", one);
}

// A factorisation rejects a matrix that does not have it.
void check_definite__(matrix x) {
  matrix[rows(x), cols(x)] unused = cholesky_decompose(x);
}

void check_semidefinite__(matrix x) {
  matrix[rows(x), cols(x)] unused = ldl_decompose__(x);
}
