"""`kilochain compare`: against R's `loo` as recorded, and against exact cross-validation."""

import filecmp
import json
from pathlib import Path

import numpy as np
import pytest
from likelihoods import SHAPES, assert_equals_loo, log_likelihoods, write_chains

# tests/other_tools/test_loo.py records it.
RECORDED = json.loads((Path(__file__).parent / "fixtures/loo.json").read_text())

MODEL = """
data { int N; vector[N] y; real sigma; }
parameters { real mu; }
model { y ~ normal(mu, sigma); }
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | mu, sigma);
}
"""


def pointwise(program, path, *options):
    (fit,) = program.json("compare", path, "--pointwise", *options)["fits"]
    return fit


@pytest.mark.parametrize("case", SHAPES)
def test_equals_rs_loo(kilochain, tmp_path, case):
    path = write_chains(tmp_path / "fit", log_likelihoods(*SHAPES[case]))
    assert_equals_loo(pointwise(kilochain, path), RECORDED[case])


@pytest.mark.parametrize("case", ["odd", "slow", "least tail"])
def test_equals_rs_loo_on_cuda(on_cuda, tmp_path, case):
    path = write_chains(tmp_path / "fit", log_likelihoods(*SHAPES[case]))
    assert_equals_loo(pointwise(on_cuda, path), RECORDED[case])


def test_threads_change_nothing(kilochain, tmp_path):
    path = write_chains(tmp_path / "fit", log_likelihoods(*SHAPES["usual"]))
    assert pointwise(kilochain, path, "--threads", 1) == pointwise(kilochain, path, "--threads", 3)


def test_ranks_fits_as_exact_cross_validation_does(kilochain, tmp_path):
    y = np.random.RandomState(1).standard_normal(40)
    (tmp_path / "model.stan").write_text(MODEL)
    exact = {}
    for name, sigma in {"wide": 3, "right": 1, "near": 1.1}.items():
        (tmp_path / "data.json").write_text(json.dumps({"N": 40, "y": y.tolist(), "sigma": sigma}))
        options = ["--data", "data.json", "--seed", 1, "--output", name]
        kilochain.run("sample", "model.stan", *options, cwd=tmp_path)
        variance, others = sigma**2 * (1 + 1 / 39), (y.sum() - y) / 39
        exact[name] = -0.5 * (np.log(2 * np.pi * variance) + (y - others) ** 2 / variance)

    fits = kilochain.json("compare", *exact, cwd=tmp_path)["fits"]
    assert [fit["fit"] for fit in fits] == ["right", "near", "wide"]
    for fit in fits:
        terms = exact[fit["fit"]]
        assert fit["elpd_loo"] == pytest.approx(terms.sum(), abs=0.1)
        assert fit["elpd_diff"] == pytest.approx((terms - exact["right"]).sum(), abs=0.1)
        assert fit["se_diff"] == pytest.approx((terms - exact["right"]).std(ddof=1) * 40**0.5, 0.02)
        assert fit["warnings"] == []
    assert "about equally well" in kilochain.run("compare", *exact, cwd=tmp_path).stdout
    assert "right predicts best" in kilochain.run("compare", "wide", "right", cwd=tmp_path).stdout


def test_one_fit_gets_its_table_and_its_doubts(kilochain, tmp_path):
    path = write_chains(tmp_path / "fit", log_likelihoods(*SHAPES["usual"]))
    done = kilochain.run("compare", path)
    k = np.array(RECORDED["usual"]["pointwise"]["pareto_k"], dtype=float)
    lines = [line.split() for line in done.stdout.splitlines()]
    assert ["good,", "up", "to", "0.7", str((k <= 0.7).sum())] in [line[:5] for line in lines]
    assert f"Pareto k is above 0.7 for {(k > 0.7).sum()} of 12 observations" in done.stderr
    assert f"({np.nanmax(k):.2f} for log_lik[{np.nanargmax(k) + 1}])" in done.stderr
    assert f"cannot be estimated for {np.isnan(k).sum()} of 12" in done.stderr
    assert "prefer LOO to WAIC" in done.stderr


