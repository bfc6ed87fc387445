"""`kilochain compare` beside R's `loo`. With KILOCHAIN_RECORD=1 it renews the fixture of CI."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from likelihoods import SHAPES, assert_equals_loo, log_likelihoods, write_chains

MODEL = """
data { int N; vector[N] y; real nu; }
parameters { real mu; real<lower=0> sigma; }
model { mu ~ normal(0, 5); sigma ~ exponential(1); y ~ student_t(nu, mu, sigma); }
generated quantities {
  matrix[2, N %/% 2] log_lik;
  for (n in 1:N) log_lik[(n - 1) % 2 + 1, (n + 1) %/% 2] = student_t_lpdf(y[n] | nu, mu, sigma);
}
"""


def r_loo(folder, *fits):
    """R's results for arrays [chain][draw][observation]."""
    paths = [folder / f"{number}.bin" for number in range(len(fits))]
    for path, values in zip(paths, fits, strict=True):
        values.transpose(2, 0, 1).tofile(path)
    chains, _, observations = fits[0].shape
    command = ["Rscript", Path(__file__).with_name("loo.R"), str(chains), str(observations), *paths]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def sample(kilochain, folder, nu, y, *options):
    """A stored fit, and its log likelihoods."""
    model, data, fit = folder / "model.stan", folder / "data.json", folder / f"{nu}.zarr"
    model.write_text(MODEL)
    data.write_text(json.dumps({"N": len(y), "y": y.tolist(), "nu": nu}))
    run = kilochain.json("sample", model, "--data", data, "--seed", 1, "--output", fit, *options)
    table = folder / f"{nu}.csv"
    kilochain.run("export", fit, "--output", table, "--variables", "log_lik")
    values = np.loadtxt(table, delimiter=",", skiprows=1)[:, -len(y) :]
    return fit, values.reshape(run["chains"], run["draws"], len(y))


def test_awkward_draws(kilochain, tmp_path):
    recorded = {}
    for name, shape in SHAPES.items():
        values = log_likelihoods(*shape)
        (recorded[name],) = r_loo(tmp_path, values)["fits"]
        (fit,) = kilochain.json("compare", write_chains(tmp_path / name, values), "--pointwise")[
            "fits"
        ]
        assert_equals_loo(fit, recorded[name])
    if os.environ.get("KILOCHAIN_RECORD"):
        lines = (f"{json.dumps(name)}: {json.dumps(fit)}" for name, fit in recorded.items())
        (ROOT / "tests/end_to_end/fixtures/loo.json").write_text("{" + ",\n".join(lines) + "}\n")


def test_65536_short_chains(kilochain, tmp_path):
    y = np.random.RandomState(2).standard_t(3, 4)
    path, values = sample(kilochain, tmp_path, 30, y, "--chains", 65536, "--draws", 12)
    (fit,) = kilochain.json("compare", path, "--pointwise")["fits"]
    assert_equals_loo(fit, r_loo(tmp_path, values)["fits"][0])


@pytest.mark.parametrize("criterion", ["loo", "waic"])
def test_ranks_as_loo_compare_does(kilochain, tmp_path, criterion):
    y = np.random.RandomState(3).standard_t(2, 60)
    paths, values = zip(*(sample(kilochain, tmp_path, nu, y) for nu in (100, 2, 8)), strict=True)
    expected = r_loo(tmp_path, *values)
    fits = kilochain.json("compare", *paths, "--pointwise", "--criterion", criterion)["fits"]
    ranks = expected[criterion]
    assert [fit["fit"] for fit in fits] == [str(paths[index]) for index in ranks["order"]]
    for place, (fit, index) in enumerate(zip(fits, ranks["order"], strict=True)):
        differences = {name: ranks[name][place] for name in ("elpd_diff", "se_diff")}
        assert_equals_loo(fit, expected["fits"][index] | differences)
