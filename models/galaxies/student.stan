// All the galaxies as one cluster with heavy tails.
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
  velocity ~ student_t(3, mu, sigma);
}
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = student_t_lpdf(velocity[n] | 3, mu, sigma);
}
