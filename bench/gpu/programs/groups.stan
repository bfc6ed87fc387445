// A regression with an intercept for each group.
data {
  int<lower=0> N, J;
  array[N] int<lower=1, upper=J> group;
  vector[N] x, y;
}
parameters {
  real mu, slope;
  real<lower=0> tau, sigma;
  vector[J] z;
}
model {
  mu ~ std_normal();
  slope ~ std_normal();
  tau ~ exponential(1);
  sigma ~ exponential(1);
  z ~ std_normal();
  y ~ normal(mu + tau * z[group] + slope * x, sigma);
}
