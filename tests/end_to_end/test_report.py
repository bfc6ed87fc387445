"""`kilochain report` and `--report`: the pictures' geometry against the draws and the data."""

import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from pictures import (
    AWKWARD,
    AWKWARD_NAMES,
    HOSTILE,
    Axis,
    Report,
    assert_fan,
    heading_of,
    note_of,
    of_class,
    vertices,
    whole_text,
)

zarr = pytest.importorskip("zarr")

LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]
PLAYERS = pd.read_csv(ROOT / "models/baseball/baseball.csv")
NILE = ROOT / "models/investment/nile.csv"
GALAXIES = ROOT / "models/galaxies/galaxies.csv"
GALAXY_OPTIONS = "--preset", "galaxy", "--chains", 8, "--draws", 50, "--seed", 1


def stored(fit, name, group="posterior"):
    return zarr.open_group(fit, mode="r")[f"{group}/{name}"][...]


def quantiles(fit, name):
    return np.quantile(stored(fit, name), LEVELS, axis=(0, 1))


def report(kilochain, folder, *arguments):
    kilochain.run("report", *arguments, "--output", folder / "report.html", "--overwrite")
    return Report(folder / "report.html")


def sample(kilochain, folder, program, data, *options):
    model, inputs, fit = folder / "model.stan", folder / "data.json", folder / "fit.zarr"
    model.write_text(program)
    inputs.write_text(json.dumps(data))
    kilochain.run("sample", model, "--data", inputs, "--seed", 1, "--output", fit, *options)
    return fit


@pytest.fixture(scope="module")
def baseball(kilochain, tmp_path_factory):
    """The centred fit, with steps long enough to diverge, and the non-centred one."""
    folder = tmp_path_factory.mktemp("baseball")
    fits = folder / "centred.zarr", folder / "plain.zarr"
    for fit, ending in zip(fits, ("_centred", ""), strict=True):
        model = f"models/baseball/partially_pooled_logit{ending}.stan"
        options = "--data models/baseball/baseball.csv --labels player --seed 1 --adapt-delta 0.7"
        kilochain.run("sample", model, *options.split(), "--chains", 32, "--output", fit)
    return fits


@pytest.fixture(scope="module")
def plain(kilochain, baseball, tmp_path_factory):
    return report(kilochain, tmp_path_factory.mktemp("plain"), baseball[1])


# --- Any fit.


def test_the_verdict_comes_first_and_nothing_is_loaded(kilochain, baseball, tmp_path):
    page = report(kilochain, tmp_path, baseball[0])
    heading, verdict = list(page.root.find("body"))[:2]
    assert heading.text == "centred"
    assert verdict.get("class") == "verdict failed"
    assert verdict.findtext(".//strong") == kilochain.json("summary", baseball[0])["verdict"]
    assert page.figures() == ["pairs", "forest", "predictions", "densities", "traces", "ranks"]
    assert not re.search(r"<script|<img|<link|href=|src=|url\(|@import|http(?!-equiv)", page.text)


def test_the_table_has_the_summarys_numbers_worst_first(kilochain, baseball, plain):
    summary = {row["variable"]: row for row in kilochain.json("summary", baseball[1])["variables"]}
    headings, *rows = ([cell.text for cell in row] for row in plain.root.find(".//table"))
    rows = [dict(zip(headings, row, strict=True)) for row in rows]
    least = [min(int(row["bulk ESS"]), int(row["tail ESS"])) for row in rows]
    assert least == sorted(least)
    for row in rows:
        expected = summary[row["variable"]]
        assert abs(float(row["mean"]) - expected["mean"]) <= 0.02 * expected["sd"]
        assert abs(float(row["95%"]) - expected["q95"]) <= 0.02 * expected["sd"]
        assert abs(int(row["bulk ESS"]) - expected["ess_bulk"]) <= 0.5


