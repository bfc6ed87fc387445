data { int N; vector[N] y; }
parameters { real a; simplex[3] p; }
model {
  real t = a;
  while (t > 1 && a != 2) { t /= 2; if (t < 3) break; }
  for (n in 1:N) { if (y[n] > a) continue; t += p[n] ^ 2; }
  for (v in y) target += a > 0 ? log_sum_exp(v, t) : -sum(p .* y);
  if (t < -9) reject("t", t);
}
