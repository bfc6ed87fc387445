"""What every sampler is to the harness, and kilochain as one."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from bench.common.posteriordb import Case
from bench.common.program import sampling_seconds
from bench.common.scores import Draws

CORES = len(os.sched_getaffinity(0))
SHALLOW_DEPTH = 4


@dataclass(frozen=True)
class Job:
    """A run of this many draws in all. One that is only for timing gradients has shallow trees,
    and a warm-up as long as its sampling."""

    draws: int
    seed: int
    is_for_gradients: bool = False

    def draws_each(self, chains: int = CORES) -> int:
        return -(-self.draws // chains)


@dataclass(frozen=True)
class Run:
    """The seconds are those of warm-up and sampling, generated quantities included."""

    draws: Draws
    seconds: float
    gradients: float = 0  # Counted where the job is for them.


Sampler = Callable[[Job], Run]


class Unavailable(Exception):
    """The sampler is not installed, or cannot run the case."""


def open_kilochain(case: Case) -> Sampler:
    from bench.common.fits import sample  # Here, so that no peer is charged for importing Zarr.

    def run(job: Job) -> Run:
        chains = max(8, 4 * CORES)  # One tile of AVX2 for each core.
        draws = job.draws_each(chains)
        options = f"--device cpu --chains {chains} --draws {draws} --seed {job.seed}"
        if job.is_for_gradients:
            options += f" --warmup {draws} --max-depth {SHALLOW_DEPTH}"
        report, values = sample(case.model, case.data_file(), *options.split())
        return Run(values, sampling_seconds(report), report["gradients"])

    return run
