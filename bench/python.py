"""Times the Python package beside the command line: ./dev bench python [--repeats N] [--cpu-time]

The command reads a file and prints its summary; Python has the data in memory and makes its
summary a DataFrame. They alternate, with kernels cached, and the least time of each counts.
`Python's own` is the call's time outside the library.
"""

import argparse
import functools
import json
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd

from bench.common.program import PROGRAM, ROOT
from bench.common.tables import print_header, print_row

BASEBALL = ROOT / "models/baseball/partially_pooled_logit.stan"
PLAYERS = ROOT / "models/baseball/baseball.csv"
LOGISTIC = ROOT / "bench/sampling/logistic.stan"

Clock = Callable[[], float]


class Job(NamedTuple):
    name: str
    words: list[object]
    call: Callable[[], object]


def jobs(folder: Path) -> Iterator[Job]:
    import kilochain  # It is on the path only once main() has installed it.

    def sample(model: Path, data: Any, **options: Any) -> Callable[[], object]:
        return lambda: kilochain.sample(model, data, seed=1, **options).summary()

    players, baseball = pd.read_csv(PLAYERS), ["sample", BASEBALL, "--data", PLAYERS]
    yield Job("Baseball", baseball, sample(BASEBALL, players))
    many = sample(BASEBALL, players, chains=1024, iter_sampling=200)
    yield Job("Baseball, 1,024 chains", [*baseball, "--chains", 1024, "--draws", 200], many)

    random = np.random.default_rng(1)
    x = random.normal(size=(5000, 20))
    y = (x @ random.normal(size=20) / 4 + random.logistic(size=len(x)) > 0).astype(int)
    data = {"N": len(x), "K": 20, "x": x, "y": y}
    (folder / "x.json").write_text(json.dumps(data, default=np.ndarray.tolist))
    words: list[object] = ["sample", LOGISTIC, "--data", folder / "x.json"]
    yield Job("Logistic regression, 5,000 x 20", words, sample(LOGISTIC, data))

    hours = pd.date_range("2024", periods=2000, freq="h", name="time")
    cycle = np.sin(np.arange(len(hours)) * np.pi / 12)[:, None]
    load = pd.DataFrame(random.normal(10 + 3 * cycle, 1, (len(hours), 300)).round(2), hours)
    load = load.add_prefix("meter")
    load.to_csv(folder / "load.csv")
    forecaster = kilochain.Forecaster(24, steps=1000, seed=1)
    words = ["forecast", "backtest", folder / "load.csv", "--horizon", 24, "--steps", 1000]
    yield Job("Backtest, 300 series", words, lambda: forecaster.backtest(load))


def cpu_time() -> float:
    """Of this process and of its children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(work: Callable[[], object], clock: Clock) -> float:
    began = clock()
    work()
    return clock() - began


def own_seconds(work: Callable[[], object], clock: Clock) -> float:
    """The time of the work, less that inside the library's functions."""
    call, inside = sys.modules["kilochain._native"].call, []

    def timed_call(*arguments: object) -> None:
        inside.append(seconds(lambda: call(*arguments), clock))

    with ExitStack() as patches:
        for name, module in list(sys.modules.items()):
            if name.startswith("kilochain.") and hasattr(module, "call"):
                patches.enter_context(mock.patch.object(module, "call", timed_call))
        total = seconds(work, clock)
    return total - sum(inside)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not quiet")
    options = parser.parse_args()
    clock = cpu_time if options.cpu_time else time.perf_counter
    run = functools.partial(subprocess.run, check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as folder:
        install = ["--component", "python", "--prefix", folder]
        run(["cmake", "--install", str(Path(PROGRAM).parent), *install])
        sys.path.insert(0, folder)
        warnings.simplefilter("ignore")
        print_header("Job", "Command, ms", "Python, ms", "Ratio", "Python's own, ms")
        for job in jobs(Path(folder)):
            command = functools.partial(run, [PROGRAM, *map(str, job.words), "--seed", "1"])
            command()
            pairs = [
                (seconds(command, clock), seconds(job.call, clock)) for _ in range(options.repeats)
            ]
            program, python = np.min(pairs, axis=0)
            own = min(own_seconds(job.call, clock) for _ in range(min(options.repeats, 3)))
            print_row(job.name, 1000 * program, 1000 * python, python / program, 1000 * own)


if __name__ == "__main__":
    main()
