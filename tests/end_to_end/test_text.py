"""Users' names and strings stay text, in generated C, commands, JSON, CSV and on a terminal."""

import csv
import io
import json
import os
import shutil

from conftest import ROOT

ESCAPES = "\x1b]0;title\x07\x9b2J"
SHORT = ["--chains", 4, "--warmup", 20, "--draws", 10, "--seed", 1]


def assert_printable(done):
    assert all(c.isprintable() or c in "\n\t" for c in done.stdout + done.stderr), done


def test_a_model_with_awkward_names_strings_and_paths(kilochain, tmp_path, monkeypatch):
    folder = tmp_path / "a \"b' $(touch x); * %s"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("KILOCHAIN_CACHE", str(folder / "cache"))
    text = "*/ %n%s ??/ \\ " + ESCAPES
    (folder / "-o.stan").write_text(f"""
        transformed data {{ print("{text}"); }}
        parameters {{ vector[2] double; real position; real KERNEL; }}
        model {{
          append_row(double, [position, KERNEL]') ~ std_normal();
          if (position > 0.5) reject("{text}");
        }}""")
    labels = ['"}, {', "../../x" + ESCAPES]
    (folder / "data.json").write_text(json.dumps({"name": labels}))
    words = ["--data", "data.json", "--labels", "name", "--output", "fit.zarr", *SHORT]
    done = kilochain.run("sample", "./-o.stan", *words, cwd=folder)
    assert_printable(done)
    assert "*/ %n%s ??/ \\ ?]0;title" in done.stderr
    summary = kilochain.json("summary", "fit.zarr", cwd=folder)
    assert [row["label"] for row in summary["variables"] if "label" in row] == labels
    assert any(text in warning for warning in summary["warnings"])
    assert sorted(os.listdir(folder)) == ["-o.stan", "cache", "data.json", "fit.zarr"]
    assert os.listdir(tmp_path) == [folder.name]


def test_messages_that_quote_a_file(kilochain, tmp_path):
    for name, contents, words in [
        ("a.stan", f"model {{ oops }} // {ESCAPES}", ["sample"]),
        ("a.stan", f'#include "{ESCAPES}"', ["sample"]),
        ("a.stan", f'transformed data {{ reject("{ESCAPES}"); }}', ["sample"]),
        (f"{ESCAPES}.csv", f"y\n1\n2\n3\n{ESCAPES}\n", ["mixture"]),
    ]:
        (tmp_path / name).write_text(contents)
        done = kilochain.run(*words, name, status=1, cwd=tmp_path)
        assert "]0;title" in done.stderr
        assert_printable(done)


def test_the_text_in_a_fit(kilochain, tmp_path):
    fit = shutil.copytree(ROOT / "tests/formats/fixtures/version1.zarr", tmp_path / "fit.zarr")
    root = json.loads((fit / "zarr.json").read_text())
    record = json.loads(root["attributes"]["kilochain_fit"])
    record |= {"device_name": ESCAPES, "warnings": [ESCAPES], "labels": [ESCAPES] * 3}
    root["attributes"]["kilochain_fit"] = json.dumps(record)
    (fit / "zarr.json").write_text(json.dumps(root))
    assert_printable(kilochain.run("summary", fit))


def test_the_names_of_series(kilochain, tmp_path):
    names = ["=1+1", "@SUM(A1)", 'a,"b";=1', "x" + ESCAPES]
    with open(tmp_path / "a.csv", "w") as file:
        csv.writer(file).writerows([names, *([t, 2 * t, t % 2, 5 - t] for t in range(1, 6))])
    words = ["a.csv", "--all-columns", "--variances", "1,1"]
    assert_printable(kilochain.run("dlm", *words, cwd=tmp_path))
    words = ["a.csv", "--horizon", 1, "--season", 1, "--preset", "seasonal-naive"]
    outputs = ["--output", "forecasts.csv", "--series-metrics", "metrics.csv"]
    assert_printable(kilochain.run("forecast", "backtest", *words, *outputs, cwd=tmp_path))
    for output in outputs[1::2]:
        rows = csv.DictReader(io.StringIO((tmp_path / output).read_text()))
        expected = ["'=1+1", "'@SUM(A1)", 'a,"b";=1', names[3]]
        assert [row["series"] for row in rows] == expected


def test_labels_that_name_nothing_get_a_warning(kilochain):
    model, data = "models/baseball/partially_pooled_logit.stan", "models/baseball/baseball.csv"
    words = ["sample", model, "--data", data, "--labels", "player", *SHORT]
    assert "The 18 labels name nothing" in kilochain.run(*words, "--keep", "loc").stderr
    assert "labels name nothing" not in kilochain.run(*words).stderr


def test_an_empty_program_is_refused(kilochain, tmp_path):
    (tmp_path / "a.stan").write_text("\n")
    assert "a.stan is empty" in kilochain.error("sample", "a.stan", cwd=tmp_path)
