// Ordered categories: which interval between cut points a latent value falls in.

void require_level__(int y, vector cuts) {
  require__(y >= 1 && y <= size(cuts) + 1, "the value must be from 1 to one more than the cut points", y);
}

// The difference of two logistic functions is their tails' product times 1 - exp(-gap).
real logistic_interval__(int y, real eta, vector cuts) {
  require_level__(y, cuts);
  if (y == 1) return log_inv_logit(cuts[1] - eta);
  if (y == size(cuts) + 1) return log_inv_logit(eta - cuts[y - 1]);
  return log_inv_logit(cuts[y] - eta) + log_inv_logit(eta - cuts[y - 1])
         + log1m_exp(cuts[y - 1] - cuts[y]);
}

// By symmetry, an interval in the upper tail is measured in the lower one.
real normal_interval__(int y, real eta, vector cuts) {
  require_level__(y, cuts);
  if (y == 1) return log_Phi__(cuts[1] - eta);
  if (y == size(cuts) + 1) return log_Phi__(eta - cuts[y - 1]);
  real low = cuts[y - 1] - eta;
  real high = cuts[y] - eta;
  return log_diff_exp(log_Phi__(low > 0 ? -low : high), log_Phi__(low > 0 ? -high : low));
}

// Checks shared cut points once, and sums over whichever arguments are containers.
real ordinal__(int is_probit, ints y, reals eta, container cuts) {
  int has_own_cuts = is__(cuts, "arrays");
  int count = rank__(y) ? size(y) : rank__(eta) ? size(eta) : has_own_cuts ? size(cuts) : 1;
  if (rank__(eta)) same_size__(size(eta), count, "the numbers of values and locations");
  if (has_own_cuts) {
    same_size__(size(cuts), count, "the numbers of values and sets of cut points");
    for (own in cuts) ordered_check__(own);
  } else {
    ordered_check__(cuts);
  }
  real total = 0;
  for (n in 1:count) {
    int level = rank__(y) ? y[n] : y;
    real location = rank__(eta) ? eta[n] : eta;
    total += is_probit ? normal_interval__(level, location, has_own_cuts ? cuts[n] : cuts)
                       : logistic_interval__(level, location, has_own_cuts ? cuts[n] : cuts);
  }
  return total;
}

real ordered_logistic_lpmf(ints y, reals eta, container cuts) { return ordinal__(0, y, eta, cuts); }
real ordered_probit_lpmf(ints y, reals eta, container cuts) { return ordinal__(1, y, eta, cuts); }

real ordered_logistic_glm_lpmf(ints y, matrices x, vector beta, vector cuts) {
  return ordinal__(0, y, x * beta, cuts);
}

int level_of__(real latent, vector cuts) {
  ordered_check__(cuts);
  return 1 + sum__(k, size(cuts), latent > cuts[k]);
}

int ordered_logistic_rng(real eta, vector cuts) { return level_of__(eta + logit(draw_uniform__()), cuts); }
int ordered_probit_rng(real eta, vector cuts) { return level_of__(eta + draw_normal__(), cuts); }
