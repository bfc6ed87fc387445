"""kilochain and its peers, behind one interface. Each peer runs one chain on each core."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from bench.common import cmdstan
from bench.common.fits import sample
from bench.common.posteriordb import Case
from bench.common.scores import Draws, scalars

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Run:
    """Seconds are those of warm-up and sampling, generated quantities included."""

    draws: Draws
    seconds: float


# Takes the number of draws in all, and a seed.
Sampler = Callable[[int, int], Run]


def open_kilochain(case: Case) -> Sampler:
    def run(total: int, seed: int) -> Run:
        chains = max(8, 4 * CORES)  # One tile of AVX2 for each core.
        options = f"--device cpu --chains {chains} --draws {-(-total // chains)} --seed {seed}"
        report, draws = sample(case.model, case.data_file(), *options.split())
        seconds = report["seconds"]
        return Run(draws, seconds["warmup"] + seconds["sampling"])

    return run


def build_cmdstan(case: Case, folder: Path) -> Path:
    return cmdstan.build(case.model, folder, "STANCFLAGS=--O1")


def open_cmdstan(metric: str, case: Case) -> Sampler:
    program = build_cmdstan(case, cmdstan.cached_folder("cmdstan", case.model.read_bytes()))

    def run(total: int, seed: int) -> Run:
        options = f"sample num_samples={-(-total // CORES)} algorithm=hmc metric={metric} "
        options += f"random seed={seed} data file={case.data_file()} output refresh=0"
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{chain}.csv") for chain in range(CORES)]
            commands = [
                [str(program), f"id={f.stem}1", *options.split(), f"file={f}"] for f in files
            ]
            for child in [
                subprocess.Popen(c, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
                for c in commands
            ]:
                if child.wait() != 0:
                    raise RuntimeError("CmdStan failed")
            totals = [
                re.findall(r" ([\d.]+) seconds \(Total", file.read_text())[0] for file in files
            ]
            tables = [cmdstan.read_csv(file) for file in files]
        columns = np.stack([rows for _, rows in tables]).transpose(2, 0, 1)
        draws = dict(zip(tables[0][0], columns, strict=True))
        return Run(draws, max(map(float, totals)))

    return run


def open_stanli(metric: str, case: Case) -> Sampler:
    import stanli

    model = stanli.Model(stan_file=str(case.model), data=str(case.data_file()), fast_math=True)

    def run(total: int, seed: int) -> Run:
        began = time.perf_counter()
        fit = model.sample(
            chains=CORES, samples=-(-total // CORES), seed=seed, metric=metric, refresh=0
        )
        seconds = time.perf_counter() - began
        return Run({name: fit.draws(name) for name in fit.names}, seconds)

    return run


@cache
def compile_nutpie(case: Case) -> Any:
    import nutpie

    if "BRIDGESTAN" not in os.environ:
        raise RuntimeError("set BRIDGESTAN to BridgeStan's folder")
    compiled = nutpie.compile_stan_model(filename=case.model, extra_stanc_args=["--O1"])
    return compiled.with_data(**json.loads(case.data_file().read_text()))


def open_nutpie(is_low_rank: bool, case: Case) -> Sampler:
    import nutpie

    model = compile_nutpie(case)

    def run(total: int, seed: int) -> Run:
        options = {"chains": CORES, "draws": -(-total // CORES), "seed": seed, "save_warmup": False}
        began = time.perf_counter()
        # Without the conversion to ArviZ, which is no part of sampling.
        running = nutpie.sample(
            model,
            low_rank_modified_mass_matrix=is_low_rank,
            progress_bar=False,
            blocking=False,
            **options,
        )
        running._sampler.wait(None)
        seconds = time.perf_counter() - began
        draws: Draws = {}
        for name, values in running.wait().posterior.items():
            draws |= scalars(name, values.to_numpy())
        return Run(draws, seconds)

    return run


SAMPLERS: dict[str, Callable[[Case], Sampler]] = {
    "kilochain": open_kilochain,
    "cmdstan": partial(open_cmdstan, "diag_e"),
    "cmdstan-dense": partial(open_cmdstan, "dense_e"),
    "stanli": partial(open_stanli, "diag_e"),
    "stanli-dense": partial(open_stanli, "dense_e"),
    "nutpie": partial(open_nutpie, False),
    "nutpie-low-rank": partial(open_nutpie, True),
}
