"""Gradients a second beside the peers, and kilochain's own rates as chains and cores grow."""

import json
import math
import statistics

from bench.common.posteriordb import Case
from bench.common.program import PROGRAM, gradient_rate, sampling_seconds
from bench.common.tables import print_header, print_row
from bench.common.usage import usage
from bench.sampling.contest import OURS, Entrant, run_apart
from bench.sampling.sampler import CORES, Job, Unavailable

LEAST_SECONDS = 1.5


def long_enough(entrant: Entrant, case: Case) -> int:
    """The draws of a run whose start is a small part of it."""
    draws = 40
    while (seconds := run_apart(entrant, case, Job(draws, 0, True))[0].seconds) < LEAST_SECONDS:
        draws = round(draws * min(1.5 * LEAST_SECONDS / max(seconds, 1e-3), 30))
    return draws


def compare_gradients(cases: list[Case], peers: list[str], seeds: int) -> None:
    print_header("Gradients a second inside NUTS", OURS, *peers, "x best peer")
    for case in cases:
        draws = {}
        for sampler in [OURS, *peers]:
            try:
                draws[sampler] = long_enough(Entrant(sampler), case)
            except Unavailable as failure:
                print(f"{sampler} cannot run {case.name}: {failure}")
        rates: dict[str, list[float]] = {sampler: [] for sampler in draws}
        for seed in range(1, seeds + 1):
            for sampler, count in draws.items():
                run, _ = run_apart(Entrant(sampler), case, Job(count, seed, True))
                rates[sampler].append(run.gradients / run.seconds)
        ours, *theirs = (statistics.median(rates.get(s, [math.nan])) for s in [OURS, *peers])
        best = max((rate for rate in theirs if rate > 0), default=math.nan)
        print_row(case.name, ours, *theirs, ours / best)


def own_rates(case: Case, options: str) -> tuple[float, float, float, float]:
    """Gradients and ESS a second, by the program's own summary; its seconds and its memory."""
    command = [PROGRAM, "sample", case.model, "--data", case.data_file(), "--device", "cpu"]
    used = usage([*command, "--json", *options.split()])
    report = json.loads(used.output)
    ess = min(row["ess_bulk"] for row in report["variables"] if row["ess_bulk"])
    return gradient_rate(report), ess / sampling_seconds(report), used.seconds, used.megabytes


def vary_chains(case: Case, seeds: int) -> None:
    print_header("Chains x draws", "Gradients a second", "ESS a second", "Seconds in all", "MB")
    for chains in (8, 64, 512, 4096, 65536):
        draws = max(32768 // chains, 20)
        options = f"--chains {chains} --draws {draws} --adapt-delta 0.9 --seed "
        runs = [own_rates(case, options + str(seed + 1)) for seed in range(seeds)]
        print_row(f"{chains:,} x {draws:,}", *map(statistics.median, zip(*runs, strict=True)))


def vary_cores(cases: list[Case], seeds: int) -> None:
    """A seed gives the same draws on any number of threads, so the ratio is one of times."""
    print_header("Posterior", f"ESS a second on {CORES} cores, over one")
    for case in cases:
        own_rates(case, "--seed 0")
        ratios = []
        for seed in range(1, 3 * seeds + 1):
            one, every = (own_rates(case, f"--seed {seed} --threads {n}")[1] for n in (1, CORES))
            ratios.append(every / one)
        print_row(case.name, statistics.median(ratios))