def test_a_forest_has_the_quantiles_beside_their_labels(baseball, plain):
    panel = plain.panel("forest", "phi")
    labels, axis = of_class(panel, "row"), Axis(panel, "x")
    assert [label.text for label in labels] == list(PLAYERS.player)
    bars = of_class(panel, "interval")
    for label, bar, q in zip(labels, bars, quantiles(baseball[1], "phi").T, strict=True):
        _, outer, inner, median = bar
        axis.assert_at(vertices(outer)[:, 0], q[[0, 4]])
        axis.assert_at(vertices(inner)[:, 0], q[[1, 3]])
        axis.assert_at(float(median.get("cx")), q[2])
        assert median.get("cy") == label.get("y")


def test_predictions_are_set_against_the_stored_observations(baseball, plain):
    panel = plain.panel("predictions", "season_hits_rep")
    Axis(panel, "x").assert_at(vertices(of_class(panel, "marks")[0])[:, 0], PLAYERS.season_hits)
    low, *_, high = quantiles(baseball[1], "season_hits_rep")
    covered = PLAYERS.season_hits.between(low, high).sum()
    assert note_of(panel) == f"90% intervals hold {covered} of 18"
    assert list(stored(baseball[1], "hits", "observed_data")) == list(PLAYERS.hits)


def test_other_observations_may_be_given(kilochain, baseball, tmp_path):
    PLAYERS.assign(hits=40).to_csv(tmp_path / "other.csv")
    page = report(kilochain, tmp_path, baseball[1], "--data", tmp_path / "other.csv")
    assert note_of(page.panel("predictions", "hits_rep")) == "90% intervals hold 0 of 18"
    unrelated = "--data", NILE, "--output", tmp_path / "other.html"
    assert "no variable x_rep" in kilochain.error("report", baseball[1], *unrelated)


def test_predictions_say_how_many_panels_they_leave_out(kilochain, tmp_path):
    names = [f"y{i}" for i in range(14)]
    replicates = {f"{name}_rep": np.arange(8) for name in names}
    draws = pd.DataFrame({"lp__": 0, "accept_stat__": 0, **replicates})
    draws.to_csv(tmp_path / "chain.csv", index=False)
    (tmp_path / "data.json").write_text(json.dumps(dict.fromkeys(names, 1)))
    page = report(kilochain, tmp_path, tmp_path / "chain.csv", "--data", tmp_path / "data.json")
    assert len(page.panels("predictions")) == 12
    assert "To see the other 2 panels" in (tmp_path / "report.html").read_text()


def test_each_fit_keeps_its_own_labels_and_observations(kilochain, baseball, tmp_path):
    model = "models/baseball/partially_pooled_logit.stan"
    tables = {"back": PLAYERS[::-1], "later": PLAYERS.assign(season_hits=PLAYERS.season_hits + 30)}
    for name, table in tables.items():
        table.to_csv(tmp_path / "data.csv")
        options = "--data", tmp_path / "data.csv", "--labels", "player", "--output", tmp_path / name
        kilochain.run("sample", model, *options, "--seed", 1)
    page = report(kilochain, tmp_path, baseball[1], tmp_path / "back", tmp_path / "later")
    for name, players, fits in ("plain", PLAYERS.player, 2), ("back", PLAYERS.player[::-1], 1):
        panel = page.panel("forest", f"{name}: phi")
        assert [label.text for label in of_class(panel, "row")] == list(players)
        assert len(of_class(panel, "interval")) == 18 * fits
    for name, table in {"plain": PLAYERS, **tables}.items():
        panel = page.panel("predictions", f"{name}: season_hits_rep")
        Axis(panel, "x").assert_at(vertices(of_class(panel, "marks")[0])[:, 0], table.season_hits)
        assert len(of_class(panel, "interval")) == 18

    page = report(kilochain, tmp_path, baseball[1], tmp_path / "back", "--variables", "phi[1]")
    headings = [heading_of(panel) for panel in page.panels("densities")]
    assert headings == [f"phi[1], {player}" for player in PLAYERS.player[[0, 17]]]


