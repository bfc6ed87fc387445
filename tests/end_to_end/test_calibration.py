"""Simulation-based calibration of NUTS on a hierarchical model (Talts et al., 2018).

Draw the parameters from the prior and data from them: the posterior probability of lying below the
true value is then uniform, for any function of the parameters and data.
"""

import json
from statistics import NormalDist

import numpy as np

MODEL = """
data {
  int<lower=1> J;
  vector[J] y;
  vector<lower=0>[J] sigma;
  vector[5] truth;
}
parameters {
  real mu;
  real<lower=0> tau;
  vector[J] z;
}
transformed parameters {
  vector[J] theta = mu + tau * z;
}
model {
  mu ~ normal(0, 3);
  tau ~ normal(0, 2);
  z ~ std_normal();
  y ~ normal(theta, sigma);
}
generated quantities {
  array[5] int below;
  below[1] = mu < truth[1];
  below[2] = tau < truth[2];
  below[3] = theta[1] < truth[3];
  below[4] = theta[J] < truth[4];
  below[5] = sum(square((y - theta) ./ sigma)) < truth[5];
}
"""
SIGMA = np.linspace(1.5, 4, 8)
SIMULATIONS = 200
CHAINS, DRAWS = 8, 100


def simulate(random):
    mu, tau = random.normal(0, 3), abs(random.normal(0, 2))
    theta = random.normal(mu, tau, SIGMA.size)
    y = random.normal(theta, SIGMA)
    # The misfit exposes a sampler that ignores the data, which the parameters alone would not.
    truth = [mu, tau, theta[0], theta[-1], np.sum(((y - theta) / SIGMA) ** 2)]
    return {"J": SIGMA.size, "y": y.tolist(), "sigma": SIGMA.tolist(), "truth": truth}


def test_true_values_rank_uniformly_among_the_draws(kilochain, tmp_path):
    model, data = tmp_path / "model.stan", tmp_path / "data.json"
    model.write_text(MODEL)
    random = np.random.default_rng(1)
    shares = []
    for seed in range(SIMULATIONS):
        data.write_text(json.dumps(simulate(random)))
        options = ["--chains", CHAINS, "--draws", DRAWS, "--seed", seed, "--threads", 1]
        rows = kilochain.json("sample", model, "--data", data, *options)["variables"]
        shares.append([row["mean"] for row in rows if row["variable"].startswith("below")])
    ranks = (np.array(shares) * CHAINS * DRAWS + 0.5) / (CHAINS * DRAWS + 1)
    assert ranks.shape == (SIMULATIONS, 5)

    # Each limit is passed by chance about once in 2,000 times.
    uniform = (np.arange(SIMULATIONS)[:, None] + 0.5) / SIMULATIONS
    assert np.all(np.abs(np.sort(ranks, axis=0) - uniform) < 2.04 / np.sqrt(SIMULATIONS))
    scores = np.vectorize(NormalDist().inv_cdf)(ranks)
    assert np.all(np.abs(scores.mean(axis=0)) < 3.5 / np.sqrt(SIMULATIONS))
    assert np.all(np.abs(scores.std(axis=0) - 1) < 3.5 / np.sqrt(2 * SIMULATIONS))
