"""The baseball models against their posteriors by quadrature (fixtures/baseball.json)."""

import csv
import json
import math
import re
from pathlib import Path

import pytest
from conftest import ROOT, assert_agrees, rows_by_name

FOLDER = ROOT / "models/baseball"
DATA = FOLDER / "baseball.csv"
PLAYERS = list(csv.DictReader(DATA.read_text().splitlines()))
EXPECTED = json.loads((Path(__file__).parent / "fixtures/baseball.json").read_text())

SMOOTH = ["fully_pooled", "not_pooled", "partially_pooled_logit"]
FUNNELS = ["partially_pooled", "partially_pooled_logit_centred"]
CHAINS = pytest.mark.parametrize(
    "chains", [[], ["--chains", 4096, "--draws", 20]], ids=["default", "4096"]
)


def sample(kilochain, program, *options):
    return kilochain.json(
        "sample", FOLDER / f"{program}.stan", "--data", DATA, "--seed", 1, *options
    )


def binomial_moments(trials, mean, sd):
    """Of binomial(trials, phi), where phi has this mean and standard deviation."""
    return trials * mean, math.sqrt(trials * mean * (1 - mean) + trials * (trials - 1) * sd**2)


def expected_moments(program):
    """The mean and standard deviation of each row that has a reference."""
    expected = EXPECTED[program.removesuffix("_centred")]
    scalars = expected.keys() & {"m", "log_kappa", "loc", "scale"}
    moments = {name: (expected[name]["mean"], expected[name]["sd"]) for name in scalars}
    for n, player in enumerate(PLAYERS):
        phi, season = (
            (expected[x]["mean"][n], expected[x]["sd"][n]) for x in ("phi", "season_hits_rep")
        )
        moments["phi" if program == "fully_pooled" else f"phi[{n + 1}]"] = phi
        moments[f"hits_rep[{n + 1}]"] = binomial_moments(int(player["at_bats"]), *phi)
        moments[f"season_hits_rep[{n + 1}]"] = season
    return moments


def log_beta(a, b):
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def likelihood_relative_variance(player):
    """Of the season's likelihood, under a player's posterior with no pooling: the widest one."""
    hits, season_hits = int(player["hits"]), int(player["season_hits"])
    misses, season_misses = (
        int(player["at_bats"]) - hits,
        int(player["season_at_bats"]) - season_hits,
    )
    zeroth, first, second = (
        log_beta(1 + hits + k * season_hits, 1 + misses + k * season_misses) for k in range(3)
    )
    return math.exp(second + zeroth - 2 * first) - 1


def assert_right(summary, program):
    rows, moments = rows_by_name(summary), expected_moments(program)
    for name, (mean, sd) in moments.items():
        assert_agrees(rows[name], mean, sd)

    # The variance of the log of a mean is about the relative variance of its terms over their ESS.
    # A likelihood rises and falls with phi, so it gains nothing from the bulk's antithetic draws.
    ess = min(rows[name]["ess_tail"] for name in moments if name.startswith("phi"))
    standard_error = math.sqrt(sum(map(likelihood_relative_variance, PLAYERS)) / ess)
    predictive = {entry["variable"]: entry for entry in summary["predictive"]}
    for part in ("season", "remaining"):
        found = predictive[f"{part}_log_lik"]
        expected = EXPECTED[program.removesuffix("_centred")][f"{part}_lpd_pointwise_sum"]
        assert found["pointwise_sum"] == pytest.approx(expected, abs=4.5 * standard_error)
        assert len(found["pointwise"]) == len(PLAYERS)
        assert sum(found["pointwise"]) == pytest.approx(found["pointwise_sum"])


@CHAINS
@pytest.mark.parametrize("program", SMOOTH)
def test_converges_to_the_right_answer(kilochain, program, chains):
    summary = sample(kilochain, program, *chains)
    assert_right(summary, program)
    assert summary["converged"], summary["warnings"]


@CHAINS
@pytest.mark.parametrize("program", FUNNELS)
def test_a_funnel_is_right_or_called_not_converged(kilochain, program, chains):
    summary = sample(kilochain, program, *chains)
    if summary["converged"]:
        assert_right(summary, program)
    else:
        assert summary["warnings"] and summary["verdict"].startswith("Not converged")


def test_defaults_draw_the_mild_funnel_again_with_shorter_steps(kilochain):
    """These seeds hardly visit the tail in their first 2,000 draws, and the last has a low ESS."""
    for seed in (1038, 1061, 1002):
        summary = sample(kilochain, "partially_pooled", "--seed", seed)
        assert summary["adapt_delta"] > 0.97
        assert_right(summary, "partially_pooled")
        assert summary["converged"] or kilochain.on_cuda, summary["warnings"]