def test_stan_csv_files_are_the_chains_of_one_fit(kilochain, baseball, plain, tmp_path):
    kilochain.run("export", baseball[1], "--output", tmp_path / "csv")
    files = sorted(tmp_path.glob("csv/*.csv"))
    page = report(kilochain, tmp_path, *files, "--data", "models/baseball/baseball.csv")
    assert "32 chains" in page.text
    notes = [[note_of(panel) for panel in own.panels("predictions")] for own in (page, plain)]
    assert notes[0] == notes[1]


def test_the_funnel_stands_beside_its_non_centred_form(kilochain, baseball, tmp_path):
    centred, other = report(kilochain, tmp_path, *baseball).panels("pairs")[:2]
    assert [heading_of(centred), heading_of(other)] == ["centred", "plain"]
    across, up = Axis(centred, "x"), Axis(centred, "y")
    player = int(re.match(r"alpha\[(\d+)\]", across.title)[1])
    assert Axis(other, "x").title == f"z[{player}], {PLAYERS.player[player - 1]}"
    assert up.title == Axis(other, "y").title == "scale (log scale)"
    assert np.allclose(up.line, Axis(other, "y").line)

    diverging = stored(baseball[0], "diverging", "sample_stats").ravel()
    draws = stored(baseball[0], "alpha")[..., player - 1], stored(baseball[0], "scale")
    pixels = np.stack(
        [np.polyval(a.line, a.scale(d.ravel())) for a, d in zip((across, up), draws, strict=True)]
    )
    crosses = vertices(of_class(centred, "marks")[0])
    dots = np.concatenate([vertices(path) for path in of_class(centred, "cloud")])
    assert len(crosses) == min(diverging.sum(), 150) > 0
    assert len(dots) == 1500
    for marks, taken in ((crosses, diverging), (dots[::10], ~diverging)):
        distances = np.abs(marks[:, :, None] - pixels[None, :, taken]).max(axis=1).min(axis=1)
        assert np.quantile(distances, 0.98) < 0.3  # A far outlier lies on the edge.


def test_a_density_integrates_to_the_draws_distribution(kilochain, baseball, tmp_path):
    page = report(kilochain, tmp_path, baseball[1], "--variables", "loc,scale")
    for name in ("loc", "scale"):
        panel = page.panel("densities", name)
        curve = vertices(of_class(panel, "line")[0])[1:]
        heights = vertices(of_class(panel, "area")[0])[0, 1] - curve[:, 1]
        below = (np.cumsum(heights) - heights / 2) / heights.sum()
        draws = np.sort(stored(baseball[1], name), axis=None)
        expected = np.searchsorted(draws, Axis(panel, "x").values(curve[:, 0])) / draws.size
        assert np.abs(below - expected).max() < 0.015


MODES = """
parameters { real a; }
model { target += log_sum_exp(normal_lpdf(a | -1, 0.05), normal_lpdf(a | 1, 0.05)); }
"""


@pytest.fixture(scope="module")
def modes(kilochain, tmp_path_factory):
    return sample(
        kilochain, tmp_path_factory.mktemp("modes"), MODES, {}, "--chains", 6, "--draws", 100
    )


def test_a_gpu_draws_the_same_report(kilochain, on_cuda, modes, tmp_path):
    on_cpu = report(kilochain, tmp_path, modes, "--device", "cpu")
    assert report(on_cuda, tmp_path, modes).text == on_cpu.text


