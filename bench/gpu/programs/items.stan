// Item responses, with a difficulty and a discrimination for each item.
data {
  int<lower=0> I, J;
  array[I, J] int<lower=0, upper=1> y;
}
parameters {
  vector[J] ability;
  vector[I] difficulty;
  vector<lower=0>[I] discrimination;
}
model {
  ability ~ std_normal();
  difficulty ~ std_normal();
  discrimination ~ lognormal(0, 0.5);
  for (i in 1:I) y[i] ~ bernoulli_logit(discrimination[i] * (ability - difficulty[i]));
}
