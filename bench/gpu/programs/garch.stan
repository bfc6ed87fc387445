// GARCH(1, 1): a recurrence, which no team can share.
data {
  int<lower=0> T;
  vector[T] y;
}
parameters {
  real<lower=0> level;
  real<lower=0, upper=1> shock, memory;
}
model {
  real variance = 1;
  level ~ exponential(1);
  for (t in 1:T) {
    y[t] ~ normal(0, sqrt(variance));
    variance = level + shock * square(y[t]) + memory * (1 - shock) * variance;
  }
}
