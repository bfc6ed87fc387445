// Matrices in compressed sparse rows: values w, their columns v, and where each row starts in u.

void check_csr__(int m, vector w, array[] int v, array[] int u) {
  same_size__(size(u), m + 1, "the number of row starts and one more than the rows");
  same_size__(size(w), size(v), "the numbers of values and of their columns");
  require__(u[m + 1] == size(w) + 1, "the last row start must be one past the values", u[m + 1]);
}

vector csr_matrix_times_vector(int m, int n, vector w, array[] int v, array[] int u, vector b) {
  check_csr__(m, w, v, u);
  same_size__(size(b), n, "the size of the vector and the columns");
  return vector__(i, m, sum__(k, u[i + 1] - u[i], w[u[i] + k - 1] * b[v[u[i] + k - 1]]));
}

matrix csr_to_dense_matrix(int m, int n, vector w, array[] int v, array[] int u) {
  check_csr__(m, w, v, u);
  matrix[m, n] dense = rep_matrix(0, m, n);
  for (i in 1:m)
    for (k in u[i]:u[i + 1] - 1) dense[i, v[k]] = w[k];
  return dense;
}

array[] int csr_extract_u(matrix x) {
  return cumulative_sum(array__(i, rows(x) + 1, i == 1 ? 1 : sum__(j, cols(x), x[i - 1, j] != 0)));
}

array[] int csr_extract_v(matrix x) {
  array[csr_extract_u(x)[rows(x) + 1] - 1] int columns;
  int count = 0;
  for (i in 1:rows(x)) {
    for (j in 1:cols(x)) {
      if (x[i, j] == 0) continue;
      count += 1;
      columns[count] = j;
    }
  }
  return columns;
}

vector csr_extract_w(matrix x) {
  array[rows(x) + 1] int u = csr_extract_u(x);
  array[u[rows(x) + 1] - 1] int v = csr_extract_v(x);
  vector[size(v)] w;
  for (i in 1:rows(x))
    for (k in u[i]:u[i + 1] - 1) w[k] = x[i, v[k]];
  return w;
}
