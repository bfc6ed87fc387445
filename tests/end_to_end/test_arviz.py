"""ArviZ opens a stored fit and finds in it what the summary reports."""

import csv
from pathlib import Path

import numpy as np
import pytest

arviz = pytest.importorskip("arviz")
xarray = pytest.importorskip("xarray")

BASEBALL = Path(__file__).resolve().parents[2] / "models/baseball"

SHAPES = """
parameters { matrix[2, 3] m; real draw; }
model {
  for (i in 1:2) for (j in 1:3) m[i, j] ~ normal(10 * i + j, 0.01);
  draw ~ normal(-5, 0.01);
}
generated quantities { vector[0] nothing; int seven = 7; }
"""


def open_fit(path):
    if hasattr(arviz, "from_datatree"):  # Before ArviZ 1, from_zarr knows only Zarr 2.
        return arviz.from_datatree(xarray.open_datatree(path, engine="zarr"))
    return arviz.from_zarr(path)


@pytest.fixture(scope="module")
def baseball(kilochain, tmp_path_factory):
    """The summary of a run, and its fit as ArviZ sees it."""
    path = tmp_path_factory.mktemp("arviz") / "fit.zarr"
    summary = kilochain.json(
        "sample",
        BASEBALL / "partially_pooled_logit.stan",
        "--data",
        BASEBALL / "baseball.csv",
        "--labels",
        "player",
        "--chains",
        8,
        "--draws",
        200,
        "--seed",
        1,
        "--output",
        path,
    )
    return summary, open_fit(path)


def test_replicated_observations_are_stored(baseball):
    _, fit = baseball
    assert set(fit.observed_data.data_vars) == {"hits", "season_hits"}
    assert list(fit.observed_data["hits"][:3]) == [18, 17, 16]


def test_means_equal_ours(baseball):
    summary, fit = baseball
    means = {"lp__": float(fit.sample_stats["lp"].mean())}
    for group in fit.posterior, fit.log_likelihood:
        for name, draws in group.data_vars.items():
            for index, mean in np.ndenumerate(draws.mean(("chain", "draw"))):
                subscripts = ",".join(str(i + 1) for i in index)
                means[f"{name}[{subscripts}]" if index else name] = mean
    ours = {row["variable"]: row["mean"] for row in summary["variables"]}
    assert means == pytest.approx(ours, rel=1e-10)


def test_diagnostics_equal_ours(baseball):
    summary, fit = baseball
    ours = next(row for row in summary["variables"] if row["variable"] == "scale")
    assert float(arviz.rhat(fit, var_names=["scale"])["scale"]) == pytest.approx(ours["rhat"])
    assert fit.sample_stats["diverging"].dtype == bool
    assert int(fit.sample_stats["diverging"].sum()) == summary["divergences"]
    assert fit.sample_stats["n_steps"].dtype == np.int64
    assert fit.sample_stats["energy"].shape == (8, 200)


def test_labels_are_coordinates(baseball):
    _, fit = baseball
    with open(BASEBALL / "baseball.csv") as file:
        players = [row["player"] for row in csv.DictReader(file)]
    assert list(fit.posterior["phi"]["phi_dim_0"].values) == players


def test_awkward_variables_keep_their_shapes(kilochain, tmp_path):
    model = tmp_path / "shapes.stan"
    model.write_text(SHAPES)
    kilochain.run("sample", model, "--chains", 4, "--draws", 50, "--output", tmp_path / "fit.zarr")
    posterior = open_fit(tmp_path / "fit.zarr").posterior
    assert posterior["m"].values[3, 49].round().tolist() == [[11, 12, 13], [21, 22, 23]]
    assert (posterior["draw__"].round() == -5).all()
    assert posterior["nothing"].shape == (4, 50, 0)
    assert posterior["seven"].dtype == np.int64
    assert (posterior["seven"] == 7).all()


def test_an_extended_fit_opens_whole_with_nan_where_a_draw_was_rejected(kilochain, tmp_path):
    model, path = tmp_path / "rejects.stan", tmp_path / "fit.zarr"
    model.write_text(
        "parameters { real x; } model { x ~ std_normal(); }"
        'generated quantities { int one = 1; if (x > 1) reject("large"); }'
    )
    for draws in 50, 1200:
        kilochain.run(
            "sample", model, "--chains", 4, "--draws", draws, "--output", path, "--resume"
        )
    posterior = open_fit(path).posterior
    assert posterior["x"].shape == (4, 1200)
    np.testing.assert_array_equal(posterior["one"], np.where(posterior["x"] > 1, np.nan, 1))
