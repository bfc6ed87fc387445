"""The Python package gives what the command line gives, from NumPy's and pandas' containers."""

import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT
from installing import import_package, run

pd = pytest.importorskip("pandas")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore:.*use of fork")

BASEBALL = ROOT / "models/baseball/partially_pooled_logit.stan"
PLAYERS = ROOT / "models/baseball/baseball.csv"
NILE = ROOT / "models/investment/nile.csv"
GALAXIES = ROOT / "models/galaxies/galaxies.csv"

ECHO = """
data { int N; array[N] int k; matrix[2, 3] m; }
parameters { real x; }
model { x ~ std_normal(); }
generated quantities { array[N] int k2 = k; matrix[2, 3] m2 = m; real draw = x; vector[0] none; }
"""
MATRIX = np.arange(6.0).reshape(2, 3)


@pytest.fixture(scope="module")
def kc(tmp_path_factory):
    return import_package(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def fit(kc):
    players = pd.read_csv(PLAYERS, index_col="player")
    return kc.sample(BASEBALL, players, labels="player", seed=1, device="cpu")


@pytest.fixture(scope="module")
def echoed(kc):
    return kc.sample(ECHO, {"N": 3, "k": [1, 2, 1], "m": MATRIX}, seed=1, device="cpu")


def assert_same_summary(fit, printed, **options):
    table = fit.summary(**options).select_dtypes("number")
    expected = pd.DataFrame(printed["variables"]).set_index("variable")[table.columns]
    pd.testing.assert_frame_equal(table, expected.astype(float), check_exact=True)
    assert fit.converged == printed["converged"]


# --- The binding itself.


def test_every_structure_has_the_c_compilers_layout(kc, tmp_path):
    ffi = kc._native.ffi
    facts = []
    for name in ffi.list_types()[0]:
        try:
            facts += [f"sizeof({name}) == {ffi.sizeof(name)}"]
        except ffi.error:  # It is opaque.
            continue
        for field, place in getattr(ffi.typeof(name), "fields", []):
            facts += [f"offsetof({name}, {field}) == {place.offset}"]
    assert len(facts) > 200
    source = "".join(f'_Static_assert({fact}, "");\n' for fact in facts)
    run(
        "cc",
        "-fsyntax-only",
        f"-I{ROOT}/include",
        "-include",
        "kilochain.h",
        "-xc",
        "-",
        input=source,
    )


# --- Stan programs.


def test_a_dataframe_gives_the_command_lines_summary(fit, kilochain):
    words = ["--data", PLAYERS, "--seed", 1, "--device", "cpu", "--quantiles", "0.025,0.5"]
    printed = kilochain.json("sample", BASEBALL, *words)
    assert_same_summary(fit, printed, percentiles=[2.5, 50])
    summary = fit.summary()
    assert summary.loc["z[1]", "label"] == "Roberto Clemente"
    assert summary.attrs["verdict"] == fit.verdict == printed["verdict"]
    assert fit.run.gradients == printed["gradients"]
    scores = {row["variable"]: row["joint"] for row in printed["predictive"]}
    assert fit.log_predictive_density()["joint"].to_dict() == scores


def test_cmdstanpys_arguments_reach_the_sampler(kc):
    options = {"chains": 6, "iter_warmup": 50, "iter_sampling": 21, "thin": 2, "seed": np.int64(9)}
    with pytest.warns(kc.ConvergenceWarning, match="iter_sampling|iter_warmup") as caught:
        fit = kc.sample(BASEBALL, PLAYERS, adapt_delta=0.7, max_treedepth=6, inits=0.5, **options)
    assert caught[0].filename == __file__
    made = fit.run
    assert (made.chains, made.warmup, made.draws, made.thin, made.seed) == (6, 50, 11, 2, 9)
    assert (made.adapt_delta, made.max_depth, fit.converged) == (0.7, 6, False)


def test_draws_come_in_cmdstanpys_shapes(echoed):
    chains, draws = echoed.chains, echoed.num_draws_sampling
    assert (echoed.stan_variable("m2") == MATRIX).all()
    assert echoed.stan_variable("k2").dtype == np.int64
    assert echoed.stan_variable("none").shape == (chains * draws, 0)
    assert echoed.method_variables()["lp__"].shape == (draws, chains)
    table = echoed.draws_pd()
    assert list(table.loc[0, "m2[1,1]":"m2[1,2]"]) == [0, 3, 1]
    assert (table.query("chain__ == 2")["x"] == echoed.chain_draws("x")[1]).all()
    assert table["x"].mean() == pytest.approx(echoed.summary().loc["x", "mean"])
    assert list(echoed.draws_pd("k2")) == ["k2[1]", "k2[2]", "k2[3]"]


@pytest.mark.parametrize(
    ("k", "expected"),
    [
        (np.array([1, 0, 2, 0, 1], ">i2")[::2], [1, 2, 1]),
        ([True, False, True], [1, 0, 1]),
        (pd.Series([1, 2, 1], [9, 8, 7], "Int64"), [1, 2, 1]),
        (pd.Series([1, 2.0, True], dtype=object), [1, 2, 1]),
        (pd.Series(["b", "a", "b"], dtype="category"), [2, 1, 2]),
        (pd.Categorical([0, 5, 0]), [0, 5, 0]),
    ],
)
def test_data_may_be_any_array_of_numbers(kc, echoed, k, expected):
    m = np.ma.masked_equal(np.asfortranarray(MATRIX), 4)
    data = {"N": np.int8(3), "k": k, "m": m, "note": "not needed", "absent": None}
    again = kc.generate_quantities(ECHO, data, echoed)
    assert list(again.stan_variable("k2")[0]) == expected
    np.testing.assert_array_equal(again.stan_variable("m2")[0], m.filled(np.nan))


@pytest.mark.parametrize(
    ("k", "message"),
    [
        (["a", "b", "c"], "`k` is not an array of numbers: it holds text"),
        ([[1], [2, 3]], "`k` is not an array of numbers"),
        (np.array([1j, 2, 3]), "complex"),
        (pd.date_range("2024", periods=3), "datetime"),
        ([1, 2.5, 3], "`k` is declared int"),
        ([1, 2, 2**32 + 1], "`k` is declared int"),
        (pd.Categorical(["a", None, "b"]), "`k` is declared int"),
        ([1, 2], "`k` is declared of size 3"),
    ],
)
def test_bad_data_is_named(kc, k, message):
    with pytest.raises(kc.InputError, match=message):
        kc.sample(ECHO, {"N": 3, "k": k, "m": MATRIX})


def test_predictions_need_the_categories_of_their_fit(kc):
    def data(letters, categories=None):
        return {"N": 3, "k": pd.Categorical(list(letters), categories), "m": MATRIX}

    fit = kc.sample(ECHO, data("abc"), seed=1, device="cpu")
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        with pytest.raises(kc.InputError, match="category 1 of `k` is 'b', and was 'a'"):
            kc.predict(ECHO, each, data("bcc"))
    assert list(kc.predict(ECHO, fit, data("bcd", list("abcd"))).stan_variable("k2")[0]) == [
        2,
        3,
        4,
    ]


def test_pointwise_scores_say_which_element_they_are_of(kc):
    program = ECHO.replace("matrix[2, 3] m2 = m", "matrix[2, 3] log_lik = m + 1e-9 * x")
    fit = kc.sample(program, {"N": 0, "k": [], "m": MATRIX}, labels=["a", "b"], device="cpu")
    scores = fit.log_predictive_density().loc["log_lik", "pointwise"]
    np.testing.assert_allclose(scores, MATRIX, atol=1e-6, strict=True)
    table = fit.loo().pointwise
    for (row, column), value in np.ndenumerate(MATRIX):
        found = table.loc[f"log_lik[{row + 1},{column + 1}]"]
        assert (found["label"], found["elpd_waic"]) == ("ab"[row], pytest.approx(value, abs=1e-6))


def test_errors_are_exceptions(kc, fit):
    gap = pd.read_csv(PLAYERS).astype({"hits": "Int64"})
    gap.loc[4, "hits"] = pd.NA
    for kind, message, attempt in [
        (kc.InputError, "`hits` is missing at index 4", lambda: kc.sample(BASEBALL, gap)),
        (kc.InputError, "absent.stan", lambda: kc.sample("absent.stan")),
        (
            kc.InputError,
            r"1:\d+.*\n  model \{ 1 --init \}",
            lambda: kc.sample("model { 1 --init }"),
        ),
        (kc.OptionError, "chains must be", lambda: kc.sample(BASEBALL, PLAYERS, chains=0)),
        (kc.OptionError, "seed cannot be -1", lambda: kc.sample(BASEBALL, PLAYERS, seed=-1)),
        (kc.OptionError, "iter_warmup cannot", lambda: kc.sample(BASEBALL, iter_warmup=1.5)),
        (kc.OptionError, "auto, cpu, cuda", lambda: kc.sample(BASEBALL, device="tpu")),
        (kc.OptionError, "takes 2 numbers", lambda: kc.mixture([1, 2], bmu_prior=[1])),
        (TypeError, "'draws'", lambda: kc.sample(BASEBALL, draws=5)),
        (TypeError, "not StringIO", lambda: fit.to_csv(io.StringIO())),
        (TypeError, "a dict of names and fits", lambda: kc.compare([fit, fit])),
        (TypeError, "a dict of names and fits", lambda: kc.report(fit)),
        (kc.InputError, "^a: the fit has several", lambda: kc.compare({"a": fit})),
        (kc.OptionError, "it has .*scale", lambda: fit.stan_variable("sigma")),
        (kc.OptionError, "quantile", lambda: fit.summary([150])),
        (kc.OptionError, "quantiles", lambda: fit.summary(range(1, 99))),
    ]:
        with pytest.raises(kind, match=message):
            attempt()


def test_the_log_density_has_its_closed_form(kc):
    program = "data { vector[2] mu; } parameters { vector[2] x; } model { x ~ normal(mu, 2); }"
    density = kc.LogDensity(program, {"mu": [1, -1]})
    points = np.arange(12.0).reshape(2, 6).T
    lp, gradient = density(points)
    np.testing.assert_allclose(gradient, ([1, -1] - points) / 4)
    np.testing.assert_allclose(lp - density([1, -1])[0], -2 * (gradient**2).sum(axis=1))
    with pytest.raises(kc.OptionError, match="shape"):
        density([1, 2, 3])


def test_a_fit_survives_saving_and_pickling(kc, fit, kilochain, tmp_path):
    path = tmp_path / "fit.zarr"
    fit.save(path)
    with pytest.raises(kc.KilochainError, match="replace it with overwrite"):
        fit.save(path)
    assert_same_summary(fit, kilochain.json("summary", path, "--device", "cpu"))
    for copy in (kc.load(path), pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(copy.draws_pd(), fit.draws_pd())
        assert copy.labels == fit.labels
    printed = kilochain.json(
        "predict", BASEBALL, path, "--data", PLAYERS, "--seed", 2, "--device", "cpu"
    )
    assert_same_summary(kc.predict(BASEBALL, fit, PLAYERS, seed=2), printed)


@pytest.mark.filterwarnings("ignore")
def test_arviz_gets_what_it_would_read_from_the_saved_fit(fit, echoed, tmp_path):
    arviz, xarray, _ = map(pytest.importorskip, ("arviz", "xarray", "zarr"))
    for each in (fit, echoed):
        each.save(tmp_path / "fit.zarr", overwrite=True)
        stored, given = xarray.open_datatree(tmp_path / "fit.zarr", engine="zarr"), each.to_arviz()
        for group, node in stored.children.items():
            dataset = given[group].to_dataset() if hasattr(given, "children") else given[group]
            xarray.testing.assert_equal(dataset, node.to_dataset())
            assert dict(dataset.dtypes) == dict(node.to_dataset().dtypes)
    ess = arviz.ess(fit.to_arviz(), var_names=["loc"])["loc"]
    assert float(ess) == pytest.approx(fit.summary().loc["loc", "ess_bulk"], rel=0.01)


def test_comparisons_reports_and_exports_are_the_command_lines(kc, fit, kilochain, tmp_path):
    pooled = kc.sample(BASEBALL.with_name("fully_pooled.stan"), PLAYERS, seed=1, device="cpu")
    fits = {"a": fit, "b": pooled}
    for name, each in fits.items():
        each.save(tmp_path / name)
    scored = "remaining_log_lik"
    words = ["--log-lik", scored, "--pointwise", "--device", "cpu"]
    printed = kilochain.json("compare", *fits, *words, cwd=tmp_path)
    table = kc.compare({"a": fit.loo(scored), "b": pooled}, log_lik=scored)
    assert list(table.index) == [row["fit"] for row in printed["fits"]]
    for row in printed["fits"]:
        assert table.loc[row["fit"]].to_dict() == {column: row[column] for column in table}
        assert (
            list(fits[row["fit"]].loo(scored).pointwise["elpd_loo"]) == row["pointwise"]["elpd_loo"]
        )

    words = ["--variables", "loc,scale", "--figure", "pairs", "--output", "pairs.svg"]
    kilochain.run("report", "a", *words, "--device", "cpu", cwd=tmp_path)
    report = fit.report(tmp_path / "a.html", vars=["loc", "scale"], title="<Hits>")
    assert report.figures["pairs"] == (tmp_path / "pairs.svg").read_text()
    assert report.html == (tmp_path / "a.html").read_text()
    assert "&lt;Hits&gt;" in report.html
    assert "forest" in kc.report(fits).figures

    fit.save_csvfiles(tmp_path / "stan", vars="z")
    expected = fit.draws_pd(["divergent__", "z"])
    assert kc.from_csv(tmp_path / "stan").draws_pd(["divergent__", "z"]).equals(expected)
    fit.to_csv(tmp_path / "tidy.csv", vars="z")
    tidy = pd.read_csv(tmp_path / "tidy.csv")
    np.testing.assert_allclose(tidy["z[2]"], expected["z[2]"])


# --- Gibbs samplers.

SHORT = {"chains": 8, "iter_sampling": 50, "seed": 1, "device": "cpu"}
SHORT_WORDS = ["--chains", 8, "--draws", 50, "--seed", 1, "--device", "cpu"]


def test_a_mixture_is_the_command_lines(kc, kilochain):
    values = pd.read_csv(GALAXIES)["velocity"]
    with pytest.warns(kc.KilochainWarning):
        fit = kc.mixture([*values, None], preset="galaxy", alpha_prior=(2, 4), **SHORT)
    words = ["--column", "velocity", "--preset", "galaxy", "--alpha-prior", "2,4", *SHORT_WORDS]
    assert_same_summary(fit, kilochain.json("mixture", GALAXIES, *words))
    assert fit.labels[:2] == ["8", "8.1"]
    assert "Missing values were left out: 1 of 83." in fit.warnings


def test_a_dlm_and_its_smoother_are_the_command_lines(kc, kilochain, tmp_path):
    flow = pd.read_csv(NILE).iloc[:, 1].astype(float)
    table = pd.DataFrame({"a": flow, "b": flow[::-1].to_numpy(), "x": np.arange(100) % 7})
    table.loc[[5, 98, 99], ["a", "b"]] = np.nan
    table.to_csv(tmp_path / "in.csv", index=False)
    model = {"regressors": table[["x"]], "static": "x", "horizon": 2}
    words = ["dlm", tmp_path / "in.csv", "--all-columns", "--regressors", "x", "--static", "x"]
    words += ["--horizon", 2]
    series = table[["a", "b"]][:98]

    fit = kc.dlm(series, obs_prior=(1e-4, 1e-8), states=True, **model, **SHORT)
    printed = kilochain.json(*words, "--obs-prior", "1e-4,1e-8", "--states", *SHORT_WORDS)
    assert_same_summary(fit, printed)
    assert fit.labels == ["a", "b"]

    kalman = kc.kalman(series, [15000, 1400], device="cpu", **model)
    printed = kilochain.json(*words, "--variances", "15000,1400", "--device", "cpu")["series"][1]
    assert kalman.log_likelihood["b"] == printed["log_likelihood"]
    assert kalman.smoothed.xs("b").loc["x"].to_dict("list") == printed["parts"][1]["smoothed"]


def test_a_dlm_minds_its_index(kc):
    days = pd.Series(np.sin(np.arange(9)), pd.date_range("2024", periods=9))
    dates, years = days.index, np.arange(1990, 1999)
    for index in (dates, dates.date, dates.astype(str), dates - dates[0], years, years / 12):
        series = days.set_axis(index)
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            kc.kalman(series, [1, 1])
        with pytest.warns(kc.KilochainWarning, match="uneven"):
            kc.kalman(series.drop(index[3]), [1, 1])
        with pytest.raises(kc.InputError, match="must increase"):
            kc.dlm(series.iloc[::-1])
    with pytest.raises(kc.InputError, match="index of regressors"):
        kc.dlm(days, regressors=days.shift(freq="D"))


# --- Forecasts.


@pytest.fixture(scope="module")
def wide():
    hours = pd.date_range("2024-01-01", periods=400, freq="h", name="ds")
    values = 10 + np.sin(np.arange(400) * np.pi / 12)[:, None] * [1, 2, 3]
    values += np.random.default_rng(1).normal(0, 0.1, values.shape)
    values[7, 1] = np.nan
    return pd.DataFrame(values.round(3), hours, ["a", "b", "c"])


SMALL = {"hidden": [16], "steps": 40, "seed": 1, "device": "cpu"}


def test_forecasts_are_the_command_lines(kc, kilochain, wide, tmp_path):
    wide.to_csv(tmp_path / "wide.csv")
    forecaster = kc.Forecaster(6, **SMALL).fit(wide)
    forecaster.save(tmp_path / "net")
    with pytest.raises(kc.KilochainError, match="exists"):
        forecaster.save(tmp_path / "net")
    words = ["--paths", 2, "--seed", 1, "--device", "cpu", "--output", "out.csv"]
    kilochain.run("forecast", "predict", "net", "wide.csv", *words, cwd=tmp_path)
    expected = pd.read_csv(tmp_path / "out.csv", parse_dates=["timestamp"])
    expected["timestamp"] = expected["timestamp"].dt.as_unit("s")
    for each in (kc.Forecaster.load(tmp_path / "net"), pickle.loads(pickle.dumps(forecaster))):
        pd.testing.assert_frame_equal(each.predict(wide, paths=2, seed=1), expected, False)
        assert (each.info.freq, each.info.horizon) == ("h", 6)

    backtest = forecaster.backtest(wide, windows=2)
    words = ["--horizon", 6, "--hidden", 16, "--steps", 40, "--seed", 1, "--windows", 2]
    printed = kilochain.json(
        "forecast", "backtest", tmp_path / "wide.csv", *words, "--device", "cpu"
    )
    assert backtest.metrics["MASE"] == printed["metrics"]["MASE"]
    assert {"fans", "calibration"} <= backtest.report().figures.keys()
    assert list(backtest.series_metrics.index) == ["a", "b", "c"]
    np.testing.assert_allclose(backtest.forecasts["actual"], wide[-12:].T.to_numpy().ravel(), 1e-6)
    assert forecaster.backtest(wide[:-12], test=wide[-12:]).metrics.equals(backtest.metrics)


def test_every_form_of_a_table_gives_one_forecast(kc, wide):
    forecaster = kc.Forecaster(6, **SMALL).fit(wide)
    expected = forecaster.predict(wide)
    long = wide.reset_index().melt("ds", var_name="unique_id", value_name="y").dropna()
    renamed = long.set_axis(["when", "shop", "sold"], axis=1).assign(price=1)
    for data, options in [
        (wide[::-1], {}),
        (wide.reset_index().astype({"ds": str, "a": object, "b": "Float64"}), {}),
        (wide.assign(hour=wide.index.hour), {}),
        (wide.T, {"layout": "rows"}),
        (long.sort_values("ds", ascending=False, kind="stable"), {}),
        (long.astype({"unique_id": "category"}).set_index(["unique_id", "ds"])["y"], {}),
        (renamed, {"value_column": "sold"}),
        ([column for _, column in wide.items()], {}),
        (wide.set_axis(pd.CategoricalIndex(wide.index)), {}),
        ({name: column.dropna() for name, column in wide.items()}, {}),
        (
            {name: list(column) for name, column in wide.items()},
            {"start": wide.index[0], "freq": "h"},
        ),
        (wide.reset_index(drop=True), {"start": wide.index[0], "freq": "h"}),
    ]:
        pd.testing.assert_frame_equal(forecaster.predict(data, **options), expected)
    plain = forecaster.predict(wide.to_numpy())
    assert plain["mean"].equals(expected["mean"])
    assert forecaster.predict(list(wide.to_numpy().T)).equals(plain)
    assert forecaster.predict(wide["a"].rename("id"))["mean"].equals(expected["mean"][:6])
    assert list(plain.loc[6, ["series", "timestamp"]]) == [1, 400]


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2024-03-30 17:00", periods=12, freq="h", tz="Europe/Paris"),
        pd.date_range("2024-03-24", periods=12, freq="D", tz="Europe/Paris"),
        pd.date_range("2023-06-30", periods=12, freq=pd.offsets.MonthEnd()),
        pd.bdate_range("2024-01-01", periods=12),
        pd.period_range("2020Q1", periods=12, freq="Q"),
        pd.Index(range(1960, 2020, 5)),
        pd.Index(range(1960, 1972), object),
        pd.CategoricalIndex(range(1960, 1972)),
    ],
)
def test_forecasts_continue_the_index(kc, times):
    series = pd.Series(np.arange(9.0), times[:9], name=7)
    forecast = kc.Forecaster(3, preset="seasonal-naive", season=2).fit(series).predict(series)
    assert list(forecast["timestamp"]) == list(times[9:])
    assert list(forecast["series"]) == [7, 7, 7]
    assert list(forecast["mean"]) == [7, 8, 7]