def test_traces_and_ranks_show_chains_in_other_modes(kilochain, modes, tmp_path):
    page, draws = report(kilochain, tmp_path, modes), stored(modes, "a")
    trace, means = page.panel("traces", "a"), draws.mean(axis=1)
    assert means.min() < 0 < means.max()
    chains = [int(n) - 1 for n in re.findall(r"\d+", Axis(trace, "x").title)]
    assert chains[:2] == [means.argmin(), means.argmax()]
    for thread, chain in zip(of_class(trace, "thread"), chains, strict=True):
        Axis(trace, "y").assert_at(vertices(thread)[1:, 1], draws[chain])
    outer = Axis(trace, "y").values(vertices(of_class(trace, "band")[0])[:, 1])
    assert np.allclose(np.sort(outer)[[0, -1]], np.quantile(draws, [0.05, 0.95]), atol=0.05)

    ranks = page.panel("ranks", "a")
    places = (pd.Series(draws.ravel()).rank().to_numpy().reshape(draws.shape) - 0.5) / draws.size
    for bars, flat, own in zip(
        of_class(ranks, "bars"), of_class(ranks, "guide"), places, strict=True
    ):
        base, top = vertices(bars)[::2], vertices(bars)[1::2]
        counts = np.zeros(20)
        bins = (20 * Axis(ranks, "x").values((base[:, 0] + top[:, 0]) / 2)).astype(int)
        counts[bins] = 5 * (base[:, 1] - top[:, 1]) / (base[0, 1] - vertices(flat)[0, 1])
        # Repeated draws that straddle two bins are shared between them.
        assert np.allclose(counts, np.histogram(own, 20, (0, 1))[0], atol=2.5)


WIDE = """
data { int N; array[2, N] real y; }
parameters { real mu; }
model { mu ~ normal(0, 1); }
generated quantities {
  array[2, N] real y_rep;
  for (i in 1:2) for (n in 1:N) y_rep[i, n] = y[i, n] + mu;
  array[2, N] real x = y_rep;
}
"""


@pytest.mark.parametrize(("chains", "draws", "columns"), [(8192, 8, 1), (4, 20, 20000)])
def test_the_page_stays_small(kilochain, tmp_path, chains, draws, columns):
    data = {"N": columns, "y": np.linspace(0, 100, 2 * columns).reshape(2, -1).tolist()}
    options = "--chains", chains, "--draws", draws, "--warmup", 30
    page = report(kilochain, tmp_path, sample(kilochain, tmp_path, WIDE, data, *options))
    assert len(page.text) < 500_000
    assert len(of_class(page.panels("ranks")[0], "row")) <= 6
    # Only if the observations' order is matched to the elements'.
    count = f"{2 * columns:,}"
    assert note_of(page.panel("predictions", "y_rep")) == f"90% intervals hold {count} of {count}"


@pytest.fixture(scope="module")
def awkward(kilochain, tmp_path_factory):
    data = {"N": 5, "y": [1, 2, 3, 4, 5], "names": [*HOSTILE, "bell\a\uffff"]}
    options = "--labels", "names", "--chains", 4, "--draws", 250
    return sample(kilochain, tmp_path_factory.mktemp("awkward"), AWKWARD, data, *options)


def test_users_text_stays_text(kilochain, awkward, tmp_path):
    names = "--title", HOSTILE[0], "--names", ",".join(HOSTILE[:2])
    page = report(kilochain, tmp_path, awkward, awkward, *names)
    assert page.root.findtext("head/title") == page.root.findtext("body/h1") == HOSTILE[0]
    assert page.root.find(".//script") is None
    labels = of_class(page.panel("predictions", "y_rep"), "row")
    assert [whole_text(label) for label in labels] == [*HOSTILE, "bell  "]
    assert re.fullmatch("W+…W* end", labels[3].text)
    assert [heading_of(panel) for panel in page.panels("pairs")] == HOSTILE[:2]


def test_awkward_draws_stay_on_their_panels(kilochain, awkward, tmp_path):
    page = report(kilochain, tmp_path, awkward, "--variables", AWKWARD_NAMES)
    for panel in (panel for figure in page.figures() for panel in page.panels(figure)):
        size = float(panel.get("width")), float(panel.get("height"))
        for path in panel.iter("path"):
            assert re.fullmatch(r"[MLHVmlhvz\d. -]*", path.get("d"))
            assert np.all((vertices(path) >= 0) & (vertices(path) <= size))
    notes = {heading_of(panel): note_of(panel) for panel in page.panels("densities")}
    mu = stored(awkward, "mu")
    assert notes["never"] == "100% are NaN"
    assert notes["sometimes"] == f"{100 * np.mean(mu > 1):.3g}% are NaN"
    assert notes["wild"] == f"{100 * np.mean(mu > 0.5):.3g}% are infinite"
    assert notes["fixed"] == "constant at 3"
    assert notes["mu"] is None
    [bars] = of_class(page.panel("densities", "coin"), "bars")
    tails, heads = np.abs(np.diff(vertices(bars)[:, 1])[::2])
    assert heads / (heads + tails) == pytest.approx(np.mean(mu > 1), abs=0.002)


