// Every player has the same chance of a hit.
data {
  int<lower=0> N;
  array[N] int<lower=0> at_bats;
  array[N] int<lower=0> hits;
  array[N] int<lower=0> season_at_bats; // The first at-bats included.
  array[N] int<lower=0> season_hits;
}
parameters {
  real<lower=0, upper=1> phi;
}
model {
  hits ~ binomial(at_bats, phi);
}
generated quantities {
  array[N] int hits_rep = binomial_rng(at_bats, phi);
  array[N] int season_hits_rep = binomial_rng(season_at_bats, phi);
  vector[N] season_log_lik;
  vector[N] remaining_log_lik;
  for (n in 1:N) {
    season_log_lik[n] = binomial_lpmf(season_hits[n] | season_at_bats[n], phi);
    remaining_log_lik[n] = binomial_lpmf(season_hits[n] - hits[n]
                                         | season_at_bats[n] - at_bats[n], phi);
  }
}