@pytest.mark.parametrize(
    ("times", "freq"),
    [
        (
            pd.date_range("2024-03-30 17:00", periods=12, freq="h", tz="Europe/Paris"),
            pd.offsets.Hour(),
        ),
        (pd.date_range("2024-03-24", periods=12, freq="D", tz="Europe/Paris"), "D"),
        (pd.period_range("2020Q1", periods=12, freq="Q"), "Q"),
    ],
)
def test_forecasts_continue_from_a_start_in_its_zone_or_periods(kc, times, freq):
    naive, options = (
        kc.Forecaster(3, preset="seasonal-naive", season=2),
        {"start": times[0], "freq": freq},
    )
    forecast = naive.fit(range(9), **options).predict(range(9), **options)
    assert list(map(str, forecast["timestamp"])) == list(map(str, times[9:]))


def test_the_groups_of_a_table_are_series(kc):
    table = pd.DataFrame({"shop": list("aabab"), "item": 1, "sold": np.arange(5.0)})
    groups = dict(iter(table.groupby(["shop", "item"])["sold"]))
    naive = kc.Forecaster(1, preset="seasonal-naive", season=1)
    with pytest.warns(kc.KilochainWarning, match="index skips"):
        naive.fit(groups)
    groups = {key: sold.reset_index(drop=True) for key, sold in groups.items()}
    forecast = naive.fit(groups).predict(groups)
    assert forecast.iloc[:, :3].to_numpy().tolist() == [[("a", 1), 3, 3], [("b", 1), 2, 4]]