# --- Files and options.


def test_a_fit_that_stays_on_disk_gives_the_same_page(kilochain, baseball, plain, tmp_path):
    assert report(kilochain, tmp_path, baseball[1], "--memory", "4M").text == plain.text


def test_a_fit_of_version_1_is_drawn(kilochain, tmp_path):
    page = report(kilochain, tmp_path, "tests/formats/fixtures/version1.zarr")
    assert {"forest", "densities", "traces", "ranks"} <= set(page.figures())


def test_a_figure_is_written_alone_as_svg(kilochain, baseball, plain, tmp_path):
    kilochain.run("report", baseball[1], "--figure", "forest", "--output", tmp_path / "forest.svg")
    svg = ElementTree.parse(tmp_path / "forest.svg").getroot()
    assert svg.tag == "{http://www.w3.org/2000/svg}svg"
    in_page = [bar for panel in plain.panels("forest") for bar in of_class(panel, "outer")]
    assert [bar.get("d") for bar in of_class(svg, "outer")[1:]] == [b.get("d") for b in in_page]


def test_nothing_is_overwritten_unasked(kilochain, baseball, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("mine")
    backtest = "forecast", "backtest", NILE, "--horizon", 2, "--report", path
    assert "--overwrite" in kilochain.error("report", baseball[1], "--output", path)
    assert "--overwrite" in kilochain.error(*backtest)
    assert "a file each" in kilochain.error(*backtest, "--output", path, "--overwrite", status=2)
    kilochain.error("report", tmp_path / "absent.zarr", "--output", path, "--overwrite")
    assert path.read_text() == "mine"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--output"),
        ("--output a.html --variables phi[19]", "no variable or element phi[19]"),
        ("--output a.html --names a,b", "a name for each fit"),
        ("--output a.html --times 1,0", "must be positive"),
        ("--output a.svg", "--figure"),
        ("--output a.svg --figure states", "it has forest, predictions, pairs"),
        ("--output a.html b c d e", "up to 4 fits"),
    ],
)
def test_bad_options_are_named(kilochain, baseball, tmp_path, options, message):
    assert message in kilochain.error(
        "report", baseball[1], *options.split(), status=2, cwd=tmp_path
    )
    assert not list(tmp_path.iterdir())


# --- Mixtures and dynamic linear models.


@pytest.fixture(scope="module")
def galaxies(kilochain, tmp_path_factory):
    fit = tmp_path_factory.mktemp("galaxies") / "fit.zarr"
    kilochain.run("mixture", GALAXIES, *GALAXY_OPTIONS, "--output", fit)
    return fit


def test_a_mixture_has_its_density_over_the_data(kilochain, galaxies, tmp_path):
    page = report(kilochain, tmp_path, galaxies)
    density, clusters = page.panels("mixture")
    grid = np.linspace(8, 35, 271)
    assert Axis(density, "x").title == "velocity"
    assert_fan(density, of_class(density, "fan")[0], grid, quantiles(galaxies, "dens"))

    corners = vertices(of_class(density, "bars")[0])
    sides = Axis(density, "x").values(corners[:, 0]).reshape(-1, 2)
    bins = round(0.96 * 27 / np.diff(sides).mean())
    heights = np.histogram(pd.read_csv(GALAXIES).velocity, bins, (8, 35), density=True)[0]
    Axis(density, "y").assert_at(corners[1::2, 1], heights[heights > 0])

    values, counts = np.unique(stored(galaxies, "K"), return_counts=True)
    corners = vertices(of_class(clusters, "bars")[0])
    Axis(clusters, "x").assert_at(corners[:, 0].reshape(-1, 2).mean(axis=1), values)
    Axis(clusters, "y").assert_at(corners[1::2, 1], counts / counts.sum())

    weights = page.panels("weights")[0]
    medians = [float(dot.get("cy")) for dot in of_class(weights, "median")]
    ranked = np.sort(stored(galaxies, "pi"))[..., ::-1][..., : len(medians)]
    expected = np.quantile(ranked, 0.5, axis=(0, 1), method="higher")
    Axis(weights, "y").assert_at(np.array(medians), expected)


