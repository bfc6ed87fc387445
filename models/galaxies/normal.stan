// All the galaxies as one normal cluster.
data {
  int<lower=0> N;
  vector[N] velocity;
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(20, 10);
  sigma ~ normal(0, 10);
  velocity ~ normal(mu, sigma);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = normal_lpdf(velocity[n] | mu, sigma);
}
