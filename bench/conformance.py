"""Compares the compiler with CmdStan on real programs.

At three random points: the gradient to 1e-8, and the log density up to a constant. Also the names
and order of the variables. CmdStan's answers are cached, since each costs a build.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from bench.common import cmdstan
from bench.common.posteriordb import Case, one_for_each_model, posteriors
from bench.common.program import Refused, kilochain

TOLERANCE = 1e-8
STATISTICS = 7  # The columns before the variables in CmdStan's output.


def ask_cmdstan(case: Case) -> dict[str, Any]:
    """A draw that does not move from a random start gives the point, density and gradient there."""
    folder = cmdstan.cached_folder("conformance", case.model.read_bytes(), case.data.read_bytes())
    answer = folder / "answer.json"
    if not answer.exists():
        program = cmdstan.build(case.model, folder, "O=0")
        points = []
        for seed in (1, 2, 3):
            stand_still = "sample num_warmup=0 num_samples=1 adapt engaged=0 algorithm=hmc "
            stand_still += f"engine=nuts max_depth=1 stepsize=1e-300 init=1 random seed={seed} "
            stand_still += "output file=draw.csv diagnostic_file=point.csv sig_figs=18"
            command = [str(program), *stand_still.split(), "data", f"file={case.data_file()}"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            row = cmdstan.read_csv(folder / "point.csv")[1][0]
            position, _, force = np.split(row[STATISTICS:], 3)
            points.append({"at": position.tolist(), "lp": row[0], "gradient": (-force).tolist()})
        names = cmdstan.read_csv(folder / "draw.csv")[0][STATISTICS:]
        answer.write_text(json.dumps({"names": names, "points": points}))
        program.unlink()
    return dict(json.loads(answer.read_text()))


def evaluate(files: list[str], points: list[Any], device: str) -> tuple[list[Any], float]:
    """Our answers, and the seconds from source to the first of them with an empty cache."""
    answers, seconds = [], []
    with tempfile.TemporaryDirectory() as cache:
        for point in points:
            at, began = ",".join(map(repr, point["at"])), time.perf_counter()
            options = ["--device", device, "--at", "-"]
            answers.append(kilochain("logp", *files, *options, stdin=at, cache=cache))
            seconds.append(time.perf_counter() - began)
    return answers, seconds[0]


def difference(answers: list[Any], points: list[Any]) -> str:
    """What is wrong with the densities and gradients, or an empty string."""
    for ours, point in zip(answers, points, strict=True):
        theirs = np.array(point["gradient"])
        # Rounding in a sum of large terms is relative to those, however small the sum.
        scale = np.maximum(np.abs(theirs), max(1, 1e-4 * np.abs(theirs).max()))
        error = np.max(np.abs(np.array(ours["gradient"], dtype=float) - theirs) / scale)
        if not error <= TOLERANCE:
            return f"the gradient is off by {error:.1e}"
    offsets = [ours["lp"] - point["lp"] for ours, point in zip(answers, points, strict=True)]
    size = max(1, *(abs(point["lp"]) for point in points))
    return "" if np.ptp(offsets) <= TOLERANCE * size else f"the log density is off by {offsets}"


def compare(case: Case, device: str) -> tuple[str, float]:
    """What is wrong, or an empty string; and the seconds to the first gradient."""
    files = [str(case.model), "--data", str(case.data_file())]
    one_draw = "--chains 1 --warmup 0 --draws 1 --max-depth 1 --init 1 --seed 1 --device cpu"
    rows = kilochain("sample", *files, *one_draw.split())["variables"]
    expected = ask_cmdstan(case)
    answers, seconds = evaluate(files, expected["points"], device)
    if [row["variable"] for row in rows][1:] != expected["names"]:
        return "the variables differ in name or order", seconds
    return difference(answers, expected["points"]), seconds


def cases_in(folder: Path) -> list[Case]:
    if (folder / "posterior_database").exists():
        return one_for_each_model(posteriors(folder))
    models = sorted(folder.glob("*.stan"))
    return [Case(model.stem, model, model.with_suffix(".json")) for model in models]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench conformance", description=__doc__)
    parser.add_argument("folder", type=Path, help="posteriordb, or pairs NAME.stan and NAME.json")
    parser.add_argument("only", nargs="*", help="parts of the names to run")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    counts = {"match": 0, "refused": 0, "WRONG": 0}
    times = []
    for case in cases_in(arguments.folder.resolve()):
        if not case.is_among(arguments.only):
            continue
        try:
            fault, seconds = compare(case, arguments.device)
            outcome, detail = ("WRONG", fault) if fault else ("match", f"{seconds:.2f} s")
            times.append(seconds)
        except Refused as refusal:
            outcome, detail = "refused", refusal.reason()
        counts[outcome] += 1
        print(f"{outcome:8}{case.name}  {detail}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    if times:
        middle, longest = statistics.median(times), max(times)
        print(f"source to first gradient: median {middle:.2f} s, at most {longest:.2f} s")
    return 1 if counts["WRONG"] else 0


if __name__ == "__main__":
    sys.exit(main())
