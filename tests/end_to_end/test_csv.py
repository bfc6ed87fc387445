"""Fits as CSV: what `export` writes, and CmdStan's own files as `summary` reads them."""

import csv
import gzip
import resource
import signal
import subprocess
from pathlib import Path

import cmdstanpy
import numpy as np
import pytest
from conftest import rows_by_name
from exported import stored_fit

zarr = pytest.importorskip("zarr", minversion="3")

CMDSTAN = Path(__file__).parent / "fixtures/cmdstan"
DENSE = [CMDSTAN / "dense_1.csv", CMDSTAN / "dense_2.csv"]


@pytest.fixture(scope="module", params=["nuts", "mixture", "dlm"])
def any_fit(request, kilochain, tmp_path_factory):
    return stored_fit(kilochain, tmp_path_factory.mktemp("fit"), request.param)


@pytest.fixture(scope="module")
def fit(kilochain, tmp_path_factory):
    return stored_fit(kilochain, tmp_path_factory.mktemp("fit"), "nuts")[0]


def posterior_of(path):
    group = zarr.open_group(path, mode="r")["posterior"]
    return {name: array[...] for name, array in group.arrays() if array.ndim > 1 and array.size}


@pytest.mark.filterwarnings("ignore:from_csv is deprecated")
def test_cmdstanpy_reads_every_number(kilochain, any_fit, tmp_path):
    path, summary = any_fit
    kilochain.run("export", path, "--output", tmp_path / "draws")
    read = cmdstanpy.from_csv(sorted(map(str, (tmp_path / "draws").glob("*.csv"))))
    assert (read.chains, read.num_draws_sampling) == (summary["chains"], summary["draws"])
    listed = cmdstanpy.from_csv(tmp_path / "draws").draws()  # CmdStanPy 1 lists them in any order.
    assert np.array_equal(np.sort(listed, axis=1), np.sort(read.draws(), axis=1))
    stored = posterior_of(path)
    assert read.stan_variables().keys() == stored.keys()
    for name, values in stored.items():
        assert np.array_equal(read.stan_variable(name).reshape(values.shape), values), name
    if "max_depth" in summary:
        steps = zarr.open_group(path, mode="r")["sample_stats/n_steps"][...]
        assert np.array_equal(read.method_variables()["n_leapfrog__"].T, steps)


def test_an_export_has_the_summary_of_its_fit(kilochain, any_fit, tmp_path):
    path, summary = any_fit
    kilochain.run("export", path, "--output", tmp_path)
    again = kilochain.json("summary", tmp_path)
    for row, original in zip(again["variables"], summary["variables"], strict=True):
        assert row == {key: value for key, value in original.items() if key != "label"}
    for key in ("verdict", "ebfmi", "chains", "draws", "thin", "warmup", "seed"):
        assert again[key] == summary[key], key


