"""The GPU benchmarks. To add one, write a function of a Runner and list it in `jobs`.

A benchmark fails where its answer is wrong. A missed target of speed is reported beside the figure.
"""

import json
import math
import random
import time
from functools import partial
from pathlib import Path
from typing import Any

from bench.gpu.jobs import ROOT, Failed, Job, Runner

BASEBALL = ROOT / "models/baseball"
SHAPES = ["32x1", "32x2", "32x4", "32x8", "32x16", "32x32", "1x32", "1x64", "1x128", "1x256"]


def sample(runner: Runner, *words: object, chains: int, length: int, **environment: str) -> Any:
    """`length` is that of the warm-up and of the sampling; 0 leaves both to their defaults."""
    if runner.setup.is_rehearsal:
        chains, length = (2, 4) if runner.setup.device == "stand-in" else (32, 200)
    lengths = ["--warmup", length, "--draws", length] if length else []
    return runner.kilochain(
        "sample", *words, "--chains", chains, *lengths, "--seed", 1, **environment
    )


def require_means(runner: Runner, fit: Any, expected: dict[str, float], tolerance: float) -> None:
    if runner.setup.device == "stand-in":  # Its few draws estimate nothing.
        return
    means = {row["variable"]: row["mean"] for row in fit["variables"]}
    for name, mean in expected.items():
        if means[name] is None or not abs(means[name] - mean) <= tolerance:
            raise Failed(f"the mean of {name} is {means[name]}, not {mean:.3g}")


def against(runner: Runner, target: str, is_met: bool) -> str:
    if runner.setup.is_rehearsal:
        return ""
    return f" (target {target}: {'met' if is_met else 'MISSED'})"


def gradient_rate(fit: Any) -> float:
    return float(fit["gradients"] / (fit["seconds"]["warmup"] + fit["seconds"]["sampling"]))


def baseball(runner: Runner, chains: int, **environment: str) -> Any:
    model, data = BASEBALL / "partially_pooled_logit.stan", BASEBALL / "baseball.csv"
    fit = sample(runner, model, "--data", data, chains=chains, length=0, **environment)
    require_means(runner, fit, {"loc": -1.03}, tolerance=0.02)
    return fit


def baseball_cold(runner: Runner) -> str:
    start = time.monotonic()
    # The driver keeps a cache of NVRTC's results too.
    fit = baseball(runner, 4096, KILOCHAIN_CACHE=str(runner.scratch), CUDA_CACHE_DISABLE="1")
    seconds = time.monotonic() - start
    return (
        f"{seconds:.2f} s from source to summary{against(runner, '3 s', seconds < 3)}, "
        f"{fit['seconds']['compile']:.2f} s of it compiling"
    )


def baseball_rate(chains: int, runner: Runner) -> str:
    rate = gradient_rate(baseball(runner, chains))
    return f"{rate:.3g} gradients/s" + against(runner, "1e9", rate >= 1e9) * (chains == 65536)


def write_logistic_data(path: Path, rows: int, columns: int) -> list[float]:
    """Returns the true coefficients."""
    generator = random.Random(1)
    beta = [generator.gauss(0, 0.3) for _ in range(columns)]
    x = [[generator.gauss(0, 1) for _ in beta] for _ in range(rows)]
    odds = [math.exp(sum(a * b for a, b in zip(row, beta, strict=True))) for row in x]
    y = [int(generator.random() < each / (1 + each)) for each in odds]
    path.write_text(json.dumps({"N": rows, "K": columns, "x": x, "y": y}))
    return beta


def logistic(shape: str, runner: Runner) -> str:
    data = runner.scratch / "data.json"
    rows = 200 if runner.setup.is_rehearsal else 5000
    beta = write_logistic_data(data, rows, 20)
    model = ROOT / "bench/gpu/logistic.stan"
    fit = sample(runner, model, "--data", data, chains=4096, length=50, KILOCHAIN_SHAPE=shape)
    tolerance = 14 / math.sqrt(rows)  # Five or six of the posterior's standard deviations.
    require_means(runner, fit, {f"beta[{k + 1}]": b for k, b in enumerate(beta)}, tolerance)
    rate = gradient_rate(fit)
    return f"{rate:.3g} gradients/s" + against(runner, "1.2e7", rate >= 1.2e7) * (not shape)


def reducer(runner: Runner) -> str:
    model = runner.scratch / "normal.stan"
    model.write_text("parameters { vector[100] x; } model { x ~ std_normal(); }")
    sample(runner, model, chains=32, length=20)  # Leaves the reducer's kernels in the cache.
    fit = sample(runner, model, chains=4096, length=1000)
    require_means(runner, fit, {f"x[{k + 1}]": 0 for k in range(100)}, tolerance=0.1)
    seconds = fit["seconds"]["diagnostics"]
    return f"{seconds:.3g} s{against(runner, '1 s', seconds < 1)}"


