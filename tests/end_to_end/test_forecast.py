"""kilochain forecast train, predict and backtest."""

import csv
import gzip
import io
import json
import math
import os
from pathlib import Path

import pytest

SMALL = ["--hidden", "16,8", "--steps", 40, "--batch-size", 16, "--seed", 1, "--threads", 1]
NAIVE = ["--preset", "seasonal-naive"]


@pytest.fixture
def data():
    if "KILOCHAIN_DATA" not in os.environ:
        pytest.skip("KILOCHAIN_DATA is not set")
    return Path(os.environ["KILOCHAIN_DATA"])


@pytest.fixture
def sales(tmp_path):
    """Two series over the 31 days of January, in long format."""
    path = tmp_path / "sales.csv.gz"
    rows = [
        f"{name},2024-01-{day:02},{level + day % 7 + 0.1 * math.sin(day)}\n"
        for name, level in (('"north, east"', 100), ("=south", -20))
        for day in range(1, 32)
    ]
    path.write_bytes(gzip.compress(("unique_id,ds,y\n" + "".join(rows)).encode()))
    return path


@pytest.fixture
def model(kilochain, sales):
    path = sales.with_name("model.safetensors")
    kilochain.run("forecast", "train", sales, "--horizon", 3, "--output", path, *SMALL)
    return path


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_predict_names_the_series_and_times(kilochain, sales, model):
    words = ["forecast", "predict", model, sales, "--quantiles", "0.05,0.95", "--paths", 2]
    rows = read_csv(kilochain.run(*words).stdout)
    assert list(rows[0]) == ["series", "timestamp", "mean", "q0.05", "q0.95", "path1", "path2"]
    assert [(row["series"], row["timestamp"]) for row in rows] == [
        (name, f"2024-02-0{day}") for name in ("north, east", "'=south") for day in (1, 2, 3)
    ]
    for row, expected in zip(rows, [104, 105, 106, -16, -15, -14], strict=True):
        assert float(row["q0.05"]) < float(row["mean"]) < float(row["q0.95"])
        assert float(row["mean"]) == pytest.approx(expected, abs=0.5)


def test_a_model_lends_its_frequency_and_refuses_another(kilochain, model, tmp_path):
    bare = tmp_path / "bare.txt"
    bare.write_text("1\n2\n3\n")
    rows = read_csv(
        kilochain.run("forecast", "predict", model, bare, "--start", "2024-02-26").stdout
    )
    assert rows[0]["timestamp"] == "2024-02-29"
    message = kilochain.error("forecast", "predict", model, bare, "--freq", "h")
    assert "frequency D, but these seem to have h; if they do not, give --freq D" in message


def test_a_model_of_version_1_forecasts_as_it_did(kilochain):
    """The fixture and the expected values are from the first version that wrote the format."""
    words = ["tests/forecast/fixtures/version1.safetensors", "models/investment/nile.csv"]
    rows = read_csv(kilochain.run("forecast", "predict", *words, "--quantiles", "0.1,0.9").stdout)
    assert [row["timestamp"] for row in rows] == ["1971", "1972"]
    values = [float(rows[0][column]) for column in ("mean", "q0.1", "q0.9")]
    assert values == pytest.approx([854.7986, 642.9252, 1062.075], rel=1e-5)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: model[:-4], "lacks"),
        (lambda model: model[:-4] + b"\xff" * 4, "finite"),
        (lambda model: model[:5], "not a safetensors file"),
        (lambda model: model.replace(b'"version":"1"', b'"version":"2"'), "in version 2 of"),
        (lambda model: model.replace(b'"season":"7"', b'"season":"0"'), "season"),
        (lambda model: model.replace(b'"horizon":"3"', b'"horizon":"4"'), "named output"),
    ],
)
def test_a_damaged_model_is_refused(kilochain, sales, model, damage, message):
    model.write_bytes(damage(model.read_bytes()))
    assert message in kilochain.error("forecast", "predict", model, sales)


def test_backtest_prints_and_writes_its_scores(kilochain, sales, tmp_path):
    words = ["forecast", "backtest", sales, "--horizon", 2, "--windows", 3, *SMALL]
    assert "seasonal-naive" in kilochain.run(*words).stdout
    forecasts, metrics = tmp_path / "forecasts.csv", tmp_path / "metrics.csv"
    result = kilochain.json(*words, "--output", forecasts, "--series-metrics", metrics)
    assert set(result["seconds"]) == {"load", "train", "evaluate", "total"}
    assert result["metrics"]["ND"] < result["seasonal_naive"]["ND"]
    rows = read_csv(forecasts.read_text())
    assert [row["timestamp"] for row in rows[:6]] == [f"2024-01-{day}" for day in range(26, 32)]
    error = sum(abs(float(row["actual"]) - float(row["q0.5"])) for row in rows)
    assert result["metrics"]["abs_error"] == pytest.approx(error, abs=1e-3)
    by_series = [float(row["abs_error"]) for row in read_csv(metrics.read_text())]
    assert len(by_series) == 2
    assert sum(by_series) == pytest.approx(result["metrics"]["abs_error"])


