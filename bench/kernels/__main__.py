"""What the benchmarks' kernels would use on an H100: ./dev bench kernels [--posteriordb FOLDER]

It needs the CUDA toolkit and no card. Every figure is the compiler's or is computed from it, and
none is a measurement. docs/gpu.md explains the columns.
"""

import argparse
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.common.posteriordb import Case, posteriors
from bench.common.program import ROOT
from bench.common.tables import print_header, print_row
from bench.kernels import generated
from bench.kernels.compiled import MAX_WARPS, Kernel, dry_run
from bench.sampling.cases import BASEBALL, logistic

# NVIDIA's figures for an H100 SXM are 34 and 67 Tflop/s, with a multiply-add as two.
INSTRUCTION_RATE, TENSOR_RATE = 17e12, 33.5e12
LEAPFROG_INSTRUCTIONS = 6  # For each parameter: two kicks, a drift, the energy, the metric twice.

POSTERIORS = [
    "eight_schools-eight_schools_noncentered",
    "garch-garch11",
    "hmm_example-hmm_example",
    "arK-arK",
    "radon_mn-radon_hierarchical_intercept_noncentered",
    "irt_2pl-irt_2pl",
]
HEADINGS = [
    *("Job", "Kernel", "Grid", "Registers", "Spilled", "Stack", "Shared", "Occupancy"),
    *("Local accesses in the gradient's loops", "Float64 instructions", "Bound, gradients/s"),
]


@dataclass(frozen=True)
class Job:
    title: str
    words: list[object]
    kernels: str
    multiply_adds: int = 0  # In the matrix products of a gradient.


def sample(case: Case, chains: int) -> Job:
    words = ["sample", case.model, "--data", case.data_file(), "--chains", chains, "--draws", 1]
    return Job(f"{case.name.rpartition('-')[2]}, {chains:,} chains", words, "nuts_advance")


def jobs(folder: Path, posteriordb: Path | None) -> list[Job]:
    models = ROOT / "models"
    cases = {case.name: case for case in posteriors(posteriordb)} if posteriordb else {}
    large = sample(logistic(100_000, 100), 4096)
    series = folder / "series.csv"
    series.write_text("".join(f"{t % 24},{t % 7}\n" for t in range(2000)))
    chains = [folder / f"chain{number}.csv" for number in range(4)]
    header = ",".join(["lp__", "accept_stat__", *(f"x.{k}" for k in range(1, 99))])
    for chain in chains:
        np.savetxt(chain, np.random.rand(1000, 100), "%.4f", ",", header=header, comments="")
    return [
        sample(BASEBALL, 65536),
        sample(logistic(5000, 20), 4096),
        Job(large.title, large.words, "split_rows split_outer nuts_advance", 2 * 100_000 * 100),
        *(sample(cases[name], 4096) for name in POSTERIORS if name in cases),
        Job(
            "galaxies, 65,536 chains",
            ["mixture", models / "galaxies/galaxies.csv", "--chains", 65536, "--draws", 1],
            "mixture_sweep",
        ),
        Job(
            "Nile, 65,536 chains",
            ["dlm", models / "investment/nile.csv", "--column", 2, "--chains", 65536, "--draws", 1],
            "dlm_sweep",
        ),
        Job(
            "reducer, 4 x 1,000 x 100",
            ["summary", *chains],
            "reduce_split reduce_marginal reduce_score reduce_fold reduce_mixing",
        ),
        Job(
            "forecaster",
            ["forecast", "backtest", series, "--freq", "h", "--horizon", 24],
            "forecast_encode_anchored forecast_rectify forecast_loss forecast_adam",
        ),
    ]


def gradient_cells(kernel: Kernel, job: Job, kernels: list[Kernel]) -> list[str]:
    """The floor of a gradient stands in the row of its job's first kernel."""
    if "nuts_advance" not in job.kernels:
        return ["", "", ""]
    lines = generated.count_runs(kernel.program.read_text())
    in_loops = {line.number for line in lines if line.is_in_loop}
    accesses = str(sum(bool(places & in_loops) for places in kernel.local_accesses()))
    if kernel != kernels[0]:
        return [accesses, "", ""]
    programs = [each.program.read_text() for each in kernels]
    dimension = int(re.findall(r"#define DIMENSION (\d+)", programs[-1])[0])
    count = LEAPFROG_INSTRUCTIONS * dimension + sum(
        generated.float64_instructions(generated.count_runs(program)) for program in programs
    )
    seconds = count / INSTRUCTION_RATE + job.multiply_adds / TENSOR_RATE
    products = f" and {job.multiply_adds:,} in cuBLAS" if job.multiply_adds else ""
    return [accesses, f"{count:,.0f}{products}", f"{1 / seconds:.1e}"]


def print_rows(job: Job, folder: Path) -> None:
    kernels = dry_run([str(word) for word in job.words], job.kernels.split(), folder)
    for kernel in kernels:
        sizes = kernel.registers, kernel.spilled, kernel.stack, kernel.shared
        print_row(
            job.title if kernel == kernels[0] else "",
            f"`{kernel.name}`",
            f"{kernel.blocks:,} x {kernel.threads}",
            *(f"{size:,}" for size in sizes),
            f"{kernel.resident_warps() / MAX_WARPS:.0%}",
            *gradient_cells(kernel, job, kernels),
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench kernels", description=__doc__)
    parser.add_argument("--posteriordb", type=Path, metavar="FOLDER", help="adds six of its models")
    parser.add_argument("--only", default="", metavar="TEXT", help="jobs whose titles hold this")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for sources and machine code")
    options = parser.parse_args()
    build = ["cmake", "--build", str(ROOT / "build"), "--target", "stand_in"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    print_header(*HEADINGS)
    with tempfile.TemporaryDirectory() as scratch:
        for job in jobs(Path(scratch), options.posteriordb):
            if options.only in job.title:
                print_rows(job, Path(tempfile.mkdtemp(dir=options.keep or scratch)))


if __name__ == "__main__":
    main()
