"""Times the summary, in nanoseconds for each stored value: ./dev bench reducer [--device cuda]

Each case samples a trivial model, and takes the program's own time for its diagnostics.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from bench.common.program import kilochain
from bench.common.tables import print_header, print_row

SEEDS = (1, 2, 3)

NORMAL = "data { int K; } parameters { vector[K] x; } model { x ~ std_normal(); }"
COUNTS = """
data { int K; }
parameters { real x; }
model { x ~ std_normal(); }
generated quantities { array[K] int y; for (k in 1:K) y[k] = poisson_rng(10); }
"""
# Single short steps make a random walk, whose autocorrelations reach far.
KINDS = {
    "normal": (NORMAL, ""),
    "counts": (COUNTS, ""),
    "slow": (NORMAL, "--max-depth 1 --adapt-delta 0.9999"),
}


class Case(NamedTuple):
    chains: int
    draws: int
    variables: int
    kind: str = "normal"


CASES = [
    Case(32, 250, 100),
    Case(32, 251, 100),
    Case(32, 250, 100, "counts"),
    Case(32, 250, 100, "slow"),
    Case(4, 1000, 1000),
    Case(4, 50, 100_000, "counts"),
    Case(4, 100_000, 10),
    Case(4, 100_000, 10, "slow"),
    Case(4096, 50, 50),
    Case(4096, 1000, 5),
    Case(65_536, 10, 10),
]


def sample(case: Case, seed: int, options: list[str]) -> Any:
    source, settings = KINDS[case.kind]
    settings += f" --chains {case.chains} --draws {case.draws} --seed {seed}"
    with tempfile.TemporaryDirectory() as folder:
        model, data = Path(folder, "model.stan"), Path(folder, "data.json")
        model.write_text(source)
        data.write_text(json.dumps({"K": case.variables}))
        return kilochain("sample", str(model), "--data", str(data), *settings.split(), *options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", default="1")
    arguments = parser.parse_args()
    options = ["--device", arguments.device, "--threads", arguments.threads]

    print_header("Chains x draws", "Variables", "Kind", "ESS a draw", "ms", "ns a value")
    for case in CASES:
        fits = [sample(case, seed, options) for seed in SEEDS]
        seconds = statistics.median(fit["seconds"]["diagnostics"] for fit in fits)
        rows, length = fits[0]["variables"], case.chains * case.draws
        print_row(
            f"{case.chains:,} x {case.draws:,}",
            f"{case.variables:,}",
            case.kind,
            rows[-1]["ess_bulk"] / length,
            1e3 * seconds,
            1e9 * seconds / (length * len(rows)),
        )


if __name__ == "__main__":
    main()
