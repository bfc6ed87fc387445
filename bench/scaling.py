"""How each command's time and memory grow when its job is ten and a hundred times the size.

Options are the defaults, but for those that set the size. Kernels come from the cache.
"""

import argparse
import json
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.common.program import PROGRAM, kilochain
from bench.common.tables import figure, print_header, print_row
from bench.common.usage import usage

Words = list[object]
RANDOM = np.random.default_rng(1)

REGRESSION = """
data { int N; int G; vector[N] x; array[N] int group; array[N] int y; }
parameters { real beta; vector[G] alpha; }
model { beta ~ normal(0, 1); alpha ~ normal(0, 1); y ~ poisson_log(alpha[group] + beta * x); }
"""
PREDICTIONS = """
generated quantities {
  vector[N] log_lik;
  for (n in 1:N) log_lik[n] = poisson_log_lpmf(y[n] | alpha[group[n]] + beta * x[n]);
  array[N] int y_rep = poisson_log_rng(alpha[group] + beta * x);
}
"""


def table(folder: Path, values: NDArray[np.float64]) -> Path:
    np.savetxt(folder / "table.csv", values, "%.5f", ",")
    return folder / "table.csv"


def regression(folder: Path, rows: int, groups: int = 10, blocks: str = "") -> Words:
    x, group = RANDOM.normal(size=rows), np.arange(rows) % groups
    y = RANDOM.poisson(np.exp(RANDOM.normal(size=groups)[group] + 0.3 * x))
    data = {"N": rows, "G": groups, "x": x.tolist(), "group": (group + 1).tolist(), "y": y.tolist()}
    (folder / "model.stan").write_text(REGRESSION + blocks)
    (folder / "data.json").write_text(json.dumps(data))
    return [folder / "model.stan", "--data", folder / "data.json"]


def stored_fit(folder: Path, rows: int, draws: int) -> Path:
    """Of 16 chains, with two generated values for each row."""
    path = folder / f"{rows}x{draws}.zarr"
    words = [*regression(folder, rows, blocks=PREDICTIONS), "--chains", 16, "--draws", draws]
    kilochain("sample", *map(str, words), "--seed", "1", "--output", str(path))
    return path


def sample_rows(size: int, folder: Path) -> Words:
    return ["sample", *regression(folder, size), "--seed", 1]


def sample_parameters(size: int, folder: Path) -> Words:
    return ["sample", *regression(folder, 5 * size, size), "--seed", 1]


def sample_draws(size: int, folder: Path) -> Words:
    return ["sample", *regression(folder, 100), "--chains", 16, "--draws", size, "--seed", 1]


def predict(size: int, folder: Path) -> Words:
    fit = stored_fit(folder, 10, 100)
    model, *data = regression(folder, size, blocks=PREDICTIONS)
    return ["predict", model, fit, *data, "--seed", 1]


def read_wider(command: str, size: int, folder: Path) -> Words:
    output = ["--output", folder / "written", "--overwrite"] * (command in ("report", "export"))
    return [command, stored_fit(folder, size, 100), *output]


def summarise_longer(size: int, folder: Path) -> Words:
    return ["summary", stored_fit(folder, 10, size)]


def mixture(size: int, folder: Path) -> Words:
    values = RANDOM.normal(RANDOM.choice([-4.0, 0, 6], size))
    return ["mixture", table(folder, values), "--seed", 1]


def dlm(times: int, series: int, folder: Path) -> Words:
    values = RANDOM.normal(RANDOM.normal(size=(times, series)).cumsum(axis=0), 2)
    return ["dlm", table(folder, values), "--all-columns", "--seed", 1]


def backtest(hours: int, series: int, folder: Path) -> Words:
    waves = 5 + np.sin(np.arange(hours)[:, None] * np.pi / 12 + np.arange(series))
    options = ["--freq", "h", "--horizon", 24, "--steps", 500, "--seed", 1]
    return ["forecast", "backtest", table(folder, RANDOM.normal(waves, 0.2)), *options]


# The command, what grows, the least size, and the words of the job at a size.
JOBS: list[tuple[str, str, int, Callable[[int, Path], Words]]] = [
    ("sample", "rows", 300, sample_rows),
    ("sample", "parameters", 30, sample_parameters),
    ("sample", "draws a chain", 1000, sample_draws),
    ("predict", "rows", 100, predict),
    ("summary", "rows of data", 100, partial(read_wider, "summary")),
    ("summary", "draws a chain", 1000, summarise_longer),
    ("compare", "rows of data", 100, partial(read_wider, "compare")),
    ("report", "rows of data", 100, partial(read_wider, "report")),
    ("export", "rows of data", 100, partial(read_wider, "export")),
    ("mixture", "points", 300, mixture),
    ("dlm", "times", 300, lambda size, folder: dlm(size, 1, folder)),
    ("dlm", "series", 2, lambda size, folder: dlm(100, size, folder)),
    ("forecast", "hours of 20 series", 1000, lambda size, folder: backtest(size, 20, folder)),
    ("forecast", "series of 1,000 hours", 100, lambda size, folder: backtest(1000, size, folder)),
]


def write_speed() -> None:
    """What --output adds to a run, up to the disk having it, beside dd."""
    with tempfile.TemporaryDirectory(dir=".") as name:
        folder = Path(name)
        job = [PROGRAM, "sample", *regression(folder, 5000, blocks=PREDICTIONS), "--seed", 1]
        job += ["--chains", 16, "--draws", 1000, "--device", "cpu"]
        synced = ["sh", "-c", '"$@" && sync', "sh"]
        plain = min(usage([*synced, *job]).seconds for _ in range(2))
        stored = usage([*synced, *job, "--output", folder / "fit"]).seconds
        size = sum(file.stat().st_size for file in (folder / "fit").rglob("*"))
        copy = ["dd", "if=/dev/zero", f"of={folder}/zeros", "bs=1M", f"count={size >> 20}"]
        disk = usage([*synced, *copy]).seconds
    print(
        f"\nStoring {size / 1e6:,.0f} MB adds {stored - plain:.2f} s to a run of {plain:.2f} s; "
        f"dd takes {disk:.2f} s"
    )


def steps(values: list[float]) -> tuple[str, float]:
    """The values as one cell, and their greatest growth."""
    return ", ".join(map(figure, values)), max(b / a for a, b in pairwise(values))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench scaling", description=__doc__)
    parser.add_argument("commands", nargs="*", help="the commands to run (default: all)")
    commands = parser.parse_args().commands
    print_header("Command", "From", "Seconds", "Worst step", "MB", "Worst step")
    for command, unit, least, words_at in JOBS:
        if commands and command not in commands:
            continue
        used = []
        for size in (least, 10 * least, 100 * least):
            with tempfile.TemporaryDirectory() as folder:
                words = [PROGRAM, *words_at(size, Path(folder)), "--device", "cpu"]
                used.append(min((usage(words) for _ in range(2)), key=lambda run: run.seconds))
        seconds, megabytes = [run.seconds for run in used], [run.megabytes for run in used]
        print_row(f"`{command}`", f"{least:,} {unit}", *steps(seconds), *steps(megabytes))
    if not commands or "sample" in commands:
        write_speed()


if __name__ == "__main__":
    main()
