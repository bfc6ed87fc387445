// What these distributions share: arguments that may be one value or many, and categories.

// The nth of a sequence, or a scalar that stands for every one.
any nth__(reals x, int n) { return rank__(x) ? x[n] : x; }

// How many vectors a call has, when each of these is a vector or an array of them.
int vector_count__(container y, container mu) {
  if (is__(y, "arrays") && is__(mu, "arrays"))
    same_size__(size(y), size(mu), "the numbers of values and locations");
  return is__(y, "arrays") ? size(y) : is__(mu, "arrays") ? size(mu) : 1;
}

vector nth_vector__(vectors x, int n) { return to_vector(x); }
vector nth_vector__(array[] vector x, int n) { return x[n]; }
vector nth_vector__(array[] row_vector x, int n) { return x[n]'; }

// How many of the values are in each category. That is data, so the sampler never sees the values.
vector tally__(array[] int y, int categories) {
  vector[categories] counts = zeros_vector(categories);
  for (category in y) counts[category] += 1;
  return counts;
}

void check_category__(ints y, int categories) {
  if (rank__(y) == 0)
    require__(y >= 1 && y <= categories, "the value must be from 1 to the number of categories", y,
              categories);
  else for (category in y) check_category__(category, categories);
}
