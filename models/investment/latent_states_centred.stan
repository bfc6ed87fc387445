// A local linear trend, with its levels and slopes as parameters. The first of each has a flat
// prior. Written this way it is a funnel wherever a standard deviation is small.
data {
  int<lower=2> T;
  vector[T] y;
}
parameters {
  vector<lower=0, upper=1000>[3] sigma; // Of the observations, the level and the slope.
  vector[T] level;
  vector[T] slope;
}
model {
  y ~ normal(level, sigma[1]);
  level[2:T] ~ normal(level[1:T - 1] + slope[1:T - 1], sigma[2]);
  slope[2:T] ~ normal(slope[1:T - 1], sigma[3]);
}
