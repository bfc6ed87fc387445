"""kilochain dlm, and the same model as Stan programs, against references and on awkward series."""

import json
import math
import os
import random
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, assert_agrees, rows_by_name

FOLDER = ROOT / "models/investment"
NILE = FOLDER / "nile.csv"
FLOWS = [float(line.split(",")[1]) for line in NILE.read_text().split()[1:]]
KALMAN = json.loads((ROOT / "tests/dlm/fixtures/kalman.json").read_text())
PRIORS = ["--obs-prior", "1,1000", "--state-prior", "10,1000"]

# Means and standard deviations for Spanish investment, by quadrature on the Kalman likelihood.
GIBBS = {"V": (0.01282, 0.01697), "W[1]": (0.11897, 0.12412), "W[2]": (0.32306, 0.16417)}
STAN = {
    "marginal": {"V": (0.02848, 0.02886), "W[1]": (0.15395, 0.13206), "W[2]": (0.31327, 0.15971)},
    "latent_states": {
        "sigma[1]": (0.104, 0.07493),
        "sigma[2]": (0.29761, 0.18638),
        "sigma[3]": (0.55863, 0.16622),
    },
}


@pytest.fixture
def table(tmp_path):
    def write(**columns):
        rows = [columns, *zip(*columns.values(), strict=True)]
        path = tmp_path / "data.csv"
        lines = (",".join("NA" if cell is None else str(cell) for cell in row) for row in rows)
        path.write_text("\n".join(lines) + "\n")
        return path

    return write


@pytest.fixture
def spain(table):
    if "KILOCHAIN_DATA" not in os.environ:
        pytest.skip("KILOCHAIN_DATA is unset, so there is no invest2.dat")
    return table(y=np.loadtxt(Path(os.environ["KILOCHAIN_DATA"]) / "invest2.dat")[:, 1] / 1000)


def assert_estimates_equal(actual, expected):
    """To 1e-8 of each mean's size or standard deviation, and of each variance."""
    mean, variance = np.array(expected["mean"]), np.array(expected["variance"])
    size = np.maximum(np.abs(mean), np.sqrt(variance))
    assert np.all(np.abs(actual["mean"] - mean) <= 1e-8 * size)
    assert actual["variance"] == pytest.approx(variance, rel=1e-8, abs=0)


def check_kalman(program, table, name):
    case = KALMAN[name]
    path = table(y=case["y"], x=[t * t % 7 for t in range(len(case["y"]))])
    options = case["options"].split()
    if case["matrices"]:
        path.with_suffix(".json").write_text(json.dumps(case["matrices"]))
        options += ["--matrices", path.with_suffix(".json")]
    [series] = program.json("dlm", path, "--column", "y", *options)["series"]
    assert series["log_likelihood"] == pytest.approx(case["log_likelihood"], rel=1e-8)
    assert_estimates_equal(series["predicted"], case["predicted"])
    for kind in ("filtered", "smoothed"):
        for part, expected in zip(series["parts"], case[kind], strict=True):
            assert_estimates_equal(part[kind], expected)


@pytest.mark.parametrize("name", KALMAN)
def test_filter_and_smoother_equal_the_recorded_ones(kilochain, table, name):
    check_kalman(kilochain, table, name)


def test_the_smoother_is_as_exact_on_cuda(on_cuda, table):
    check_kalman(on_cuda, table, "season and regressor, exact")


def local_level_moments(y):
    """Of V and W under uniform priors on their roots, by quadrature on a plain Kalman filter."""
    v, w = np.meshgrid(np.linspace(50, 220, 150) ** 2, np.linspace(0.5, 160, 160) ** 2)
    mean, variance, log_likelihood = y[0], v, 0
    for value in y[1:]:
        variance = variance + w
        if value is not None:
            total = variance + v
            log_likelihood -= (np.log(total) + (value - mean) ** 2 / total) / 2
            mean, variance = mean + variance / total * (value - mean), variance * v / total
    weights = np.exp(log_likelihood - np.max(log_likelihood))
    means = [np.average(x, weights=weights) for x in (v, w)]
    return [
        (m, np.average((x - m) ** 2, weights=weights) ** 0.5)
        for x, m in zip((v, w), means, strict=True)
    ]


