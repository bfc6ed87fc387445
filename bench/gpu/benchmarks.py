"""The GPU benchmarks. To add one, write a function of a Runner and list it in `jobs`.

A benchmark fails where its answer is wrong. A missed target of speed is reported beside the figure.
"""

import math
import random
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.common.program import ROOT, gradient_rate, sampling_seconds
from bench.gpu.jobs import Failed, Job, Runner, Skipped

MODELS = ROOT / "models"
BASEBALL: list[object] = [
    MODELS / "baseball/partially_pooled_logit.stan",
    "--data",
    MODELS / "baseball/baseball.csv",
]
GALAXIES: list[object] = ["mixture", MODELS / "galaxies/galaxies.csv", "--preset", "galaxy"]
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


def baseball(runner: Runner, chains: int, *words: object, **environment: str) -> Any:
    fit = sample(runner, *BASEBALL, *words, chains=chains, length=0, **environment)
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


def baseball_rate(chains: int, runner: Runner, **environment: str) -> str:
    """Thinned, so that the time is that of NUTS and not of generated quantities or the host."""
    thinned = [] if runner.setup.is_rehearsal else ["--thin", 100, "--draws", 20]
    rate = gradient_rate(baseball(runner, chains, *thinned, **environment))
    return f"{rate:.3g} gradients/s" + against(runner, "1e9", rate >= 1e9) * (chains == 65536)


def logistic(rows: int, columns: int, length: int, runner: Runner, **environment: str) -> float:
    """Its rate of gradients. The posterior is all but normal, so Newton's method gives its mean."""
    import numpy as np

    from bench.sampling import cases

    case = cases.logistic(200 if runner.setup.is_rehearsal else rows, columns)
    fit = sample(runner, case.model, "--data", case.data, chains=4096, length=length, **environment)
    data = case.read_data()
    x, y, mode = np.array(data["x"]), np.array(data["y"]), np.zeros(columns)
    for _ in range(10):
        p = 1 / (1 + np.exp(-x @ mode))
        covariance = np.linalg.inv(x.T * (p * (1 - p)) @ x + np.eye(columns) / 4)
        mode += covariance @ (x.T @ (y - p) - mode / 4)
    tolerance = math.sqrt(covariance.diagonal().max()) * (3 if runner.setup.is_rehearsal else 0.3)
    require_means(runner, fit, {f"beta[{k + 1}]": b for k, b in enumerate(mode)}, tolerance)
    return gradient_rate(fit)


def small_logistic(runner: Runner, **environment: str) -> str:
    rate = logistic(5000, 20, 200, runner, **environment)
    return f"{rate:.3g} gradients/s" + against(runner, "1.2e7", rate >= 1.2e7) * (not environment)


def large_logistic(runner: Runner, **environment: str) -> str:
    if runner.setup.is_rehearsal:
        environment = {"KILOCHAIN_PRODUCTS": "library"} | environment
    rate = logistic(100_000, 100, 100, runner, **environment)
    if runner.setup.is_rehearsal:
        return f"{rate:.3g} gradients/s"
    try:
        share = 4 * 100_000 * 100 * rate / runner.peer("torch_peers", "dgemm")["flops"]
    except Skipped as reason:
        return f"{rate:.3g} gradients/s; no DGEMM rate: {reason}"
    return f"{rate:.3g} gradients/s, {share:.0%} of DGEMM" + against(runner, "half", share >= 0.5)


def groups(runner: Runner, **environment: str) -> str:
    from bench.gpu.cases import case_named

    case = case_named("groups", runner.scratch)
    fit = sample(runner, case.model, "--data", case.data, chains=4096, length=0, **environment)
    require_means(runner, fit, {"slope": -0.7, "sigma": 0.8}, tolerance=0.1)
    return f"{gradient_rate(fit):.3g} gradients/s"


def reducer(runner: Runner) -> str:
    model = runner.scratch / "normal.stan"
    model.write_text("parameters { vector[100] x; } model { x ~ std_normal(); }")
    sample(runner, model, chains=32, length=20)  # Leaves the reducer's kernels in the cache.
    fit = sample(runner, model, chains=4096, length=1000)
    require_means(runner, fit, {f"x[{k + 1}]": 0 for k in range(100)}, tolerance=0.1)
    seconds = fit["seconds"]["diagnostics"]
    return f"{seconds:.3g} s{against(runner, '1 s', seconds < 1)}"


def backtest(runner: Runner) -> list[object]:
    """Of daily waves, with noise that keeps ND above 0.08."""
    count, rows = (1, 80) if runner.setup.device == "stand-in" else (321, 2000)
    generator = random.Random(1)
    waves = (
        [1 + math.sin(i + t * math.pi / 12) / 2 + generator.gauss(0, 0.1) for i in range(count)]
        for t in range(rows)
    )
    data = runner.scratch / "waves.csv"
    data.write_text("".join(",".join(f"{y:.4f}" for y in row) + "\n" for row in waves))
    return ["forecast", "backtest", data, "--freq", "h", "--horizon", 24]


