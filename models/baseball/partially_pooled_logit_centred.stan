// partially_pooled_logit.stan in centred form: the same posterior, but a funnel where NUTS diverges.
data {
  int<lower=0> N;
  array[N] int<lower=0> at_bats;
  array[N] int<lower=0> hits;
  array[N] int<lower=0> season_at_bats; // The first at-bats included.
  array[N] int<lower=0> season_hits;
}
parameters {
  real loc;
  real<lower=0> scale;
  vector[N] alpha;
}
model {
  loc ~ normal(-1, 1);
  scale ~ cauchy(0, 1);
  alpha ~ normal(loc, scale);
  hits ~ binomial_logit(at_bats, alpha);
}
generated quantities {
  vector[N] phi = inv_logit(alpha);
  array[N] int hits_rep = binomial_rng(at_bats, phi);
  array[N] int season_hits_rep = binomial_rng(season_at_bats, phi);
  vector[N] season_log_lik;
  vector[N] remaining_log_lik;
  for (n in 1:N) {
    season_log_lik[n] = binomial_lpmf(season_hits[n] | season_at_bats[n], phi[n]);
    remaining_log_lik[n] = binomial_lpmf(season_hits[n] - hits[n]
                                         | season_at_bats[n] - at_bats[n], phi[n]);
  }
}