def test_each_series_gets_its_own_answer_on_its_own_scale(kilochain, table):
    path = table(plain=FLOWS, tiny=[1e-9 * y for y in FLOWS], far=[1e9 + y for y in FLOWS])
    fit = kilochain.json("dlm", path, "--all-columns", "--seed", 1)
    assert fit["converged"] and fit["series"] == ["plain", "tiny", "far"]
    rows, (v, w) = rows_by_name(fit), local_level_moments(FLOWS)
    for s, unit in [(1, 1), (2, 1e-18), (3, 1)]:
        assert_agrees(rows[f"V[{s}]"], unit * v[0], unit * v[1])
        assert_agrees(rows[f"W[{s},1]"], unit * w[0], unit * w[1])


def test_matrices_without_a_start_get_that_of_other_states(kilochain, table):
    path = table(y=[1e9 + y for y in FLOWS])
    matrices = path.with_suffix(".json")
    matrices.write_text('{"F": 1, "G": 1}')

    def first_level(*options):
        [series] = kilochain.json("dlm", path, "--variances", "15100,1468", *options)["series"]
        return series["parts"][0]["smoothed"]["mean"][0] - 1e9

    for start in ([], ["--initial", "1e9,100"]):
        assert first_level("--matrices", matrices, *start) == pytest.approx(
            first_level(*start), 1e-6
        )


def test_sharp_priors_give_the_smoothers_states_and_forecasts(kilochain, table):
    generator = random.Random(1)
    y = [t / 4 + t % 4 + generator.gauss(0, 1) if t % 3 == 0 else None for t in range(60)]
    x = [generator.gauss(0, 1) for _ in range(62)]
    model = ["dlm", table(y=[*y, None, None], x=x), "--trend", 2, "--season", 4, "--horizon", 2]
    model += ["--regressors", "x", "--static", "slope,x"]
    [exact] = kilochain.json(*model, "--variances", "1,0.1,0.1")["series"]
    priors = ["--obs-prior", "1,1e-10", "--state-prior", "10,1e-10", "--marginal-moves", 0]
    rows = rows_by_name(kilochain.json(*model, *priors, "--states", "--seed", 1))

    def assert_equals(name, estimates, t):
        assert_agrees(rows[name], estimates["mean"][t], math.sqrt(estimates["variance"][t]))

    for i, part in enumerate(exact["parts"]):
        for t in range(60):
            assert_equals(f"state[{t + 1},{i + 1}]", part["smoothed"], t)
    for ahead in range(2):
        assert_equals(f"forecast[{ahead + 1}]", exact["predicted"], 60 + ahead)


def test_the_text_shows_the_states_and_the_log_likelihood(kilochain):
    command = ["dlm", NILE, "--column", 2]
    words = kilochain.run(*command, "--states", "--chains", 4, "--draws", 200).stdout.split("\n")
    assert ["time", "flow", "level", "5%", "95%"] in [line.split() for line in words]
    text = kilochain.run(*command, "--variances", "15100,1468", "--initial", "0,1e7").stdout
    assert "smoothed_level" in text and "Log likelihood -641.58" in text


def test_spanish_investment_by_gibbs(kilochain, spain):
    fit = kilochain.json("dlm", spain, "--trend", 2, *PRIORS, "--initial", "0,1e7", "--seed", 1)
    assert fit["converged"]
    for name, moments in GIBBS.items():
        assert_agrees(rows_by_name(fit)[name], *moments)


def sample_stan(kilochain, program, data):
    options = ["--draws", 1000, "--seed", 1]
    return kilochain.json("sample", FOLDER / f"{program}.stan", "--data", data, *options)


@pytest.mark.parametrize("program", STAN)
def test_spanish_investment_by_nuts(kilochain, spain, program):
    fit = sample_stan(kilochain, program, spain)
    assert fit["converged"]
    for name, moments in STAN[program].items():
        assert_agrees(rows_by_name(fit)[name], *moments)