def test_bad_series_are_refused(kc, wide):
    naive = kc.Forecaster(2, preset="seasonal-naive")
    flat = wide.reset_index()
    for data, message in [
        (pd.concat([wide, wide]), "duplicate timestamp"),
        (wide.assign(b=np.inf), "series b in row 1 is too large"),
        (wide.set_axis(["a", "a", "c"], axis=1), "same name"),
        (flat.assign(ds=flat["ds"].dt.strftime("%d/%m/%Y %H:%M")), "pandas.to_datetime"),
        (flat.assign(ds=flat["ds"].shift()), "row 1 .* missing"),
        (flat[["ds", "a"]].assign(day_name=flat["ds"].dt.day_name()).iloc[:, ::-1], "layout long"),
        (wide.assign(c="1,5"), "column c is not an array of numbers"),
        (wide.set_axis(np.arange(400) / 2), "not dates or whole numbers"),
        (np.ones((2, 3, 4)), "a row for each time"),
        (wide[:0], "no values"),
        ({"a": [1, 2], "b": []}, "series b has no values"),
        (flat.sort_values("ds", ascending=False)["a"], "numbers that do not increase"),
        ({"a": wide["a"].tz_localize("UTC"), "b": wide["b"]}, "one zone"),
    ]:
        with pytest.raises(kc.InputError, match=message):
            naive.fit(data)
    with pytest.raises(kc.KilochainError, match="call fit"):
        naive.predict(wide)
    with pytest.warns(kc.KilochainWarning, match="give freq or season"):
        naive.fit([1, 2, 3])