def test_a_fit_that_holds_no_inputs_is_still_drawn(kilochain, galaxies, tmp_path):
    """As those of version 0.1.0 are."""
    fit = shutil.copytree(galaxies, tmp_path / "old.zarr")
    shutil.rmtree(fit / "observed_data")
    assert "observed_data is incomplete" in kilochain.error("summary", fit)
    root = json.loads((fit / "zarr.json").read_text())
    record = json.loads(root["attributes"]["kilochain_fit"])
    for key in ("observed", "series", "parts", "grid"):
        del record[key]
    root["attributes"]["kilochain_fit"] = json.dumps(record)
    (fit / "zarr.json").write_text(json.dumps(root))
    density = report(kilochain, tmp_path, fit).panels("mixture")[0]
    grid = np.linspace(8, 35, 271)
    assert_fan(density, of_class(density, "fan")[0], grid, quantiles(galaxies, "dens"))


def test_a_mixture_is_shown_whatever_it_keeps(kilochain, galaxies, tmp_path):
    run = "mixture", GALAXIES, *GALAXY_OPTIONS
    whole = report(kilochain, tmp_path, galaxies)
    density, clusters = map(ElementTree.tostring, whole.panels("mixture"))
    for keep, figure, panels in [
        ("dens", "mixture", [density, clusters]),
        ("K", "mixture", [clusters]),
        ("pi,mu", "weights", list(map(ElementTree.tostring, whole.panels("weights")))),
    ]:
        fit = tmp_path / f"{keep}.zarr"
        result = kilochain.run(*run, "--keep", keep, "--output", fit)
        assert "probability" in result.stdout and "--variables:" not in result.stderr
        page = report(kilochain, tmp_path, fit)
        assert list(map(ElementTree.tostring, page.panels(figure))) == panels


def test_states_are_shown_without_their_variances(kilochain, tmp_path):
    fit, options = tmp_path / "fit.zarr", "--column flow --states --draws 50 --keep state"
    result = kilochain.run("dlm", NILE, *options.split(), "--output", fit)
    assert "--variables:" not in result.stderr
    assert "the fit has no V" in kilochain.run("summary", fit, "--variables", "V").stderr
    (level,) = report(kilochain, tmp_path, fit).panels("states")
    states = quantiles(fit, "state").reshape(len(LEVELS), -1)
    assert_fan(level, of_class(level, "fan")[0], np.arange(1, 101), states)


def test_states_lie_over_the_data_of_their_own_series(kilochain, tmp_path):
    flow = pd.read_csv(NILE).flow[:40]
    table = pd.DataFrame({"flow": flow, HOSTILE[0]: (flow[::-1].to_numpy() + 0.0) / 10})
    table.iloc[3, 1] = np.nan
    table.to_csv(tmp_path / "two.csv", index=False)
    fit, options = tmp_path / "fit.zarr", "--all-columns --trend 2 --states --horizon 3 --draws 50"
    kilochain.run("dlm", tmp_path / "two.csv", *options.split(), "--output", fit)
    page = report(kilochain, tmp_path, fit, "--times", "1871,2")
    times, states = 1871 + 2 * np.arange(43), quantiles(fit, "state")
    for series, name in enumerate(table):
        level, slope = (page.panel("states", f"{name}: {part}") for part in ("level", "slope"))
        past, ahead = of_class(level, "fan")
        assert_fan(level, past, times[:40], states[:, series, :, 0])
        assert_fan(level, ahead, times[40:], quantiles(fit, "forecast")[:, series])
        assert_fan(slope, of_class(slope, "fan")[0], times[:40], states[:, series, :, 1])
        Axis(level, "y").assert_at(vertices(of_class(level, "dots")[0])[:, 1], table[name].dropna())
    named = report(kilochain, tmp_path, fit, "--variables", "V[1]").panels("states")
    assert [heading_of(panel) for panel in named] == ["flow: level", "flow: slope"]


