// Generalised linear models. The predictor is never stored: it fuses with the loop of the density.

real normal_id_glm_lpdf(reals y, matrices x, reals alpha, vector beta, reals sigma) {
  return normal_lupdf(y | alpha + x * beta, sigma);
}

real bernoulli_logit_glm_lpmf(ints y, matrices x, reals alpha, vector beta) {
  return bernoulli_logit_lupmf(y | alpha + x * beta);
}

array[] int bernoulli_logit_glm_rng(matrices x, vector alpha, vector beta) {
  return bernoulli_logit_rng(alpha + x * beta);
}

real binomial_logit_glm_lpmf(ints y, ints n, matrices x, reals alpha, vector beta) {
  return binomial_logit_lupmf(y | n, alpha + x * beta);
}

real poisson_log_glm_lpmf(ints y, matrices x, reals alpha, vector beta) {
  return poisson_log_lupmf(y | alpha + x * beta);
}

real neg_binomial_2_log_glm_lpmf(ints y, matrices x, reals alpha, vector beta, reals phi) {
  return neg_binomial_2_log_lupmf(y | alpha + x * beta, phi);
}
