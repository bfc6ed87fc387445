"""The headline table: minimum bulk ESS per second, and its plot."""

import math
import statistics
from dataclasses import dataclass
from pathlib import Path

from bench.common.posteriordb import Case
from bench.common.program import Refused
from bench.common.tables import figure, print_header, print_row
from bench.sampling.cases import HELD_OUT
from bench.sampling.contest import OURS, Contest

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"]


@dataclass(frozen=True)
class Result:
    name: str
    is_held_out: bool
    scores: dict[str, float]

    def ratio(self, peers: list[str]) -> float:
        """Ours over the best of these peers, or NaN if none of them scored."""
        best = max((self.scores.get(peer, 0) for peer in peers), default=0)
        return self.scores[OURS] / best if best > 0 else math.nan


def print_means(title: str, results: list[Result], rivals: dict[str, list[str]]) -> None:
    for rival, peers in rivals.items():
        ratios = [r.ratio(peers) for r in results if not math.isnan(r.ratio(peers))]
        if len(ratios) > 1:
            mean = statistics.geometric_mean(ratios) if min(ratios) > 0 else 0
            print(
                f"{len(ratios)} {title}, over {rival}: {figure(mean)} times in geometric mean, "
                f"from {figure(min(ratios))} to {figure(max(ratios))}"
            )


def compare(cases: list[Case], peers: list[str], target_ess: int, seeds: int) -> list[Result]:
    rivals = {"CmdStan": ["CmdStan"], "best peer": peers}
    print_header("Posterior", OURS, *peers, *(f"x {rival}" for rival in rivals))
    results = []
    for case in sorted(cases, key=lambda case: case.model.stem in HELD_OUT):
        try:
            found = Contest(case, target_ess).hold([OURS, *peers], seeds)
        except Refused as refusal:
            print_row(case.name, f"refused: {refusal.reason()}")
            continue
        scores = {sampler: score for sampler, (score, _) in found.items()}
        result = Result(case.name.split("-")[-1], case.model.stem in HELD_OUT, scores)
        cells = {s: f"{figure(score)} {setting}".strip() for s, (score, setting) in found.items()}
        print_row(
            result.name + " (held out)" * result.is_held_out,
            *(cells.get(sampler, "") for sampler in [OURS, *peers]),
            *map(result.ratio, rivals.values()),
        )
        results.append(result)
    print()
    print_means("posteriors", results, rivals)
    print_means("held out", [result for result in results if result.is_held_out], rivals)
    return results


def plot(results: list[Result], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "font.size": 9, "svg.hashsalt": OURS})
    results = sorted(results, key=lambda result: result.scores[OURS])
    page = Figure(figsize=(8, 1.2 + 0.19 * len(results)), layout="constrained")
    axes = page.subplots()
    samplers = dict.fromkeys([OURS, *(sampler for r in results for sampler in sorted(r.scores))])
    for sampler, colour, marker in zip(samplers, COLOURS, "osD^vP", strict=False):
        scores = [result.scores.get(sampler) or math.nan for result in results]
        axes.plot(scores, range(len(results)), marker, color=colour, markersize=4.5, label=sampler)
    axes.set_yticks(range(len(results)), [r.name + " *" * r.is_held_out for r in results])
    axes.set(xscale="log", ylim=(-1, len(results)))
    axes.set_xlabel("Minimum bulk ESS per second, warm-up included (* held out of tuning)")
    axes.grid(color="#e5e5e5")
    page.legend(loc="outside upper center", ncols=len(samplers), frameon=False)
    page.savefig(path, metadata={"Date": None, "Creator": None})
