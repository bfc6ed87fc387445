// Sorting, and statistics of order.

// A stable merge sort, from the bottom up.
array[] int sort_indices_asc(sequence x) {
  for (value in x) require__(!is_nan(value), "a value to sort must not be NaN");
  int n = size(x);
  array[n] int order = array__(i, n, i);
  array[n] int merged;
  int width = 1;
  while (width < n) {
    for (pair in 0:(n - 1) %/% (2 * width)) {
      int start = 2 * width * pair;
      int middle = min(start + width, n);
      int end = min(middle + width, n);
      int left = start + 1;
      int right = middle + 1;
      for (k in start + 1:end) {
        int takes_left = right > end || (left <= middle && x[order[left]] <= x[order[right]]);
        merged[k] = order[takes_left ? left : right];
        left += takes_left;
        right += !takes_left;
      }
    }
    order = merged;
    width *= 2;
  }
  return order;
}

array[] int sort_indices_desc(sequence x) { return sort_indices_asc(-x); }
any sort_asc(sequence x) { return x[sort_indices_asc(x)]; }
any sort_desc(sequence x) { return x[sort_indices_desc(x)]; }
int rank(sequence x, int k) { return sum__(i, size(x), x[i] < x[k]); }

// Linear interpolation between order statistics: R's type 7.
real quantile_of_sorted__(sequence sorted, real p) {
  require__(p >= 0 && p <= 1, "the probability must be from 0 to 1", p);
  require__(size(sorted) > 0, "there must be at least one value");
  real place = 1 + p * (size(sorted) - 1);
  int below = as_int__(place);
  if (place == below) return sorted[below];
  return sorted[below] + (place - below) * (sorted[below + 1] - sorted[below]);
}

real quantile(sequence x, real p) { return quantile_of_sorted__(sort_asc(x), p); }

array[] real quantile(sequence x, array[] real p) {
  vector[size(x)] sorted = to_vector(sort_asc(x));
  return array__(i, size(p), quantile_of_sorted__(sorted, p[i]));
}
