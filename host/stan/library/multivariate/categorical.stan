// Categories, counts of them, and their probabilities.

// An index with probability in proportion to its weight.
int draw_category__(vector weights) {
  real total = sum(weights);
  require__(total > 0, "the probabilities must have a positive sum", total);
  real left = draw_uniform__() * total;
  int category = 1;
  for (k in 1:size(weights) - 1) {
    left -= weights[k];
    category += left > 0;
  }
  return category;
}

real categorical_lpmf(ints y, vector p) {
  check_category__(y, size(p));
  simplex_check__(p);
  return rank__(y) == 0 ? log(p[y]) : sum(lmultiply(tally__(y, size(p)), p));
}

real categorical_logit_lpmf(ints y, vector beta) {
  check_category__(y, size(beta));
  return (rank__(y) == 0 ? beta[y] : dot_product(tally__(y, size(beta)), beta))
         - size(y) * log_sum_exp(beta);
}

real categorical_logit_glm_lpmf(ints y, matrices x, vector alpha, matrix beta) {
  if (is__(x, "row_vector")) return categorical_logit_lupmf(y | alpha + (x * beta)');
  if (rank__(y) == 1) same_size__(size(y), rows(x), "the size of y and the rows of x");
  return sum__(n, rows(x), categorical_logit_lupmf(rank__(y) == 0 ? y : y[n] | alpha + (x[n] * beta)'));
}

int categorical_rng(vector p) {
  simplex_check__(p);
  return draw_category__(p);
}

int categorical_logit_rng(vector beta) { return draw_category__(softmax(beta)); }

real log_multinomial_coefficient__(array[] int y) {
  for (count in y) require__(count >= 0, "each count must be at least 0", count);
  return lgamma(sum(y) + 1) - sum__(k, size(y), lgamma(y[k] + 1));
}

real multinomial_lpmf(array[] int y, vector p) {
  same_size__(size(y), size(p), "the numbers of counts and probabilities");
  simplex_check__(p);
  return log_multinomial_coefficient__(y) + sum__(k, size(y), lmultiply(y[k], p[k]));
}

real multinomial_logit_lpmf(array[] int y, vector beta) {
  same_size__(size(y), size(beta), "the numbers of counts and log odds");
  return log_multinomial_coefficient__(y) + dot_product(y, beta) - sum(y) * log_sum_exp(beta);
}

array[] int multinomial_rng(vector p, int n) {
  simplex_check__(p);
  require__(n >= 0, "the number of trials must be at least 0", n);
  vector[size(p)] from_here = reverse(cumulative_sum(reverse(p)));
  array[size(p)] int counts;
  int left = n;
  for (k in 1:size(p)) {
    counts[k] = as_int__(draw_binomial__(left, from_here[k] > 0 ? p[k] / from_here[k] : 0));
    left -= counts[k];
  }
  return counts;
}

array[] int multinomial_logit_rng(vector beta, int n) { return multinomial_rng(softmax(beta), n); }

void check_dirichlet__(vectors alpha) {
  for (a in alpha) require__(a > 0, "each concentration must be positive", a);
}

real log_multivariate_beta__(vectors alpha) {
  check_dirichlet__(alpha);
  return sum(lgamma(alpha)) - lgamma(sum(alpha));
}

real dirichlet_kernel__(vector p, vector alpha) {
  same_size__(size(p), size(alpha), "the numbers of probabilities and concentrations");
  simplex_check__(p);
  return sum__(k, size(p), lmultiply(alpha[k] - 1, p[k]));
}

real dirichlet_lpdf(container p, container alpha) {
  int count = vector_count__(p, alpha);
  return sum__(n, count, dirichlet_kernel__(nth_vector__(p, n), nth_vector__(alpha, n)))
         - (is__(alpha, "arrays") ? sum__(n, count, log_multivariate_beta__(alpha[n]))
                                  : count * log_multivariate_beta__(alpha));
}

// On the log scale, since a gamma variate of a small shape underflows.
vector dirichlet_rng(vector alpha) {
  check_dirichlet__(alpha);
  return softmax(to_vector(array__(k, size(alpha), draw_log_gamma__(alpha[k]))));
}

real dirichlet_multinomial_lpmf(array[] int y, vector alpha) {
  return log_multinomial_coefficient__(y) + log_multivariate_beta__(alpha + to_vector(y))
         - log_multivariate_beta__(alpha);
}

array[] int dirichlet_multinomial_rng(vector alpha, int n) {
  return multinomial_rng(dirichlet_rng(alpha), n);
}
