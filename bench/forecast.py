"""The forecaster's speed beside GluonTS and PyTorch, its loading time, and its accuracy.

    KILOCHAIN_DATA=FOLDER ./dev bench forecast [speed] [load] [accuracy] [--peer-python PYTHON]

`speed` needs a Python with `gluonts[torch]==0.16.2`. docs/forecasting.md lists the data files.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np

from bench.common.program import PROGRAM, ROOT, kilochain
from bench.common.usage import usage

FULL_ROWS, FULL_SERIES = 26304, 321
FULL_SPLIT = "--freq h --horizon 24 --train-rows 21044 --windows 7"
SEEDS = ["1", "2", "3"]
ELECTRICITY = "electricity_35_days.txt --freq h --horizon 24 --train-rows 480 --windows 7"
BACKTESTS = {
    "Electricity, 35 days": ELECTRICITY,
    "M4 Hourly": "m4_hourly/Hourly-train.csv --test m4_hourly/Hourly-test.csv --freq h",
    "Exchange rates": "exchange_rate",
    "Ausgrid weekly": "ausgrid_weekly.tsf",
    "Electricity prices": "prices_long.csv --horizon 24 --windows 7",
}


def backtest(words: str, *more: str) -> dict[str, Any]:
    return kilochain("forecast", "backtest", *words.split(), "--device", "cpu", *more)


def run_peer(python: str, peer: str, threads: int, seed: str) -> dict[str, float]:
    script, data = ROOT / "bench/forecast_peers.py", ELECTRICITY.split()[0]
    settings = f"--rows 480 --windows 7 --threads {threads} --seed {seed}".split()
    done = subprocess.run([python, script, peer, data, *settings], capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{done.stderr}\n{peer} failed; see --peer-python")
    return dict(json.loads(done.stdout))


def run_ours(threads: int, seed: str) -> dict[str, float]:
    """Our time includes opening the device, loading BLAS and initialising the weights."""
    run = backtest(ELECTRICITY, "--preset", "tutorial", "--threads", str(threads), "--seed", seed)
    return {"steps_per_second": run["steps"] / run["seconds"]["train"], **run["metrics"]}


def speed(options: argparse.Namespace) -> None:
    print(f"Tutorial recipe, electricity (35 days), {options.threads} threads, {len(SEEDS)} seeds")
    ours = [run_ours(options.threads, seed) for seed in SEEDS]
    our_rate = median(run["steps_per_second"] for run in ours)
    for name in ("kilochain", "gluonts", "pytorch"):
        runs = ours
        if name != "kilochain":
            runs = [run_peer(options.peer_python, name, options.threads, seed) for seed in SEEDS]
        rate = median(run["steps_per_second"] for run in runs)
        line = f"  {name:10} {rate:6.0f} steps/s (ours {our_rate / rate:4.1f}x)"
        for metric in ("mean_wQuantileLoss", "ND"):
            scores = [run[metric] for run in runs if metric in run]
            line += f"  {metric} {min(scores):.4f} to {max(scores):.4f}" if scores else ""
        print(line, flush=True)


def write_full_size(path: Path) -> None:
    """Whole numbers with six decimal places, as the real file has."""
    generator = np.random.default_rng(1)
    daily = 1 + 0.4 * np.sin(np.arange(FULL_ROWS) * 2 * np.pi / 24)[:, None]
    values = daily * generator.lognormal(6.3, 1.3, FULL_SERIES)
    np.savetxt(path, np.rint(values * generator.gamma(100, 0.01, values.shape)), "%.6f", ",")


def load(_: argparse.Namespace) -> None:
    megabytes = 4e-6 * FULL_ROWS * FULL_SERIES
    print(f"Loading {FULL_ROWS:,} x {FULL_SERIES} synthetic values ({megabytes:.0f} MB as float32)")
    with tempfile.TemporaryDirectory() as folder:
        plain, zipped = Path(folder, "full.txt"), Path(folder, "full.txt.gz")
        write_full_size(plain)
        zipped.write_bytes(gzip.compress(plain.read_bytes(), 6))
        for path in (plain, zipped):
            words = [PROGRAM, "forecast", "backtest", str(path), *FULL_SPLIT.split()]
            runs = [usage([*words, "--preset=tutorial", "--device=cpu", "--json"]) for _ in SEEDS]
            seconds = median(json.loads(run.output)["seconds"]["load"] for run in runs)
            peak = runs[0].megabytes
            print(
                f"  {path.name:12} {seconds:.2f} s; the whole backtest peaks at {peak:.0f} MB "
                f"({peak / megabytes:.1f}x)"
            )


def accuracy(options: argparse.Namespace) -> None:
    print(f"Default network, mean of {len(SEEDS)} seeds (seasonal naive in brackets)")
    for name, words in BACKTESTS.items():
        runs = [backtest(words, "--threads", str(options.threads), "--seed", s) for s in SEEDS]
        line = f"  {name:21}"
        for metric in ("mean_wQuantileLoss", "ND", "MASE"):
            score = mean(run["metrics"][metric] for run in runs)
            line += f" {metric} {score:.4g} ({runs[0]['seasonal_naive'][metric]:.4g}) "
        coverage = mean(run["metrics"]["interval_80_coverage"] for run in runs)
        slowest = max(run["seconds"]["total"] for run in runs)
        print(f"{line} 80% interval {coverage:.1%}  at most {slowest:.1f} s", flush=True)


def main() -> None:
    parts = {"speed": speed, "load": load, "accuracy": accuracy}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="speed, load or accuracy (default: all)")
    parser.add_argument("--peer-python", type=os.path.abspath, default=sys.executable)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if not set(options.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    data = os.environ.get("KILOCHAIN_DATA")
    os.chdir(data or ".")
    for name in options.parts or parts:
        if data or name == "load":
            parts[name](options)
        else:
            print(f"Skipped {name}: KILOCHAIN_DATA is not set")


if __name__ == "__main__":
    main()