# --- Ctrl-C, threads and processes.


class Terminal:
    """Takes the place of standard error, and acts once the text has been drawn so many times."""

    def __init__(self, action, text="%", times=1):
        self.action, self.text, self.left = action, text, times

    def write(self, text):
        if self.text in text:
            self.left -= 1
            if self.left == 0:
                self.action()

    def flush(self):
        pass


def test_ctrl_c_stops_work_that_would_take_hours(kc, wide, monkeypatch):
    endless = {"iter_warmup": 10**8, "show_progress": True}
    for work in (
        lambda: kc.sample(BASEBALL, PLAYERS, **endless),
        lambda: kc.mixture(wide["a"], **endless),
        lambda: kc.dlm(wide["a"], **endless),
        lambda: kc.Forecaster(2, preset="tutorial", steps=10**9, show_progress=True).fit(wide),
    ):
        # The timer's thread can send it only if the work has let go of the GIL.
        ctrl_c = threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT])
        monkeypatch.setattr(sys, "stderr", Terminal(ctrl_c.start))
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            work()
        signal.signal(signal.SIGINT, handler)


def test_an_interrupted_run_keeps_its_draws_and_a_stored_one_resumes(kc, tmp_path, monkeypatch):
    def ctrl_c():
        raise KeyboardInterrupt

    monkeypatch.setattr(sys, "stderr", Terminal(ctrl_c, "sampling", 10))
    monkeypatch.setattr(kc._progress, "_REDRAW_SECONDS", 0)
    options = {"chains": 8, "thin": 4, "keep": "loc", "labels": "player", "device": "cpu"}
    with pytest.raises(kc.Interrupted) as caught:
        kc.sample(BASEBALL, PLAYERS, iter_sampling=10**6, seed=1, show_progress=True, **options)
    monkeypatch.undo()
    partial = caught.value.fit
    assert partial.run.is_partial
    assert list(partial.stan_variables()) == ["loc"]

    options["output"] = tmp_path / "fit.zarr"
    short = kc.sample(BASEBALL, PLAYERS, iter_sampling=40, seed=1, **options).chain_draws("loc")
    longer = kc.sample(BASEBALL, PLAYERS, iter_sampling=80, resume=True, **options)
    assert (longer.num_draws_sampling, longer.run.seed) == (20, 1)
    assert (longer.chain_draws("loc")[:, :10] == short).all()
    assert kc.load(tmp_path / "fit.zarr").labels[0] == "Roberto Clemente"