def forecaster(preset: str, batch: int, runner: Runner) -> str:
    """Daily waves with noise of a tenth of their level, on which ND cannot be below 0.08."""
    is_stand_in = runner.setup.device == "stand-in"
    count, rows, steps = (1, 80, 2) if is_stand_in else (321, 2000, 2000)
    if runner.setup.is_rehearsal:
        batch, steps = 2 if is_stand_in else min(batch, 64), min(steps, 500)
    generator = random.Random(1)
    waves = (
        [1 + math.sin(i + t * math.pi / 12) / 2 + generator.gauss(0, 0.1) for i in range(count)]
        for t in range(rows)
    )
    data = runner.scratch / "waves.csv"
    data.write_text("".join(",".join(f"{y:.4f}" for y in row) + "\n" for row in waves))
    words = f"--freq h --horizon 24 --preset {preset} --batch-size {batch} --seed 1".split()
    words += ["--hidden", "4,4"] * is_stand_in
    runner.kilochain("forecast", "backtest", data, *words, "--steps", 1)  # Fills the cache.
    run = runner.kilochain("forecast", "backtest", data, *words, "--steps", steps)
    error = run["metrics"]["ND"]
    if error is None or not (is_stand_in or error < 0.1):
        raise Failed(f"ND is {error}, not below 0.1")
    return f"{run['steps'] / run['seconds']['train']:.3g} steps/s, start included; ND {error:.3f}"


def gibbs(runner: Runner, *words: object, chains: int) -> Any:
    """`chains` of 0 leaves them to their default."""
    counts = ["--chains", chains] if chains else []
    if runner.setup.device == "stand-in":
        counts = ["--chains", 2, "--warmup", 1, "--draws", 2]
    elif runner.setup.is_rehearsal:
        counts = []
    return runner.kilochain(*words, *counts, "--seed", 1)


def effective_rate(fit: Any, *names: str) -> str:
    rows = [row for row in fit["variables"] if row["variable"].split("[")[0] in names]
    seconds = fit["seconds"]["warmup"] + fit["seconds"]["sampling"]
    least = min(row["ess_bulk"] or 0 for row in rows)
    return f"{least / seconds:.3g} ESS/s of {' and '.join(names)}, in {seconds:.3g} s"


def galaxies(runner: Runner) -> str:
    data = ROOT / "models/galaxies/galaxies.csv"
    fit = gibbs(runner, "mixture", data, "--preset", "galaxy", chains=16384)
    require_means(runner, fit, {"K": 6.833}, tolerance=0.15)
    return effective_rate(fit, "K")


def large_mixture(runner: Runner) -> str:
    data, generator = runner.scratch / "points.csv", random.Random(1)
    count = 2000 if runner.setup.is_rehearsal else 1_000_000
    data.write_text("".join(f"{generator.gauss(i % 2 * 6, 1)}\n" for i in range(count)))
    fit = gibbs(runner, "mixture", data, "--grid", "0,6,2", chains=0)
    require_means(runner, fit, {"dens[1]": 0.1995}, tolerance=1.5 / math.sqrt(count))
    return effective_rate(fit, "K")


def nile(runner: Runner) -> str:
    fit = gibbs(runner, "dlm", ROOT / "models/investment/nile.csv", "--column", 2, chains=65536)
    require_means(runner, fit, {"V": 15000}, tolerance=400)
    return effective_rate(fit, "V", "W")


def jobs() -> list[Job]:
    """In order of importance, since the last may find no time left."""
    return [
        Job("baseball, 4,096 chains, cold", baseball_cold, 30),
        Job("baseball, 4,096 chains", partial(baseball_rate, 4096), 20),
        Job("baseball, 65,536 chains", partial(baseball_rate, 65536), 30),
        Job("reducer, 4,096 x 1,000 x 100", reducer, 40),
        Job("logistic 5,000 x 20, chosen shape", partial(logistic, ""), 20),
        Job("forecaster, tutorial", partial(forecaster, "tutorial", 32), 30),
        Job("forecaster, tutorial, batch 4,096", partial(forecaster, "tutorial", 4096), 20),
        Job("forecaster, default", partial(forecaster, "default", 128), 30),
        Job("galaxies, 16,384 chains", galaxies, 30),
        Job("Nile, 65,536 chains", nile, 20),
        Job("mixture of a million points", large_mixture, 60),
        *(Job(f"logistic 5,000 x 20, {shape}", partial(logistic, shape), 20) for shape in SHAPES),
    ]
