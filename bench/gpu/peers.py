"""kilochain on the card beside its peers there, and beside itself on all the machine's cores."""

import statistics
from functools import partial
from typing import Any

from bench.common.program import sampling_seconds
from bench.gpu.benchmarks import GALAXIES, against, gibbs, investment, sample, train
from bench.gpu.jobs import Failed, Job, Runner, Skipped

CASES = ["baseball", "logistic", "schools", "garch", "groups", "items"]
CHAINS = 4096  # Of every sampler on the card.
FILLING_CHAINS = 32768  # Beside the CPU, whose chains suit it, ours may be these instead.
TARGETS = {"cpu": 5, "nuts": 10, "chees": 2}
TITLES = {"cpu": "the CPU", "nuts": "NumPyro", "chees": "ChEES-HMC"}

Ratios = dict[str, list[float]]  # For each rival, ours over theirs in each case so far.


def efficiency(fit: Any, names: Any) -> float:
    ess = min(row["ess_bulk"] or 0 for row in fit["variables"] if row["variable"] in names)
    return float(ess / sampling_seconds(fit))


def compare_samplers(name: str, ratios: Ratios, runner: Runner) -> str:
    """In least bulk ESS a second. A peer whose means are not ours scores nothing."""
    from bench.gpu.cases import case_named

    if runner.setup.device == "stand-in":
        raise Skipped("too slow for the stand-in")
    case = case_named(name, runner.scratch)
    inputs = [case.model, "--data", case.data]
    fit = sample(runner, *inputs, chains=CHAINS, length=0)
    rows = {row["variable"]: row for row in fit["variables"]}
    chains = 32 if runner.setup.is_rehearsal else CHAINS
    rates, notes, names = {}, [], set(rows) - {"lp__"}
    for peer in ("nuts", "chees"):
        try:
            run = runner.peer("jax_peers", peer, name, case.data, chains)
        except Skipped as reason:
            notes.append(f"{TITLES[peer]}: {reason}")
            continue
        names = set(run["means"])
        errors = [abs(mean - rows[k]["mean"]) / rows[k]["sd"] for k, mean in run["means"].items()]
        if all(error < 0.25 for error in errors):
            rates[peer] = run["ess"] / run["seconds"]
        elif peer == "nuts":
            raise Failed(f"a mean is {max(errors):.2f} sd from NumPyro's")
        else:
            notes.append(f"{TITLES[peer]} missed a mean by {max(errors):.2f} sd")
    ours = efficiency(fit, names)
    found = {peer: ours / rate for peer, rate in rates.items()}
    filled = efficiency(sample(runner, *inputs, chains=FILLING_CHAINS, length=0), names)
    draws = ["--target-ess", 4000 if runner.setup.is_rehearsal else 100_000, "--seed", 1]
    on_cpu = runner.kilochain("sample", *inputs, *draws, "--device", "cpu")
    found["cpu"] = max(ours, filled) / efficiency(on_cpu, names)
    for rival, ratio in found.items():
        ratios[rival].append(ratio)
    times = [f"{ratio:.3g}x {TITLES[rival]}" for rival, ratio in found.items()]
    return ", ".join([f"{ours:.3g} ESS/s ({filled:.3g} with more chains)", *times, *notes])


def geometric_means(ratios: Ratios, runner: Runner) -> str:
    means = {rival: statistics.geometric_mean(each) for rival, each in ratios.items() if each}
    if not means:
        raise Skipped("no sampler was compared")
    return ", ".join(
        f"{means[rival]:.3g}x {TITLES[rival]} on {len(ratios[rival])} of {len(CASES)}"
        + against(runner, f"{target}x", means[rival] >= target)
        if rival in means
        else f"{TITLES[rival]} not measured"
        for rival, target in TARGETS.items()
    )


def compare_sweeps(words: list[object], runner: Runner) -> str:
    """`words` must make an iteration one sweep. Thinning keeps storing draws a small part."""

    thinned = [] if runner.setup.is_rehearsal else ["--thin", 30]

    def rate(*device: str, chains: int) -> float:
        fit = gibbs(runner, *words, *thinned, *device, chains=chains)
        sweeps = fit["chains"] * (fit["warmup"] + fit["draws"] * fit["thin"])
        return float(sweeps / sampling_seconds(fit))

    ours = rate(chains=65536)
    ratio = ours / rate("--device", "cpu", chains=1024)
    return f"{ours:.3g} sweeps/s, {ratio:.3g}x the CPU" + against(runner, "20x", ratio >= 20)


def compare_training(batch: int, targets: dict[str, int], runner: Runner) -> str:
    batch = min(batch, 64) if runner.setup.is_rehearsal else batch
    theirs = runner.peer("torch_peers", "train", batch)
    ours = train("tutorial", batch, runner)[0]
    return f"{ours:.3g} steps/s, " + ", ".join(
        f"{ours / rate:.3g}x {way}"
        + against(runner, f"{targets[way]}x", ours >= targets[way] * rate)
        for way, rate in theirs.items()
    )


def jobs() -> list[Job]:
    ratios: Ratios = {rival: [] for rival in TARGETS}
    return [
        Job("galaxies", partial(compare_sweeps, [*GALAXIES, "--sweeps", 1]), 60),
        Job("investment", lambda runner: compare_sweeps(investment(runner), runner), 60),
        Job("PyTorch, batch 32", partial(compare_training, 32, {"eager": 10, "graphs": 2}), 60),
        Job("PyTorch, batch 4,096", partial(compare_training, 4096, {"eager": 1, "graphs": 1}), 60),
        *(Job(f"NUTS, {name}", partial(compare_samplers, name, ratios), 150) for name in CASES),
        Job("NUTS, geometric means", partial(geometric_means, ratios)),
    ]
