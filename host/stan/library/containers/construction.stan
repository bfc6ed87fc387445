// Making containers, and joining them.

vector rep_vector(real x, int n) { return vector__(i, n, x); }
row_vector rep_row_vector(real x, int n) { return row_vector__(i, n, x); }
matrix rep_matrix(real x, int m, int n) { return matrix__(i, m, j, n, x); }
matrix rep_matrix(vector x, int n) { return matrix__(i, size(x), j, n, x[i]); }
matrix rep_matrix(row_vector x, int m) { return matrix__(i, m, j, size(x), x[j]); }
any rep_array(any x, int n) { return array__(i, n, x); }
any rep_array(any x, int m, int n) { return array__(i, m, array__(j, n, x)); }
any rep_array(any x, int l, int m, int n) { return array__(i, l, rep_array(x, m, n)); }

vector zeros_vector(int n) { return rep_vector(0, n); }
row_vector zeros_row_vector(int n) { return rep_row_vector(0, n); }
array[] real zeros_array(int n) { return rep_array(0.0, n); }
array[] int zeros_int_array(int n) { return rep_array(0, n); }
vector ones_vector(int n) { return rep_vector(1, n); }
row_vector ones_row_vector(int n) { return rep_row_vector(1, n); }
array[] real ones_array(int n) { return rep_array(1.0, n); }
array[] int ones_int_array(int n) { return rep_array(1, n); }
matrix identity_matrix(int n) { return matrix__(i, n, j, n, i == j); }
matrix diag_matrix(vector x) { return matrix__(i, size(x), j, size(x), i == j ? x[i] : 0.0); }

vector uniform_simplex(int n) {
  require__(n > 0, "the size must be positive", n);
  return rep_vector(1.0 / n, n);
}

array[] int one_hot_int_array(int n, int k) {
  require__(k >= 1 && k <= n, "the place must be from 1 to the size", k, n);
  return array__(i, n, i == k);
}

array[] real one_hot_array(int n, int k) { return one_hot_int_array(n, k); }
vector one_hot_vector(int n, int k) { return to_vector(one_hot_int_array(n, k)); }
row_vector one_hot_row_vector(int n, int k) { return one_hot_vector(n, k)'; }

vector linspaced_vector(int n, real low, real high) {
  require__(low <= high, "the ends must be in order", low, high);
  return vector__(i, n, i == n ? high : low + (i - 1) * ((high - low) / (n - 1)));
}

row_vector linspaced_row_vector(int n, real low, real high) { return linspaced_vector(n, low, high)'; }

array[] real linspaced_array(int n, real low, real high) {
  return to_array_1d(linspaced_vector(n, low, high));
}

// The spacing is whole: values repeat if there are too few, and may stop short of the upper end.
array[] int linspaced_int_array(int n, int low, int high) {
  require__(low <= high, "the ends must be in order", low, high);
  int values = high - low + 1;
  if (n == 1) return {high};
  if (values < n) return array__(i, n, low + (i - 1) %/% ((n + values - 1) %/% values));
  return array__(i, n, low + (i - 1) * ((high - low) %/% (n - 1)));
}

matrix symmetrize_from_lower_tri(matrix x) {
  check_square__(x);
  return matrix__(i, rows(x), j, cols(x), x[max(i, j), min(i, j)]);
}

vector append_row(vector x, vector y) {
  vector[size(x) + size(y)] joined;
  joined[:size(x)] = x;
  joined[size(x) + 1:] = y;
  return joined;
}

matrix append_row(matrix x, matrix y) {
  same_size__(cols(x), cols(y), "the numbers of columns");
  matrix[rows(x) + rows(y), cols(x)] joined;
  joined[:rows(x)] = x;
  joined[rows(x) + 1:] = y;
  return joined;
}

vector append_row(real x, vector y) { return append_row(rep_vector(x, 1), y); }
vector append_row(vector x, real y) { return append_row(x, rep_vector(y, 1)); }
matrix append_row(row_vector x, row_vector y) { return [x, y]; }
matrix append_row(row_vector x, matrix y) { return append_row(to_matrix(x), y); }
matrix append_row(matrix x, row_vector y) { return append_row(x, to_matrix(y)); }

any append_col(matrices x, matrices y) { return append_row(x', y')'; }
row_vector append_col(real x, row_vector y) { return append_row(x, y')'; }
row_vector append_col(row_vector x, real y) { return append_row(x', y)'; }

any append_array(arrays x, arrays y) {
  return array__(i, size(x) + size(y), i <= size(x) ? x[i] : y[i - size(x)]);
}