# --- Forecasts.

QUANTILES = "--quantiles", ",".join(map(str, LEVELS))
COLUMNS = [f"q{level}" for level in LEVELS]
NETWORK = "--horizon", 12, "--steps", 120, "--hidden", 16, "--context", 48, "--seed", 1


@pytest.fixture(scope="module")
def loads(tmp_path_factory):
    noise = np.random.default_rng(1).normal(size=(240, 3)) * [0.5, 3, 1]
    cycle = 20 + 5 * np.sin(np.arange(240) * np.pi / 12)
    times = pd.date_range("2024-01-01", periods=240, freq="h", name="time")
    table = pd.DataFrame(cycle[:, None] + noise, times, ["calm", HOSTILE[1], "middling"])
    path = tmp_path_factory.mktemp("loads") / "loads.csv"
    table.to_csv(path)
    return path, table


def test_a_backtest_has_its_fans_worst_first_and_its_calibration(kilochain, loads, tmp_path):
    path, table = loads
    files = "--output", tmp_path / "forecasts.csv", "--report", tmp_path / "report.html"
    result = kilochain.json(
        "forecast", "backtest", path, *NETWORK, *QUANTILES, "--windows", 3, *files
    )
    page, forecasts = Report(files[3]), pd.read_csv(files[1])
    assert f"loss of {result['metrics']['mean_wQuantileLoss']:#.4g} against" in page.text
    order = [HOSTILE[1], "middling", "calm"]
    for panel, name in zip(page.panels("fans"), order, strict=True):
        assert heading_of(panel) == f"Series {name}"
        own = forecasts[forecasts.series == name]
        assert_fan(panel, of_class(panel, "fan")[0], None, own[COLUMNS].to_numpy().T)
        line = vertices(of_class(panel, "thread")[0])[1:]
        Axis(panel, "y").assert_at(line[:, 1], table[name].iloc[-60:])
        for tick in of_class(panel, "x"):
            row = np.abs(line[:, 0] - float(tick.get("x"))).argmin()
            assert table.index[-60:][row] == pd.Timestamp(tick.text)

    by_level, by_step = page.panels("calibration")
    heights = np.array([float(dot.get("cy")) for dot in of_class(by_level, "median")])
    Axis(by_level, "y").assert_at(heights, [result["metrics"][f"Coverage[{q}]"] for q in LEVELS])
    covered = forecasts.actual.between(forecasts["q0.05"], forecasts["q0.95"]).to_numpy()
    line = vertices(of_class(by_step, "line")[0])[1:]
    Axis(by_step, "y").assert_at(line[:, 1], covered.reshape(-1, 12).mean(axis=0))


def test_a_saved_forecaster_draws_its_fans_and_training(kilochain, loads, tmp_path):
    model, forecasts, html = (tmp_path / name for name in ("model", "forecasts.csv", "a.html"))
    trained = kilochain.json("forecast", "train", loads[0], *NETWORK, "--output", model)
    predict = "forecast", "predict", model, loads[0], *QUANTILES, "--report", html, "--overwrite"
    kilochain.run(*predict, "--output", forecasts, "--show", "calm")
    [fan], [loss] = Report(html).panels("fans"), Report(html).panels("loss")
    expected = pd.read_csv(forecasts).query("series == 'calm'")[COLUMNS].to_numpy().T
    assert_fan(fan, of_class(fan, "fan")[0], None, expected)
    x, y = vertices(of_class(loss, "line")[0])[-1]
    Axis(loss, "x").assert_at(x, trained["steps"])
    Axis(loss, "y").assert_at(y, trained["loss"])
    assert "series absent" in kilochain.run(*predict, "--show", "absent", status=2).stderr
