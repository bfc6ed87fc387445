"""The Gibbs samplers beside their peers, in bulk ESS per second of one core, warm-up included.

Seconds are CPU time. kilochain is charged for its whole command, with the density on its grid and
the diagnostics; a peer only for warm-up and sampling. The median over the seeds is reported.

NIMBLE and JAGS run through the Rscript on the path, and CmdStan from $CMDSTAN. The series is
Spanish investment if $KILOCHAIN_DATA holds invest2.dat, and otherwise the Nile's flow.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench.common import cmdstan
from bench.common.program import ROOT, kilochain
from bench.common.scores import least_ess
from bench.common.tables import print_header, print_row

GALAXIES = ROOT / "models/galaxies/galaxies.csv"
MARGINAL = ROOT / "models/investment/marginal.stan"


@dataclass(frozen=True)
class Run:
    ess: float  # The least of the scored variables'.
    seconds: float
    mean: float  # Of the first of them, to show that the answers agree.


Sampler = Callable[[int], Run]  # Takes a seed.


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_kilochain(words: list[str], scored: list[str], seed: int) -> Run:
    began = children_seconds()
    report = kilochain(*words, "--device", "cpu", "--threads", "1", "--seed", str(seed))
    seconds = children_seconds() - began
    rows = [row for row in report["variables"] if row["variable"].split("[")[0] in scored]
    return Run(min(row["ess_bulk"] for row in rows), seconds, rows[0]["mean"])


def run_bugs(peer: str, sweeps: int, folder: Path, seed: int) -> Run:
    script, output = Path(__file__).with_name("galaxies.R"), folder / "K.txt"
    command = ["Rscript", script, peer, GALAXIES, sweeps, seed, output]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    seconds, *draws = np.loadtxt(output)
    return Run(least_ess({"K": np.array([draws])}), seconds, statistics.fmean(draws))


def run_cmdstan(data: Path, seed: int) -> Run:
    folder = cmdstan.cached_folder("cmdstan", MARGINAL.read_bytes())
    program, output = cmdstan.build(MARGINAL, folder, "STANCFLAGS=--O1"), data.with_name("out.csv")
    command = [str(program), "sample", "num_samples=10000", "random", f"seed={seed}"]
    command += ["data", f"file={data}", "output", f"file={output}"]
    began = children_seconds()
    subprocess.run(command, check=True, capture_output=True)
    seconds = children_seconds() - began
    names, rows = cmdstan.read_csv(output)
    draws = {name: rows[None, :, names.index(name)] for name in ("V", "W[1]", "W[2]")}
    return Run(least_ess(draws), seconds, float(draws["V"].mean()))


def compare(title: str, samplers: dict[str, Sampler], seeds: int) -> None:
    """Prints a table in which the first sampler is measured against each."""
    print_header(title, "ESS/s", "kilochain is faster by", "ESS", "Seconds", "Mean")
    ours = 0.0
    for name, sampler in samplers.items():
        try:
            runs = [sampler(seed) for seed in range(1, seeds + 1)]
        except (OSError, subprocess.CalledProcessError, SystemExit) as failure:
            print_row(name, f"cannot run: {failure}")
            continue
        run = sorted(runs, key=lambda run: run.ess / run.seconds)[(seeds - 1) // 2]
        rate = run.ess / run.seconds
        ours = ours or rate
        print_row(name, rate, ours / rate, run.ess, run.seconds, f"{run.mean:.4g}")


def mixture(folder: Path, seeds: int) -> None:
    words = ["mixture", str(GALAXIES), "--preset", "galaxy"]
    plain = [*words, "--pair-moves", "0", "--sweeps", "100"]
    samplers: dict[str, Sampler] = {
        "kilochain": partial(run_kilochain, words, ["K"]),
        "kilochain without pair moves": partial(run_kilochain, plain, ["K"]),
        "JAGS": partial(run_bugs, "jags", 50_000, folder),
        "NIMBLE": partial(run_bugs, "nimble", 30_000, folder),
    }
    compare("galaxies: K", samplers, seeds)


def dlm(folder: Path, seeds: int) -> None:
    if "KILOCHAIN_DATA" in os.environ:
        name, y = "Spain", np.loadtxt(Path(os.environ["KILOCHAIN_DATA"], "invest2.dat"))[:, 1] / 1e3
    else:
        nile = np.loadtxt(MARGINAL.with_name("nile.csv"), delimiter=",", skiprows=1)
        name, y = "Nile", nile[:, 1] / 100
    np.savetxt(folder / "y.csv", y)
    (folder / "y.json").write_text(json.dumps({"T": len(y), "y": y.tolist()}))
    words = ["dlm", str(folder / "y.csv"), "--trend", "2", "--initial", "0,1e7"]
    words += ["--obs-prior", "1,1000", "--state-prior", "10,1000"]
    plain = [*words, "--marginal-moves", "0", "--warmup", "500", "--draws", "5000"]
    samplers: dict[str, Sampler] = {
        "kilochain": partial(run_kilochain, words, ["V", "W"]),
        "kilochain without marginal moves": partial(run_kilochain, plain, ["V", "W"]),
        "CmdStan, marginal.stan (other priors)": partial(run_cmdstan, folder / "y.json"),
    }
    compare(f"{name}: V and W", samplers, seeds)


def time_command(title: str, *words: str) -> None:
    began = time.perf_counter()
    report = kilochain(*words, "--device", "cpu", "--seed", "1")
    verdict = "converged" if report["converged"] else "not converged"
    print_row(title, time.perf_counter() - began, verdict)


def large(folder: Path, _: int) -> None:
    """Whole commands with default options, on all cores."""
    print_header("Large inputs", "Seconds on the clock", "Verdict")
    generator, path = np.random.default_rng(1), folder / "large.csv"
    for count in (10_000, 1_000_000):
        means = generator.choice([10, 20, 24], count, p=[0.2, 0.5, 0.3])
        np.savetxt(path, generator.normal(means), "%.9f")
        time_command(f"mixture of {count:,} points", "mixture", str(path))
    for times, series in ((10_000, 1), (100, 300)):
        noise = generator.normal(size=(3, times, series))
        y = noise[0] + np.cumsum(0.3 * noise[1] + np.cumsum(0.01 * noise[2], axis=0), axis=0)
        np.savetxt(path, y, "%.6f", delimiter=",")
        title = f"trend of {times:,} times, {series} series"
        time_command(title, "dlm", str(path), "--all-columns", "--trend", "2")


def main() -> None:
    parts = {"mixture": mixture, "dlm": dlm, "large": large}
    parser = argparse.ArgumentParser(prog="./dev bench gibbs", description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=list(parts))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            parts[name](Path(folder), arguments.seeds)


if __name__ == "__main__":
    main()
