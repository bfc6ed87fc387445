// The model of latent_states_centred.stan, without its funnels.
//
// Each level is its observation less a noise. Each slope is drawn about its best guess from the
// previous slope and the level's next rise. The parameters are those noises in standard units,
// which keep their scale as any one sigma goes to zero. The Jacobian cancels their constants.
data {
  int<lower=3> T;
  vector[T] y;
}
parameters {
  vector<lower=0, upper=1000>[3] sigma; // Of the observations, the level and the slope.
  vector[T] level_noise;
  vector[T] slope_noise;
}
transformed parameters {
  real rise_sd = hypot(sigma[2], sigma[3]); // Given the previous slope.
  vector[T] level = y - sigma[1] * level_noise;
  vector[T] slope;
  slope[1] = level[2] - level[1] + sigma[2] * slope_noise[1];
  for (t in 2:T - 1) {
    real surprise = level[t + 1] - level[t] - slope[t - 1];
    slope[t] = slope[t - 1] + square(sigma[3] / rise_sd) * surprise
               + sigma[2] * sigma[3] / rise_sd * slope_noise[t];
  }
  slope[T] = slope[T - 1] + sigma[3] * slope_noise[T];
}
model {
  level_noise ~ std_normal();
  slope_noise ~ std_normal();
  level[3:T] ~ normal(level[2:T - 1] + slope[1:T - 2], rise_sd);
}