def test_a_gluonts_folder_brings_its_own_split(kilochain, tmp_path):
    (tmp_path / "metadata.json").write_text('{"freq": "1D", "prediction_length": 2}')
    for part, lengths in (("train", [4]), ("test", [6, 8])):
        (tmp_path / part).mkdir()
        lines = [json.dumps({"start": "2024-01-01", "target": list(range(n))}) for n in lengths]
        (tmp_path / part / "data.json.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    result = kilochain.json("forecast", "backtest", tmp_path, *NAIVE)
    assert (result["forecasts"], result["metrics"]["abs_target_sum"]) == (2, 4 + 5 + 6 + 7)


def test_times_that_would_overflow_are_refused(kilochain, tmp_path):
    (tmp_path / "a.csv").write_text(f"t,y\n0,1\n{10**17},2\n")
    words = ["a.csv", "--horizon", 100, "--season", 1, "--preset", "seasonal-naive"]
    kilochain.run("forecast", "train", *words, "--output", "model", cwd=tmp_path)
    assert "64 bits" in kilochain.error("forecast", "predict", "model", "a.csv", cwd=tmp_path)


def test_no_file_is_replaced_unasked(kilochain, sales):
    before = sales.read_bytes()
    for command in ("train", "backtest"):
        done = kilochain.error("forecast", command, sales, "--horizon", 2, "--output", sales)
        assert "--overwrite" in done
    assert sales.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--horizon"),
        ("--horizon 20 --windows 2", "the longest series has 31"),
        ("--horizon 2 --quantiles 0.5,1", "quantiles must lie"),
        ("--horizon 2 --hidden 8,0.5", "whole numbers"),
        ("--horizon 2 --batch-norm --batch-size 1", "batch size"),
        ("--horizon 2 --start 2020-01-01", "its own times"),
    ],
)
def test_bad_usage(kilochain, sales, options, message):
    assert message in kilochain.error("forecast", "backtest", sales, *options.split(), status=2)


# Seasonal naive as scored by GluonTS 0.16.2: on the 35 days of electricity, and on M4 Hourly.
GLUONTS = {
    "MSE": (496392.8798, 3614355.71),
    "abs_error": (7583866.0, 7031831.4),
    "abs_target_sum": (118754722.0, 145558863.6),
    "abs_target_mean": (2202.097649, 7324.822041),
    "seasonal_error": (150.4877917, 336.9046924),
    "MASE": (1.038864942, 1.193210188),
    "MAPE": (0.1266435669, 0.15612032),
    "sMAPE": (0.1100469007, 0.1391227292),
    "MSIS": (41.55459767, 47.72840751),
    "QuantileLoss[0.1]": (7165547.6, 10585785.8),
    "QuantileLoss[0.5]": (7583866.0, 7031831.4),
    "QuantileLoss[0.9]": (8002184.4, 3477877.0),
    "Coverage[0.5]": (0.5078067052, 0.4000100644),
    "RMSE": (704.5515452, 1901.145894),
    "NRMSE": (0.3199456417, 0.2595484072),
    "ND": (0.06386159533, 0.04830919414),
    "wQuantileLoss[0.1]": (0.06033905414, 0.07272511985),
    "wQuantileLoss[0.9]": (0.06738413652, 0.02389326843),
    "mean_wQuantileLoss": (0.06386159533, 0.04830919414),
}
SPLITS = [
    "electricity_35_days.txt --train-rows 480 --windows 7 --horizon 24",
    "m4_hourly/Hourly-train.csv --test m4_hourly/Hourly-test.csv",
]


@pytest.mark.parametrize("index", [0, 1])
def test_metrics_equal_those_of_gluonts(kilochain, data, index):
    words = [*SPLITS[index].split(), "--freq", "h", "--quantiles", "0.1,0.5,0.9", *NAIVE]
    metrics = kilochain.json("forecast", "backtest", *words, cwd=data)["metrics"]
    for name, expected in GLUONTS.items():
        assert metrics[name] == pytest.approx(expected[index], rel=1e-6), name


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("exchange_rate", (8, "B", 30, 40)),
        ("ausgrid_weekly.tsf", (299, "W", 8, 299)),
        ("prices_long.csv --horizon 24", (4, "h", 24, 4)),
        ("LD2011_2014_head.txt --horizon 1", (370, "15min", 1, 370)),
        ("electricity_head.txt --freq h --horizon 1", (321, "h", 1, 321)),
    ],
)
def test_public_data_sets_are_read_as_they_come(kilochain, data, words, expected):
    result = kilochain.json("forecast", "backtest", *words.split(), *SMALL, cwd=data)
    assert tuple(result[key] for key in ("series", "frequency", "horizon", "forecasts")) == expected
    assert result["metrics"]["RMSE"] >= 0
