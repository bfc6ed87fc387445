"""Minimum bulk ESS per second, warm-up included, beside other samplers on the same cores.

A pilot run sizes each sampler's runs to reach an ESS of about 4,000. The samplers then take turns,
and the median over the seeds is reported. A run that misses the reference scores nothing.
With no model named, this runs non-centred baseball and also times source to summary.
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

from bench.common.posteriordb import Case, one_for_each_model, posteriors
from bench.common.program import ROOT, Refused, kilochain
from bench.common.scores import Moments, disagreement, least_ess, reference_moments
from bench.sampling.samplers import SAMPLERS, Run, Sampler, build_cmdstan

TARGET_ESS = 4000
PILOT_DRAWS = 4000
MOST_DRAWS = 200_000

BASEBALL = Case(
    "baseball",
    ROOT / "models/baseball/partially_pooled_logit.stan",
    ROOT / "tests/compiler/fixtures/baseball.json",
)


class Judge:
    """Scores the variables of the reference, or else those that kilochain's verdict rests on."""

    def __init__(self, case: Case, ours: Run) -> None:
        known = reference_moments(case.reference) if case.reference else {}
        self.reference: dict[str, Moments] = {n: m for n, m in known.items() if n in ours.draws}
        self.names = list(self.reference or ours.draws)

    def ess(self, run: Run) -> float:
        return least_ess({name: run.draws[name] for name in self.names})

    def score(self, run: Run) -> float:
        return 0 if disagreement(run.draws, self.reference) else self.ess(run) / run.seconds


def measure(case: Case, names: list[str], seeds: int) -> dict[str, float]:
    """The score of each sampler that can run the case."""
    judge = Judge(case, SAMPLERS["kilochain"](case)(100, 0))
    ready: dict[str, tuple[Sampler, int]] = {}
    for name in names:
        try:
            sampler = SAMPLERS[name](case)
            ess = judge.ess(sampler(PILOT_DRAWS, 0))
        except (ImportError, RuntimeError) as failure:
            print(f"{name} cannot run {case.name}: {failure}")
            continue
        ready[name] = sampler, min(round(PILOT_DRAWS * TARGET_ESS / ess), MOST_DRAWS)
    scores: dict[str, list[float]] = {name: [] for name in ready}
    for seed in range(1, seeds + 1):
        for name, (sampler, draws) in ready.items():
            scores[name].append(judge.score(sampler(draws, seed)))
    return {name: statistics.median(values) for name, values in scores.items()}


def time_from_source(case: Case) -> None:
    """The whole command with default options, cold and cached, beside CmdStan's build alone."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KILOCHAIN_CACHE"] = folder
        seconds = []
        for _ in range(6):
            began = time.perf_counter()
            kilochain("sample", str(case.model), "--data", str(case.data_file()))
            seconds.append(time.perf_counter() - began)
        began = time.perf_counter()
        build_cmdstan(case, Path(folder))
        build = time.perf_counter() - began
    print(
        f"source to summary: {seconds[0]:.2f} s cold, {statistics.median(seconds[1:]):.3f} s cached"
    )
    print(f"CmdStan's build: {build:.1f} s, {build / seconds[0]:.0f} times the cold run")


def ratio(scores: dict[str, float], peers: list[str]) -> float:
    """Ours over the best of these peers, or NaN if none of them scored."""
    best = max((scores.get(peer, 0) for peer in peers), default=0)
    return scores["kilochain"] / best if best > 0 else float("nan")


def report(cases: list[Case], names: list[str], seeds: int) -> None:
    groups = {"best CmdStan": [n for n in names if n.startswith("cmdstan")], "best peer": names[1:]}
    print("| posterior | " + " | ".join(names + [f"x {group}" for group in groups]) + " |")
    print("|---" * (1 + len(names) + len(groups)) + "|")
    rows = []
    for case in cases:
        try:
            scores = measure(case, names, seeds)
        except Refused:
            continue
        rows.append([ratio(scores, peers) for peers in groups.values()])
        cells = [f"{scores[name]:,.0f}" if name in scores else "" for name in names]
        cells += [f"{value:.1f}" for value in rows[-1]]
        print(f"| {case.name} | " + " | ".join(cells) + " |", flush=True)
    for group, column in zip(groups, zip(*rows, strict=True), strict=False):
        known = [value for value in column if value > 0]
        if known:
            print(f"geometric mean over the {group}: {statistics.geometric_mean(known):.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench sampling", description=__doc__)
    parser.add_argument("--model", type=Path, help="your own Stan program")
    parser.add_argument("--data", type=Path, help="and its data, as JSON")
    parser.add_argument("--posteriordb", type=Path, help="one posterior for each of its models")
    parser.add_argument("--only", nargs="*", default=[], help="parts of the posteriors' names")
    parser.add_argument(
        "--peers", nargs="*", choices=list(SAMPLERS)[1:], default=list(SAMPLERS)[1:]
    )
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    if bool(arguments.model) != bool(arguments.data):
        parser.error("--model and --data go together")
    cases = [BASEBALL]
    if arguments.model:
        cases = [Case(arguments.model.stem, arguments.model.resolve(), arguments.data.resolve())]
    elif arguments.posteriordb:
        found = posteriors(arguments.posteriordb.resolve())
        wanted = [
            c for c in found if (c.is_among(arguments.only) if arguments.only else c.reference)
        ]
        cases = one_for_each_model(wanted)
    report(cases, ["kilochain", *arguments.peers], arguments.seeds)
    if not arguments.posteriordb and "cmdstan" in arguments.peers:
        time_from_source(cases[0])


if __name__ == "__main__":
    main()
