"""Samples each posterior of posteriordb that has reference draws, with default options.

Each must agree with its reference, or else not be called converged.
"""

import argparse
import sys
from pathlib import Path

from bench.common.fits import sample
from bench.common.posteriordb import Case, posteriors
from bench.common.program import Refused, sampling_seconds
from bench.common.scores import disagreement, reference_moments


def judge(case: Case, seed: int) -> tuple[str, str]:
    """The outcome and its details."""
    try:
        report, draws = sample(case.model, case.data_file(), "--seed", str(seed))
    except Refused as refusal:
        return "refused", refusal.reason()
    assert case.reference
    reference = {n: m for n, m in reference_moments(case.reference).items() if n in draws}
    assert reference, f"{case.name} has no variable of its reference"
    miss = disagreement(draws, reference)
    if not report["converged"]:
        return "warned", f"{miss or 'agrees'}; {report['verdict']}"
    return ("WRONG", miss) if miss else ("agrees", f"{sampling_seconds(report):.2f} s")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench references", description=__doc__)
    parser.add_argument("posteriordb", type=Path, help="a checkout of stan-dev/posteriordb")
    parser.add_argument("only", nargs="*", help="parts of the names to run")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    counts = {"agrees": 0, "warned": 0, "refused": 0, "WRONG": 0}
    for case in posteriors(arguments.posteriordb.resolve()):
        if case.reference and case.is_among(arguments.only):
            outcome, detail = judge(case, arguments.seed)
            counts[outcome] += 1
            print(f"{outcome:8}{case.name}  {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return 1 if counts["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
