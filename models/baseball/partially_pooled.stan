// The players' chances come from one beta distribution, with mean m and concentration kappa.
data {
  int<lower=0> N;
  array[N] int<lower=0> at_bats;
  array[N] int<lower=0> hits;
  array[N] int<lower=0> season_at_bats; // The first at-bats included.
  array[N] int<lower=0> season_hits;
}
parameters {
  real<lower=0, upper=1> m;
  real<lower=1> kappa;
  vector<lower=0, upper=1>[N] phi;
}
model {
  kappa ~ pareto(1, 1.5);
  phi ~ beta(m * kappa, (1 - m) * kappa);
  hits ~ binomial(at_bats, phi);
}
generated quantities {
  real log_kappa = log(kappa); // kappa itself has infinite variance.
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
