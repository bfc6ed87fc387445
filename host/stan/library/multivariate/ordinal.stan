// Ordered categories: which interval between cut points a latent value falls in.

// The difference of two logistic functions is the product of their tails and 1 - exp(-gap). This is
// the tails' log. The first and last levels have one tail, and the other is weighted 0.
real logistic_tails__(int y, real eta, vector cuts) {
  real has_upper = y <= size(cuts), has_lower = y > 1;
  real above = cuts[min(y, size(cuts))] - eta, below = eta - cuts[max(y - 1, 1)];
  real u = has_upper * exp_minus_abs__(above), v = has_lower * exp_minus_abs__(below);
  return has_upper * (above > 0 ? 0 : above) + has_lower * (below > 0 ? 0 : below)
         - log1p(u + v + u * v);
}

real logistic_gap__(int y, vector cuts) { return log(-expm1(cuts[y - 1] - cuts[y])); }

// By symmetry, an interval in the upper tail is measured in the lower one.
real normal_interval__(int y, real eta, vector cuts) {
  if (y == 1) return log_Phi__(cuts[1] - eta);
  if (y == size(cuts) + 1) return log_Phi__(eta - cuts[y - 1]);
  real low = cuts[y - 1] - eta;
  real high = cuts[y] - eta;
  return log_diff_exp(log_Phi__(low > 0 ? -low : high), log_Phi__(low > 0 ? -high : low));
}

// Sums over whichever arguments are containers. What depends on the cut points alone is done once.
real ordinal__(int is_probit, ints y, reals eta, vector cuts) {
  require__(size(cuts) > 0, "there must be at least one cut point");
  check_category__(y, size(cuts) + 1);
  ordered_check__(cuts);
  if (rank__(y) && rank__(eta)) same_size__(size(y), size(eta), "the numbers of values and locations");
  int count = rank__(y) ? size(y) : size(eta);
  if (is_probit) return sum__(n, count, normal_interval__(nth__(y, n), nth__(eta, n), cuts));
  real total = sum__(n, count, logistic_tails__(nth__(y, n), nth__(eta, n), cuts));
  if (rank__(y) == 0) return total + (y > 1 && y <= size(cuts) ? count * logistic_gap__(y, cuts) : 0);
  vector[size(cuts) + 1] counts = tally__(y, size(cuts) + 1);
  return total + sum__(k, size(cuts) - 1, counts[k + 1] * logistic_gap__(k + 1, cuts));
}

real ordinal__(int is_probit, ints y, reals eta, array[] vector cuts) {
  if (rank__(y)) same_size__(size(y), size(cuts), "the numbers of values and sets of cut points");
  if (rank__(eta))
    same_size__(size(eta), size(cuts), "the numbers of locations and sets of cut points");
  return sum__(n, size(cuts), ordinal__(is_probit, nth__(y, n), nth__(eta, n), cuts[n]));
}

real ordered_logistic_lpmf(ints y, reals eta, container cuts) { return ordinal__(0, y, eta, cuts); }
real ordered_probit_lpmf(ints y, reals eta, container cuts) { return ordinal__(1, y, eta, cuts); }

real ordered_logistic_glm_lpmf(ints y, matrices x, vector beta, vector cuts) {
  return ordinal__(0, y, x * beta, cuts);
}

int level_of__(real latent, vector cuts) {
  require__(!is_nan(latent), "the location must not be NaN");
  for (cut in cuts) require__(!is_nan(cut), "a cut point must not be NaN");
  ordered_check__(cuts);
  return 1 + sum__(k, size(cuts), latent > cuts[k]);
}

int ordered_logistic_rng(real eta, vector cuts) {
  return level_of__(eta + logit(draw_uniform__()), cuts);
}

int ordered_probit_rng(real eta, vector cuts) { return level_of__(eta + draw_normal__(), cuts); }