def test_threads_each_run_a_fit(kc, fit):
    with ThreadPoolExecutor(2) as pool:
        fits = list(pool.map(lambda _: kc.sample(BASEBALL, PLAYERS, seed=1, device="cpu"), "ab"))
    assert all(each.draws_pd().equals(fit.draws_pd()) for each in fits)


def test_others_in_the_process_keep_their_openblas_threads(kc):
    script = """
import ctypes, kilochain
blas = ctypes.CDLL("libopenblas.so.0")
blas.openblas_set_num_threads(2)
kilochain.Forecaster(1, season=1, steps=2, device="cpu").fit(range(50))
print(blas.openblas_get_num_threads())
"""
    assert run(sys.executable, "-c", script, cwd=Path(kc.__file__).parents[1]) == "2\n"


def sample_on_threads(seed):
    return sys.modules["kilochain"].sample(BASEBALL, PLAYERS, seed=seed, device="cpu", threads=2)


def fresh_seed(_):
    return sys.modules["kilochain"]._options.seed_or_fresh(None)


def test_forked_processes_neither_hang_nor_share_seeds(kc):
    fresh_seed(None)
    expected = sample_on_threads(1).draws_pd()
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        assert pool.apply_async(sample_on_threads, [1]).get(120).draws_pd().equals(expected)
        assert len(set(pool.map(fresh_seed, range(3), chunksize=1))) == 3
