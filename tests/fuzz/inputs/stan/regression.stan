functions {
  real own_lpdf(vector y, vector m, real s) { return normal_lupdf(y | m, s); }
  int twice(int n) { if (n < 1) return 0; else return 2 + twice(n - 1); }
}
data { int N; int K; array[N] int g; vector[N] y; matrix[N, K] X; }
transformed data { array[2] int c = {twice(2), 7 %/% 2}; real u = normal_rng(0, 1); }
parameters { vector[K] b; real<lower=0> s; cholesky_factor_corr[2] L; }
transformed parameters { vector[N] m = X * b + b[g]; }
model {
  y ~ own(m, s);
  s ~ cauchy(0, 1) T[0, ];
  b ~ multi_normal_cholesky([0, u]', L);
}
generated quantities { array[N] real r = normal_rng(m[1:], s); print("r", r); }