def test_the_tidy_table_numbers_its_draws(kilochain, fit, tmp_path):
    table = tmp_path / "draws.csv"
    kilochain.run("export", fit, "--output", table, "--variables", "m,count", "--chains", 3)
    header, *rows = csv.reader(table.read_text().splitlines())
    assert header[:4] == [".chain", ".iteration", ".draw", "lp__"]
    assert header[10:] == ["m[1,1]", "m[2,1]", "m[1,2]", "m[2,2]", "m[1,3]", "m[2,3]", "count"]
    values = np.array(rows, dtype=float)
    assert values[:, :3].tolist() == [[i // 120 + 1, i % 120 + 1, i + 1] for i in range(360)]
    assert np.array_equal(values[:, 11], posterior_of(fit)["m"][..., 1, 0].ravel())


def test_doubles_of_every_size_survive_reading_and_writing(kilochain, tmp_path):
    bits = np.random.RandomState(1).randint(0, 2**64, 20_000, dtype=np.uint64)
    edges = [0.0, -0.0, 5e-324, 2.0**31, 2.0**53 + 2, 1e22, 1e23, np.inf, -np.inf, np.nan]
    values = [*bits.view(float).tolist(), *edges]
    text = "# method = generate_quantities\nx\n" + "".join(f"{value!r}\n" for value in values)
    (tmp_path / "in.csv").write_text(text)
    kilochain.run("export", "in.csv", "--output", "out.csv", cwd=tmp_path)
    cells = [line.split(",")[3] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert [repr(float(cell)) for cell in cells] == [repr(value) for value in values]


@pytest.mark.parametrize("name", ["draws", "draws.csv"])
def test_an_export_replaces_nothing_unasked_and_is_never_half_written(
    kilochain, fit, tmp_path, name
):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    export = ["export", fit, "--output", tmp_path / name]
    kilochain.run(*export)
    before = contents()
    assert "--overwrite" in kilochain.error(*export)
    command = kilochain.command(*export, "--overwrite")
    done = subprocess.run(command, preexec_fn=limit_files, capture_output=True, text=True)
    assert (done.returncode, contents()) == (1, before)
    assert f"cannot write {tmp_path / name}" in done.stderr
    kilochain.run(*export, "--overwrite", "--chains", 2)
    assert contents() != before and len(contents()) <= 4


def test_bad_exports_are_named(kilochain, fit, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    export = ["export", fit, "--overwrite", "--output"]
    assert "holds notes.txt" in kilochain.error(*export, tmp_path)
    assert "no part of an export" in kilochain.error(*export, fit)
    assert "not a folder" in kilochain.error(*export, tmp_path / "notes.txt")
    assert "12 chains" in kilochain.error(*export, tmp_path / "a", "--chains", 5, status=2)
    assert "whole variables" in kilochain.error(*export, tmp_path / "a", "--variables", "m[1,1]")
    assert "not compressed" in kilochain.error(*export, tmp_path / "a.csv.gz", status=2)
    assert "--output" in kilochain.error("export", fit, status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


# --- CmdStan's files.


def lines_of(path):
    return path.read_text().splitlines(keepends=True)


def table_of(path):
    header, *rows = (line for line in lines_of(path) if line[0] != "#")
    return dict(zip(header.strip().split(","), np.loadtxt(rows, delimiter=",").T, strict=True))


@pytest.mark.parametrize(
    "names, draws",
    [(["dense_1", "dense_2"], 7), (["unadapted"], 6), (["fixed"], 6), (["generated"], 6)],
)
def test_reads_the_draws_after_warm_up(kilochain, names, draws):
    paths = [CMDSTAN / f"{name}.csv" for name in names]
    summary = kilochain.json("summary", *paths)
    assert (summary["chains"], summary["draws"]) == (len(paths), draws)
    rows = rows_by_name(summary)
    columns = {"m[2,1]": "m.2.1", "m[1,3]": "m.1.3", "z[2]": "z.imag", "pair__2[2,1]": "pair.2:2.1"}
    for name, column in columns.items():
        expected = np.mean([table_of(path)[column][-draws:] for path in paths])
        assert rows[name]["mean"] == pytest.approx(expected, rel=1e-12)
    assert [rows[f"odd[{i}]"]["constant"] for i in (1, 2, 3)] == [True, True, False]
    assert ("lp__" in rows) == (names[0] not in ("fixed", "generated"))


def test_reads_the_settings_from_a_folder_or_a_pattern(kilochain, tmp_path):
    for number, path in zip((9, 10), DENSE, strict=True):
        (tmp_path / f"{number}.csv.gz").write_bytes(gzip.compress(path.read_bytes()))
    for path in (tmp_path, CMDSTAN / "dense_*.csv"):
        summary = kilochain.json("summary", path)
        settings = [summary[key] for key in ("warmup", "thin", "seed", "adapt_delta", "max_depth")]
        assert settings == [25, 3, 4, 0.8, 10]
        assert summary["divergences"] == sum(table_of(p)["divergent__"][-7:].sum() for p in DENSE)
        assert summary["variables"] == kilochain.json("summary", *DENSE)["variables"]
    assert "no file matches" in kilochain.error("summary", tmp_path / "other*")


def test_predicts_from_cmdstans_draws(kilochain, tmp_path):
    model = "parameters { real mu; } generated quantities { real twice = 2 * mu; }"
    (tmp_path / "model.stan").write_text(model)
    (row,) = kilochain.json("predict", tmp_path / "model.stan", CMDSTAN / "dense_*")["variables"]
    assert row["mean"] == pytest.approx(2 * np.mean([table_of(p)["mu"][-7:] for p in DENSE]))


def each_row(change):
    return lambda lines: [
        line if line[0] == "#" else change(line.rstrip()) + "\n" for line in lines
    ]


RESAVINGS = {
    "crlf": lambda lines: ["\ufeff", *(line.replace("\n", "\r\n") for line in lines)],
    "blank lines": lambda lines: [line + "\n" for line in lines],
    "spreadsheet": lambda lines: [line.replace("\n", ",,\n") for line in lines],
    "quoted": each_row(lambda row: '"' + row.replace(",", '", "') + '"'),
    "reversed": each_row(lambda row: ",".join(row.split(",")[::-1])),
    "spelt": each_row(lambda row: row.replace("inf,-inf,nan", "+Inf,-Infinity,-nan(ind)")),
    "old flags": lambda lines: [line.replace("= true", "= 1") for line in lines],
    "no footer": lambda lines: lines[:-5],
}


@pytest.mark.parametrize("form", RESAVINGS)
def test_a_resaved_file_gives_the_same_summary(kilochain, tmp_path, form):
    (tmp_path / "1.csv").write_text("".join(RESAVINGS[form](lines_of(DENSE[0]))), newline="")
    clean, resaved = (kilochain.json("summary", path) for path in (DENSE[0], tmp_path))
    assert rows_by_name(resaved) == rows_by_name(clean)
    assert resaved["thin"] == 3


def test_a_killed_run_keeps_its_whole_draws(kilochain, tmp_path):
    lines = lines_of(DENSE[1])[:-6]
    (tmp_path / "2.csv").write_text("".join(lines).rstrip())  # Perhaps within its last number.
    summary = kilochain.json("summary", DENSE[0], tmp_path / "2.csv")
    assert "2.csv is cut short, so only the first 5 draws" in summary["warnings"][0]
    expected = np.mean([table_of(path)["mu"][-7:-2] for path in DENSE])
    assert rows_by_name(summary)["mu"]["mean"] == pytest.approx(expected, rel=1e-12)
    (tmp_path / "2.csv").write_text("# method = generate_quantities\nx\n1.5\n2.")
    assert "cut short" in kilochain.json("summary", tmp_path)["warnings"][0]
    (tmp_path / "2.csv").write_text("".join(lines[:-15]))
    assert "stopped before the first after warm-up" in kilochain.error("summary", tmp_path)


@pytest.mark.parametrize("method", ["optimize", "variational", "pathfinder"])
def test_refuses_the_other_methods(kilochain, tmp_path, method):
    assert f'method "{method}"' in kilochain.error("summary", CMDSTAN / f"{method}.csv")
    bare = [line for line in lines_of(CMDSTAN / f"{method}.csv") if line[0] != "#"]
    (tmp_path / "bare.csv").write_text("".join(bare))
    assert ("not a fit" if method == "optimize" else method) in kilochain.error("summary", tmp_path)


@pytest.mark.parametrize(
    "other, cause",
    [
        ("unadapted", "unequal length"),
        ("fixed", "column 3 is stepsize__ in the first and mu in the second"),
        ("dense_1", "hold the same draws"),
    ],
)
def test_refuses_chains_of_different_runs(kilochain, other, cause):
    assert cause in kilochain.error("summary", DENSE[0], CMDSTAN / f"{other}.csv")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "has no draws"),
        ("a,b\n1,2\n", "not a fit"),
        ("accept_stat__,a\n1,2\n1\n", ":3: the row has 1 values"),
        ("accept_stat__,a\n1,x\n", ':2: "x" in the column "a"'),
        ("accept_stat__,a\n1,2\n#N/A,2\n", ':3: "#N/A" in the column'),
        ("# method = sample\nlp__;a\n1;2\n", ":2: this should be the header, with commas"),
        ("accept_stat__,a\n1,0x10\n", '"0x10" in the column'),
        ("accept_stat__,a,b\n1,,2\n", '"" in the column "a"'),
        ('accept_stat__,a\n1,"2\n', "quote is not closed"),
        ("accept_stat__,a\n1,2\naccept_stat__,a\n", "header comes again"),
        ("accept_stat__,a,a\n1,2,3\n", "two columns named a"),
        ("accept_stat__,a.1,a.1.1\n1,2,3\n", "as many indices"),
        ("accept_stat__,a.0\n1,2\n", '"a.0"'),
        ("accept_stat__,../a\n1,2\n", '"../a"'),
        ("accept_stat__,a.999999999.999999999.999999999\n1,2\n", "only 1 of the"),
        ("# num_samples = 1\naccept_stat__,a\n1,2\n1,3\n", "its settings make 1"),
        ("accept_stat__\n1\n", "has no variables"),
    ],
)
def test_names_what_is_wrong_with_a_file(kilochain, tmp_path, text, cause):
    (tmp_path / "bad.csv").write_text(text)
    assert cause in kilochain.error("summary", tmp_path / "bad.csv")