def train(preset: str, batch: int, runner: Runner) -> tuple[float, float]:
    """Steps a second and ND. Starting the card and cuBLAS takes longer than thousands of steps, so
    the tutorial's rate is that of the steps by which one run is longer than another."""
    is_stand_in = runner.setup.device == "stand-in"
    steps, more_steps = 2000, 32000
    if runner.setup.is_rehearsal:
        batch, steps, more_steps = (2, 2, 8) if is_stand_in else (min(batch, 64), 500, 2000)
    words = [*backtest(runner), "--preset", preset, "--batch-size", batch, "--seed", 1]
    words += ["--hidden", "4,4"] * is_stand_in
    runner.kilochain(*words, "--steps", 1)  # Fills the cache.
    run = runner.kilochain(*words, "--steps", steps)
    error = run["metrics"]["ND"]
    if error is None or not (is_stand_in or error < 0.1):
        raise Failed(f"ND is {error}, not below 0.1")
    if preset != "tutorial":  # It may stop early.
        return run["steps"] / run["seconds"]["train"], error
    longer = runner.kilochain(*words, "--steps", more_steps)
    return (more_steps - steps) / (longer["seconds"]["train"] - run["seconds"]["train"]), error


def forecaster(preset: str, batch: int, runner: Runner) -> str:
    rate, error = train(preset, batch, runner)
    return f"{rate:.3g} steps/s{', start included' * (preset != 'tutorial')}; ND {error:.3f}"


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
    seconds = sampling_seconds(fit)
    least = min(row["ess_bulk"] or 0 for row in rows)
    return f"{least / seconds:.3g} ESS/s of {' and '.join(names)}, in {seconds:.3g} s"


def galaxies(runner: Runner) -> str:
    fit = gibbs(runner, *GALAXIES, chains=65536)
    require_means(runner, fit, {"K": 6.833}, tolerance=0.15)
    return effective_rate(fit, "K")


def large_mixture(runner: Runner) -> str:
    data, generator = runner.scratch / "points.csv", random.Random(1)
    count = 2000 if runner.setup.is_rehearsal else 1_000_000
    data.write_text("".join(f"{generator.gauss(i % 2 * 6, 1)}\n" for i in range(count)))
    fit = gibbs(runner, "mixture", data, "--grid", "0,6,2", chains=0)
    require_means(runner, fit, {"dens[1]": 0.1995}, tolerance=1.5 / math.sqrt(count))
    return effective_rate(fit, "K")


def investment(runner: Runner) -> list[object]:
    """A level and a slope, of Spanish investment or else of the Nile."""
    folder = runner.setup.environment.get("KILOCHAIN_DATA")
    series = f"{folder}/invest2.dat" if folder else MODELS / "investment/nile.csv"
    return ["dlm", series, "--column", 2, "--trend", 2]


def nile(runner: Runner) -> str:
    fit = gibbs(runner, "dlm", MODELS / "investment/nile.csv", "--column", 2, chains=65536)
    require_means(runner, fit, {"V": 15000}, tolerance=400)
    return effective_rate(fit, "V", "W")


def jobs() -> list[Job]:
    """In order of importance, since the last may find no time left."""
    return [
        Job("baseball, 4,096 chains, cold", baseball_cold, 30),
        Job("baseball, 4,096 chains", partial(baseball_rate, 4096), 20),
        Job("baseball, 65,536 chains", partial(baseball_rate, 65536), 30),
        Job("reducer, 4,096 x 1,000 x 100", reducer, 40),
        Job("logistic 5,000 x 20", small_logistic, 20),
        Job("logistic 100,000 x 100", large_logistic, 120),
        Job("forecaster, tutorial", partial(forecaster, "tutorial", 32), 40),
        Job("forecaster, tutorial, batch 4,096", partial(forecaster, "tutorial", 4096), 40),
        Job("forecaster, default", partial(forecaster, "default", 128), 30),
        Job("galaxies, 65,536 chains", galaxies, 30),
        Job("Nile, 65,536 chains", nile, 20),
        Job("mixture of a million points", large_mixture, 60),
    ]


def tuning() -> list[Job]:
    """The choices that were made by arithmetic, each against its alternatives."""

    def job(name: str, work: Callable[..., str], variable: str, value: str) -> Job:
        return Job(f"{name}, {value}", partial(work, **{f"KILOCHAIN_{variable}": value}), 90)

    blocks = [f"library:{rows}" for rows in (480, 2400, 24000)]
    return [
        *(job("baseball", partial(baseball_rate, 65536), "SHAPE", shape) for shape in SHAPES[:3]),
        *(job("groups", groups, "SHAPE", shape) for shape in ("32x1", "32x8", "1x32", "1x64")),
        *(job("logistic 5,000", small_logistic, "SHAPE", shape) for shape in SHAPES),
        job("logistic 5,000", small_logistic, "PRODUCTS", "library"),
        *(job("logistic 100,000", large_logistic, "PRODUCTS", block) for block in blocks),
    ]
