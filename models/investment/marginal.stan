// A local linear trend, with its states integrated out by the Kalman filter.
data {
  int<lower=1> T;
  row_vector[T] y;
}
transformed data {
  matrix[2, 1] F = [[1], [0]];
  matrix[2, 2] G = [[1, 1], [0, 1]];
  vector[2] m0 = [10, 10]';
  matrix[2, 2] C0 = [[10, 0], [0, 10]];
  matrix[1, T] observations = [y];
}
parameters {
  real<lower=0, upper=1000> V;
  vector<lower=0, upper=1000>[2] W;
}
model {
  observations ~ gaussian_dlm_obs(F, G, [V]', diag_matrix(W), m0, C0);
}
