// Sizes, slices and conversions.

int rows(matrices x) { return is__(x, "row_vector") ? 1 : dim__(x, 1); }
int cols(matrices x) { return is__(x, "vector") ? 1 : dim__(x, rank__(x)); }
int size(any x) { return is__(x, "matrix") ? rows(x) * cols(x) : dim__(x, 1); }

// There are at most 8 dimensions, and those that x lacks count as 1.
int num_elements(container x) {
  return dim__(x, 1) * dim__(x, 2) * dim__(x, 3) * dim__(x, 4) * dim__(x, 5) * dim__(x, 6)
         * dim__(x, 7) * dim__(x, 8);
}

// As in Stan, the list ends at an empty array.
array[] int dims(any x) {
  if (is__(x, "matrices")) return {rows(x), cols(x)};
  if (rank__(x) <= 1) return rep_array(size(x), rank__(x));
  if (size(x) == 0) return {0};
  return append_array({size(x)}, dims(x[1]));
}

// A slice whose length is negative would otherwise be empty.
int checked_length__(int n) {
  require__(n >= 0, "the length must be at least 0", n);
  return n;
}

any head(container x, int n) { return x[1:checked_length__(n)]; }
any tail(container x, int n) { return x[dim__(x, 1) - checked_length__(n) + 1:]; }
any segment(container x, int i, int n) { return x[i:i + checked_length__(n) - 1]; }
row_vector row(matrix x, int i) { return x[i]; }
vector col(matrix x, int j) { return x[:, j]; }
vector sub_col(matrix x, int i, int j, int n) { return segment(x[:, j], i, n); }
row_vector sub_row(matrix x, int i, int j, int n) { return segment(x[i], j, n); }
vector diagonal(matrix x) { return vector__(i, min(rows(x), cols(x)), x[i, i]); }
any transpose(matrices x) { return x'; }

matrix block(matrix x, int i, int j, int m, int n) {
  return x[i:i + checked_length__(m) - 1, j:j + checked_length__(n) - 1];
}

any reverse(arrays x) { return array__(i, size(x), x[size(x) + 1 - i]); }
any reverse(vectors x) { return same_kind__(vector__(i, size(x), x[size(x) + 1 - i]), x); }

// A view, with no copy.
vector to_vector(sequence x) { return same_kind__(x, zeros_vector(0)); }
row_vector to_row_vector(sequence x) { return to_vector(x)'; }
row_vector to_row_vector(matrix x) { return to_vector(x)'; }

vector to_vector(matrix x) {
  vector[size(x)] flat;
  for (j in 1:cols(x))
    for (i in 1:rows(x)) flat[(j - 1) * rows(x) + i] = x[i, j];
  return flat;
}

matrix to_matrix(matrix x) { return x; }
matrix to_matrix(vector x) { return rep_matrix(x, 1); }
matrix to_matrix(row_vector x) { return rep_matrix(x, 1); }
matrix to_matrix(array[,] real x) { return matrix__(i, dim__(x, 1), j, dim__(x, 2), x[i, j]); }
matrix to_matrix(array[] row_vector x) { return matrix__(i, size(x), j, dim__(x, 2), x[i, j]); }
matrix to_matrix(container x, int m, int n) { return to_matrix(x, m, n, 1); }

matrix to_matrix(matrix x, int m, int n, int by_columns) {
  return to_matrix(to_vector(x), m, n, by_columns);
}

matrix to_matrix(sequence x, int m, int n, int by_columns) {
  same_size__(size(x), m * n, "the numbers of elements given and needed");
  return matrix__(i, m, j, n, x[by_columns ? (j - 1) * m + i : (i - 1) * n + j]);
}

array[,] real to_array_2d(matrix x) { return array__(i, rows(x), to_array_1d(x[i])); }
array[] real to_array_1d(vectors x) { return array__(i, size(x), x[i]); }
array[] real to_array_1d(matrix x) { return to_array_1d(to_vector(x)); }

// The element at a place that counts from 0, the last index fastest.
any flat_element__(any x, int place) {
  if (rank__(x) == 1) return x[place + 1];
  int inner = num_elements(x) %/% dim__(x, 1);
  return flat_element__(x[place %/% inner + 1], place % inner);
}

any to_array_1d(arrays x) { return array__(i, num_elements(x), flat_element__(x, i - 1)); }
