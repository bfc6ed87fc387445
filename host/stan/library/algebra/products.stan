// Products and quadratic forms.

// The operator * between vectors and matrices.
any matrix_product__(matrices a, matrices b) {
  same_size__(cols(a), rows(b), "the columns on the left and the rows on the right");
  if (is__(a, "vector")) return matrix__(i, rows(a), j, cols(b), a[i] * b[j]);
  if (is__(a, "row_vector") && is__(b, "vector")) return dot_product(a, b);
  if (is__(a, "row_vector")) return row_vector__(j, cols(b), dot_product(a, b[:, j]));
  if (is__(b, "vector")) return vector__(i, rows(a), dot_product(a[i], b));
  return matrix__(i, rows(a), j, cols(b), dot_product(a[i], b[:, j]));
}

// The products of a's rows with b's, where the result is known to be symmetric. If `is_lower`, a
// row of b ends at the diagonal.
matrix symmetric_product__(matrix a, matrix b, int is_lower) {
  matrix[rows(a), rows(a)] product;
  for (i in 1:rows(a)) {
    for (j in 1:i) {
      real entry = sum__(k, is_lower ? min(j, cols(a)) : cols(a), a[i, k] * b[j, k]);
      product[i, j] = entry;
      product[j, i] = entry;
    }
  }
  return product;
}

matrix tcrossprod(matrix x) { return symmetric_product__(x, x, 0); }
matrix crossprod(matrix x) { return tcrossprod(x'); }
matrix multiply_lower_tri_self_transpose(matrix L) { return symmetric_product__(L, L, 1); }

matrix diag_pre_multiply(vectors d, matrix x) {
  same_size__(size(d), rows(x), "the size of the vector and the rows of the matrix");
  return matrix__(i, rows(x), j, cols(x), d[i] * x[i, j]);
}

matrix diag_post_multiply(matrix x, vectors d) {
  same_size__(size(d), cols(x), "the size of the vector and the columns of the matrix");
  return matrix__(i, rows(x), j, cols(x), x[i, j] * d[j]);
}

matrix add_diag(matrix x, real d) { return add_diag(x, rep_vector(d, min(rows(x), cols(x)))); }

matrix add_diag(matrix x, vectors d) {
  same_size__(size(d), min(rows(x), cols(x)), "the sizes of the vector and the diagonal");
  matrix[rows(x), cols(x)] total = x;
  for (i in 1:size(d)) total[i, i] += d[i];
  return total;
}

real trace(matrix x) { return sum(diagonal(x)); }
real trace_dot(matrix a, matrix b) { return sum(a .* b'); }
real quad_form(matrix a, vector b) { return dot_product(b, a * b); }
matrix quad_form(matrix a, matrix b) { return b' * (a * b); }

real quad_form_sym(matrix a, vector b) {
  check_symmetric__(a);
  return quad_form(a, b);
}

matrix quad_form_sym(matrix a, matrix b) {
  check_symmetric__(a);
  return symmetric_product__(b', (a * b)', 0);
}

matrix quad_form_diag(matrix x, vectors d) {
  check_square__(x);
  same_size__(size(d), rows(x), "the sizes of the vector and the matrix");
  return matrix__(i, rows(x), j, cols(x), x[i, j] * (d[i] * d[j]));
}

real trace_quad_form(matrix a, matrices b) { return sum(b .* (a * b)); }
real trace_gen_quad_form(matrix d, matrix a, matrix b) { return trace_dot(d, quad_form(a, b)); }

matrix matrix_power(matrix x, int n) {
  check_square__(x);
  require__(n >= 0, "the power must be at least 0", n);
  matrix[rows(x), cols(x)] power = identity_matrix(rows(x));
  for (k in 1:n) power *= x;
  return power;
}

// Halves the matrix until Taylor's series converges in 18 terms, and then squares the result back.
matrix matrix_exp(matrix x) {
  check_square__(x);
  int n = rows(x);
  real norm = held__(max(abs(x) * ones_vector(n)));
  require__(n == 0 || norm < 2 ^ 40, "the matrix's norm must be below 2^40", norm);
  real halvings = norm > 1 ? ceil(log(norm) / log(2)) : 0;
  matrix[n, n] small = x / 2 ^ halvings;
  matrix[n, n] total = identity_matrix(n);
  // Horner's rule.
  for (k in 1:18) total = add_diag(small * total / (19 - k), 1);
  for (k in 1:40) {
    if (k > halvings) break;
    total *= total;
  }
  return total;
}

matrix matrix_exp_multiply(matrix a, matrix b) { return matrix_exp(a) * b; }
matrix scale_matrix_exp_multiply(real t, matrix a, matrix b) { return matrix_exp(t * a) * b; }
