"""kilochain mixture, on the galaxies and on awkward data."""

import random

import pytest
from conftest import ROOT, assert_agrees, rows_by_name

GALAXIES = ROOT / "models/galaxies/galaxies.csv"
VELOCITIES = [float(line) for line in GALAXIES.read_text().split()[1:]]
BRIEF = ["--chains", 8, "--draws", 100, "--seed", 1]

# Means and standard deviations from 6 million blocked Gibbs sweeps, with which NIMBLE agrees.
SCALARS = {
    "K": (6.8331, 1.596),
    "amu": (18.967, 4.309),
    "bmu": (0.013496, 0.009549),
    "bprec": (1.4753, 0.7025),
}
DENSITIES = {
    "9.7": (0.044985, 0.02146),
    "16": (0.010041, 0.009148),
    "20": (0.20642, 0.04542),
    "21.3": (0.10111, 0.0323),
    "23": (0.12534, 0.02724),
    "26": (0.017972, 0.009369),
    "33": (0.01116, 0.00805),
}


@pytest.fixture
def table(tmp_path):
    def write(values):
        path = tmp_path / "data.csv"
        path.write_text("".join(f"{value}\n" for value in ["y", *values]))
        return path

    return write


def densities(fit):
    rows = (row for row in fit["variables"] if row["variable"].startswith("dens["))
    return {row["label"]: row for row in rows}


def test_galaxies_agree_with_the_reference(kilochain):
    fit = kilochain.json(
        "mixture", GALAXIES, "--column", "velocity", "--preset", "galaxy", "--seed", 1
    )
    assert fit["converged"] and fit["warnings"] == []
    rows, on_grid = rows_by_name(fit), densities(fit)
    for name, moments in SCALARS.items():
        assert_agrees(rows[name], *moments)
    for point, moments in DENSITIES.items():
        assert_agrees(on_grid[point], *moments)
    assert len(on_grid) == 271 and "pi[20]" in rows and "pi[21]" not in rows

    mean = pytest.approx(rows["K"]["mean"])
    assert sum(entry["K"] * entry["probability"] for entry in fit["clusters"]) == mean
    assert sum(rows[f"occupied[{j + 1}]"]["mean"] for j in range(20)) == mean


def test_the_text_gives_the_posterior_of_k(kilochain):
    text = kilochain.run("mixture", GALAXIES, "--alpha-prior", "2,2", *BRIEF).stdout
    assert "K  probability" in text and "\nalpha " in text and "mu[1]" not in text


@pytest.mark.parametrize(("factor", "offset"), [(1000, 0), (1e-6, 0), (1, 1e9)])
def test_units_and_origin_do_not_change_the_clusters(kilochain, table, factor, offset):
    # So few sweeps that the chains stay together despite their rounding.
    options = ["--chains", 8, "--warmup", 0, "--draws", 6, "--sweeps", 1, "--seed", 1]
    plain = kilochain.json("mixture", GALAXIES, *options)
    moved = kilochain.json("mixture", table(offset + factor * v for v in VELOCITIES), *options)
    assert moved["clusters"] == plain["clusters"]
    before, after = rows_by_name(plain), rows_by_name(moved)
    assert (after["amu"]["mean"] - offset) / factor == pytest.approx(before["amu"]["mean"], 1e-4)
    for name, power in [("bprec", 2), ("dens[50]", -1)]:
        assert after[name]["mean"] / factor**power == pytest.approx(before[name]["mean"], 1e-4)


def test_rounded_values_give_the_density_before_rounding(kilochain, table):
    generator = random.Random(1)
    path = table(round(generator.gauss(0, 3)) for _ in range(1000))
    fit = kilochain.json("mixture", path, "--grid", "0,0.5,2", *BRIEF)
    assert any("rounded to steps of 1," in warning for warning in fit["warnings"])
    for row in densities(fit).values():  # On a tied value, and halfway to the next.
        assert row["mean"] == pytest.approx(0.132, abs=0.015)


def test_a_far_outlier_leaves_the_rest_alone(kilochain, table):
    generator = random.Random(1)
    path = table([1e9, *(generator.gauss(0, 1) for _ in range(300))])
    fit = kilochain.json("mixture", path, "--grid", "0,4,2", *BRIEF)
    assert densities(fit)["0"]["mean"] == pytest.approx(0.399, abs=0.07)


def test_a_single_point_needs_priors_and_then_has_one_cluster(kilochain, table):
    path = table([20])
    assert "only one value" in kilochain.error("mixture", path)
    fit = kilochain.json("mixture", path, "--preset", "galaxy", *BRIEF)
    assert fit["clusters"] == [{"K": 1, "probability": 1}]
    # The first weight is uniform, and its posterior is then half beta(2, 1) and half beta(1, 2).
    assert_agrees(rows_by_name(fit)["pi[1]"], 0.5, 12**-0.5)


def test_a_constant_column_needs_priors_and_a_resolution(kilochain, table):
    path = table([20] * 50)
    assert "all values are the same" in kilochain.error("mixture", path)
    assert "--resolution" in kilochain.error("mixture", path, "--preset", "galaxy")
    fit = kilochain.json("mixture", path, "--preset", "galaxy", "--resolution", 1, *BRIEF)
    assert max(densities(fit).values(), key=lambda row: row["mean"])["label"] == "20"


def test_warns_of_a_truncation_that_binds_and_of_missing_values(kilochain, table):
    fit = kilochain.json("mixture", table(["NA", *VELOCITIES]), "--truncation", 3, *BRIEF)
    assert "Missing values were left out: 1 of 83." in fit["warnings"]
    assert any("truncation binds" in warning for warning in fit["warnings"])


def test_warns_of_a_preset_in_other_units(kilochain, table):
    path = table(1000 * v for v in VELOCITIES)
    fit = kilochain.json("mixture", path, "--preset", "galaxy", "--warmup", 0, "--draws", 4)
    assert any("Check their units" in warning for warning in fit["warnings"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--alpha", "0"], "alpha must be positive"),
        (["--alpha-prior", "0,1"], "positive shape and rate"),
        (["--alpha", "2", "--alpha-prior", "1,1"], "not both"),
        (["--bmu-prior", "1"], "SHAPE,RATE"),
        (["--bprec-prior", "1,-1"], "positive shape and rate"),
        (["--grid", "3,1,10"], "must run upwards"),
        (["--grid", "1,3,0.1"], "number of points"),
        (["--truncation", "5000"], "from 2 to 1000"),
        (["--preset", "stars"], "galaxy"),
    ],
)
def test_bad_options_are_named(kilochain, options, message):
    assert message in kilochain.error("mixture", GALAXIES, *options, status=2)


def test_bad_data_is_named(kilochain, table):
    assert "velocity" in kilochain.error("mixture", GALAXIES, "--column", "speed")
    assert "too large" in kilochain.error("mixture", table([1, 2, "Inf"]))
    assert "all are missing" in kilochain.error("mixture", table(["NA", "NA"]), "--column", "y")
    assert "--column" in kilochain.error("mixture", "models/investment/nile.csv", status=2)


def test_a_stored_mixture_is_summarised_as_it_was_when_fitted(kilochain, tmp_path):
    fit = tmp_path / "fit.zarr"
    fitted = kilochain.run("mixture", "models/galaxies/galaxies.csv", "--output", fit).stdout
    stored = kilochain.run("summary", fit).stdout
    assert "probability" in stored
    assert stored.split("\nTime")[0] == fitted.split("\nTime")[0]
    assert sum(
        k["probability"] for k in kilochain.json("summary", fit)["clusters"]
    ) == pytest.approx(1)