def test_nuts_on_the_states_agrees_with_gibbs_under_its_default_priors(kilochain, table):
    generator = np.random.default_rng(1)
    noises = generator.normal(size=(3, 40)) * [[0.1], [0.3], [0.5]]
    path = table(y=noises[0] + np.cumsum(noises[1] + np.cumsum(noises[2])))
    nuts = rows_by_name(sample_stan(kilochain, "latent_states", path))
    options = ["--trend", 2, "--states", "--draws", 1000, "--seed", 1]
    gibbs = rows_by_name(kilochain.json("dlm", path, *options))
    for t in (1, 20, 40):
        for i, part in enumerate(["level", "slope"]):
            state = gibbs[f"state[{t},{i + 1}]"]
            assert_agrees(nuts[f"{part}[{t}]"], state["mean"], state["sd"])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([3.5], "1 value that is not missing"),
        ([None] * 40 + [1, None, 2, 4], "3 values that are not missing"),
        ([7] * 30, "y is constant"),
    ],
)
def test_thin_series_need_priors(kilochain, table, y, message):
    command = ["dlm", table(y=y), "--column", "y"]
    assert message in kilochain.error(*command)
    fit = kilochain.json(*command, "--obs-prior", "4,1", "--state-prior", "4,1", "--seed", 1)
    assert fit["converged"]
    if len(y) == 1:  # It says nothing, so 1 / V keeps its gamma(16, 4).
        assert_agrees(rows_by_name(fit)["V"], 4 / 15, 4 / 15 / math.sqrt(14))
        assert "rest on the priors" in fit["warnings"][0]


@pytest.mark.parametrize(
    ("factor", "offset", "message"),
    [(1e-6, 0, "not vague"), (1, 0, "not vague"), (0.01, 1e5, "far from"), (0.01, 0, None)],
)
def test_warns_of_priors_for_other_units(kilochain, table, factor, offset, message):
    path = table(y=[offset + factor * y for y in FLOWS])
    fit = kilochain.json("dlm", path, *PRIORS, "--initial", "0,1e7", "--chains", 4, "--draws", 4)
    ours = [warning for warning in fit["warnings"] if warning.startswith("y ")]
    assert [message in warning for warning in ours] == ([True] if message else [])


def test_a_mostly_missing_series_agrees_with_quadrature(kilochain, table):
    y = [cell for flow in FLOWS for cell in (flow, *[None] * 9)]
    rows = rows_by_name(kilochain.json("dlm", table(y=y), "--column", "y", "--seed", 1))
    v, w = local_level_moments(FLOWS)
    assert_agrees(rows["V"], *v)
    assert_agrees(rows["W[1]"], w[0] / 10, w[1] / 10)


@pytest.mark.parametrize(
    ("options", "message", "status"),
    [
        ("--trend 0", "no trend, season", 2),
        ("--season 7.5", "needs --harmonics", 2),
        ("--season 365", "more than the 64 states", 2),
        ("--season 4 --harmonics 3", "from 1 to 2 harmonics", 2),
        ("--static slope", "parts are level", 2),
        ("--obs-prior 0,1", "positive mean and variance", 2),
        ("--variances 1,2,3", "takes 2 variances", 2),
        ("--variances 1,2 --obs-prior 1,1", "not both", 2),
        ("--variances 0,0", "no variance at all", 1),
        ("--regressors year --horizon 3", "regressors' future", 1),
    ],
)
def test_bad_models_are_named(kilochain, options, message, status):
    assert message in kilochain.error("dlm", NILE, "--column", 2, *options.split(), status=status)


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        ({"F": [1]}, "has no G"),
        ({"F": [1], "G": [[1, 1]]}, "square"),
        ({"F": [1, 0], "G": [[1]]}, "F must have 1"),
        ({"F": [[1], [2]], "G": 1}, "F has 2 rows, but 100"),
        ({"F": 1, "G": 1e200}, "out of range"),
        ({"F": 1, "G": 1, "W": 1}, "holds variances"),
        ({"F": 1, "G": 1, "c0": 1}, "only F, G, m0 and C0"),
        ({"F": [1, 0], "G": [[1, 1], [0, 1]], "C0": [[1, 2], [2, 1]]}, "semidefinite"),
    ],
)
def test_bad_matrices_are_named(kilochain, tmp_path, matrices, message):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(matrices))
    assert message in kilochain.error("dlm", NILE, "--column", 2, "--matrices", path)