def test_a_matrix_is_taken_element_by_element_and_pairs_only_with_its_like(kilochain, tmp_path):
    values = log_likelihoods(*SHAPES["odd"])
    names = [f"log_lik.{row}.{column}" for column in (1, 2, 3, 4) for row in (1, 2, 3)]
    matrix = write_chains(tmp_path / "matrix", values, names)
    assert_equals_loo(pointwise(kilochain, matrix), RECORDED["odd"])
    assert "log_lik[3,4] " in kilochain.run("compare", matrix, "--pointwise").stdout
    vector = write_chains(tmp_path / "vector", values)
    assert "shape 3 x 4" in kilochain.error("compare", matrix, vector)


def test_refuses_fits_of_other_observations(kilochain, tmp_path):
    values = log_likelihoods(*SHAPES["no tail"])
    write_chains(tmp_path / "all", values)
    write_chains(tmp_path / "some", values[..., :5])
    message = kilochain.error("compare", "all", "some", cwd=tmp_path)
    assert "all has 12 observations in log_lik, and some has 5" in message


def test_refuses_fits_whose_labels_are_in_different_orders(kilochain, tmp_path):
    (tmp_path / "model.stan").write_text(MODEL.replace("real sigma;", "").replace("sigma", "1"))
    for name, labels in {"first": "abc", "resorted": "acb", "renamed": "bcd"}.items():
        rows = "".join(f"{label},{y}\n" for y, label in enumerate(labels))
        (tmp_path / "data.csv").write_text("who,y\n" + rows)
        options = "--data", "data.csv", "--labels", "who", "--seed", 1, "--output", name
        kilochain.run("sample", "model.stan", *options, cwd=tmp_path)
    message = kilochain.error("compare", "renamed", "first", "resorted", cwd=tmp_path)
    assert "row 2 is b in first and c in resorted" in message
    assert len(kilochain.json("compare", "first", "renamed", cwd=tmp_path)["fits"]) == 2


@pytest.mark.parametrize("value, cause", [(-np.inf, "-inf"), (np.inf, "+inf"), (np.nan, "NaN")])
def test_names_a_log_likelihood_that_is_not_finite(kilochain, tmp_path, value, cause):
    values = log_likelihoods(*SHAPES["odd"])
    values[1:, 166, 4] = value
    message = kilochain.error("compare", write_chains(tmp_path / "fit", values))
    assert f"log_lik[5] is not finite in 2 of 999 draws: it is {cause}" in message


def test_chooses_the_log_likelihood_only_where_that_is_plain(kilochain, tmp_path):
    values = log_likelihoods(*SHAPES["no tail"])[..., :2]
    none = write_chains(tmp_path / "none", values, ["a", "b"])
    one = write_chains(tmp_path / "one", values, ["a", "y_log_lik"])
    two = write_chains(tmp_path / "two", values, ["x_log_lik", "y_log_lik"])
    assert "has no log_lik" in kilochain.error("compare", none)
    assert "(x_log_lik, y_log_lik)" in kilochain.error("compare", two)
    assert "no draws of c" in kilochain.error("compare", none, "--log-lik", "c")
    chosen = pointwise(kilochain, one)
    assert chosen["pointwise"] == pointwise(kilochain, none, "--log-lik", "b")["pointwise"]
    assert "is a single number" in chosen["warnings"][0]
    assert "Not converged" in chosen["warnings"][-1]
    assert "from 2 to" in kilochain.error("compare", write_chains(tmp_path / "1", values[:1, :1]))


def test_a_fit_larger_than_the_memory_is_compared_and_exported_alike(kilochain, tmp_path):
    y = np.random.RandomState(1).standard_normal(600)
    (tmp_path / "model.stan").write_text(MODEL)
    (tmp_path / "data.json").write_text(json.dumps({"N": 600, "y": y.tolist(), "sigma": 1}))
    options = "--data data.json --chains 4 --draws 500 --seed 1 --output fit"
    kilochain.run("sample", "model.stan", *options.split(), cwd=tmp_path)
    fit, small = tmp_path / "fit", ("--memory", "8M")
    assert pointwise(kilochain, fit, *small) == pointwise(kilochain, fit)
    kilochain.run("export", fit, "--output", tmp_path / "a.csv")
    kilochain.run("export", fit, "--output", tmp_path / "b.csv", *small)
    assert filecmp.cmp(tmp_path / "a.csv", tmp_path / "b.csv", shallow=False)