def test_a_mild_funnel_that_passes_with_few_draws_has_a_warning(kilochain):
    def is_warned(summary):
        return any("faint signs of a funnel" in warning for warning in summary["warnings"])

    short = ["--chains", 16, "--draws", 500, "--adapt-delta", 0.95]
    runs = [sample(kilochain, "partially_pooled", *short, "--seed", seed) for seed in (1, 2, 3)]
    assert any(run["converged"] for run in runs)
    assert all(is_warned(run) == run["converged"] for run in runs)
    assert not is_warned(sample(kilochain, "partially_pooled_logit", *short))


@CHAINS
def test_small_steps_get_the_mild_funnel_right(kilochain, chains):
    summary = sample(kilochain, "partially_pooled", "--adapt-delta", 0.95, *chains)
    assert summary["adapt_delta"] == 0.95
    assert_right(summary, "partially_pooled")


def test_joint_predictive_density(kilochain):
    """Only full pooling gives a steady estimate: its standard deviation over seeds is 0.03."""
    predictive = sample(kilochain, "fully_pooled")["predictive"]
    expected = [EXPECTED["fully_pooled"][f"{part}_lpd_joint"] for part in ("season", "remaining")]
    assert [entry["joint"] for entry in predictive] == pytest.approx(expected, abs=4.5 * 0.03)


@pytest.fixture(scope="module")
def stored(kilochain, tmp_path_factory):
    """A stored fit of the non-centred model, and the summary that its run printed."""
    path = tmp_path_factory.mktemp("baseball") / "fit.zarr"
    options = ["--labels", "player", "--output", path]
    return path, sample(kilochain, "partially_pooled_logit", *options)


def test_summary_of_a_stored_fit_equals_the_runs(kilochain, stored):
    path, first = stored
    again = kilochain.json("summary", path)
    assert {**again, "seconds": None} == {**first, "seconds": None}
    assert rows_by_name(again)["phi[18]"]["label"] == "Max Alvis"


def test_predicts_on_new_data(kilochain, stored, tmp_path):
    columns = ["at_bats", "hits", "season_hits"]
    new = {name: [int(player[name]) for player in PLAYERS] for name in columns}
    (tmp_path / "new.json").write_text(json.dumps({**new, "N": 18, "season_at_bats": [1000] * 18}))
    program = FOLDER / "partially_pooled_logit.stan"
    options = ["--data", tmp_path / "new.json", "--seed", 2]
    rows = rows_by_name(kilochain.json("predict", program, stored[0], *options))
    moments = expected_moments("partially_pooled_logit")
    for n in range(1, 19):
        expected = binomial_moments(1000, *moments[f"phi[{n}]"])
        assert_agrees(rows[f"season_hits_rep[{n}]"], *expected)


def test_predictions_are_no_sounder_than_their_fit(kilochain, stored, tmp_path):
    """A funnel's divergences leave no trace in its predictions."""
    program, data = "partially_pooled_logit_centred", ["--data", DATA]
    fit, predictions = tmp_path / "fit.zarr", tmp_path / "predictions.zarr"
    verdict = sample(kilochain, program, "--adapt-delta", 0.8, "--output", fit)["verdict"]
    made = kilochain.json(
        "predict", FOLDER / f"{program}.stan", fit, *data, "--output", predictions
    )
    for summary in made, kilochain.json("summary", predictions):
        assert summary["verdict"].startswith("Not converged: these are predictions from a fit")
        assert any(verdict in warning for warning in summary["warnings"])
    kilochain.run("export", predictions, "--output", tmp_path / "draws")
    assert kilochain.json("summary", tmp_path / "draws")["verdict"] == made["verdict"]
    sound = kilochain.json("predict", FOLDER / "partially_pooled_logit.stan", stored[0], *data)
    assert not any("come from" in warning for warning in sound["warnings"])


def test_the_seed_fixes_the_draws_whatever_the_threads(kilochain, tmp_path):
    def chunks(seed, threads):
        path = tmp_path / f"{seed}-{threads}.zarr"
        options = ["--chains", 70, "--draws", 20, "--threads", threads, "--output", path]
        sample(kilochain, "partially_pooled_logit", *options, "--seed", seed)
        files = [file for file in path.rglob("*") if file.is_file() and file.name != "zarr.json"]
        return {file.relative_to(path): file.read_bytes() for file in files}

    assert chunks(5, threads=1) == chunks(5, threads=2) != chunks(6, threads=2)


def test_predictions_are_shown_beside_the_observations(kilochain):
    model = FOLDER / "partially_pooled_logit.stan"
    text = kilochain.run("sample", model, "--data", DATA, "--labels", "player", "--seed", 1).stdout
    assert re.search(r"season_hits_rep\[1\] +Roberto Clemente +145 +12\d\b", text)
    assert text.splitlines()[-1].startswith("Converged")
