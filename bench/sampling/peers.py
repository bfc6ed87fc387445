"""The samplers that run Stan programs. Each runs one chain on each core."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.common import cmdstan
from bench.common.posteriordb import Case
from bench.common.scores import Draws, scalars
from bench.sampling.sampler import CORES, SHALLOW_DEPTH, Job, Run, Sampler, Unavailable

STANLI_LEAPFROGS = 4  # Its statistics are in CmdStan's order.


def stan_gradients(leapfrogs: NDArray[np.float64]) -> float:
    """Stan's transition takes the gradient at its start again."""
    return float(leapfrogs.sum() + leapfrogs.size)


def build_cmdstan(case: Case, folder: Path) -> Path:
    if "CMDSTAN" not in os.environ:
        raise Unavailable("set CMDSTAN to the folder of CmdStan's makefile")
    return cmdstan.build(case.model, folder, "STANCFLAGS=--O1")


def run_cmdstan(program: Path, case: Case, metric: str, job: Job, folder: Path) -> list[Path]:
    """Returns the files of the chains."""
    options = f"sample num_samples={job.draws_each()} "
    if job.is_for_gradients:
        options += f"num_warmup={job.draws_each()} save_warmup=1 "
    options += f"algorithm=hmc metric={metric} "
    if job.is_for_gradients:
        options += f"engine=nuts max_depth={SHALLOW_DEPTH} "
    words = [*options.split(), "random", f"seed={job.seed}", "data", f"file={case.data_file()}"]
    files = [folder / f"{chain + 1}.csv" for chain in range(CORES)]
    children = [
        subprocess.Popen(
            [program, f"id={file.stem}", *words, "output", "refresh=0", f"file={file}"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for file in files
    ]
    if statuses := {child.wait() for child in children} - {0}:
        raise Unavailable(f"CmdStan ended with status {statuses.pop()}")
    return files


def open_cmdstan(metric: str, case: Case) -> Sampler:
    program = build_cmdstan(case, cmdstan.cached_folder("cmdstan", case.model.read_bytes()))

    def run(job: Job) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            files = run_cmdstan(program, case, metric, job, Path(folder))
            totals = [re.findall(r" ([\d.]+) seconds \(Total", f.read_text())[0] for f in files]
            tables = [cmdstan.read_csv(file) for file in files]
        columns = np.stack([rows for _, rows in tables]).transpose(2, 0, 1)
        draws = dict(zip(tables[0][0], columns, strict=True))
        return Run(draws, max(map(float, totals)), stan_gradients(draws["n_leapfrog__"]))

    return run


def open_stanli(metric: str, case: Case) -> Sampler:
    import stanli

    model = stanli.Model(stan_file=str(case.model), data=str(case.data_file()), fast_math=True)

    def run(job: Job) -> Run:
        options: dict[str, Any] = {"samples": job.draws_each(), "seed": job.seed, "metric": metric}
        if job.is_for_gradients:
            options |= {"warmup": job.draws_each(), "save_warmup": True, "max_depth": SHALLOW_DEPTH}
        began = time.perf_counter()
        fit = model.sample(chains=CORES, refresh=0, **options)
        seconds = time.perf_counter() - began
        draws = {name: fit.draws(name) for name in fit.names}
        return Run(draws, seconds, stan_gradients(fit.sampler_stats[:, :, STANLI_LEAPFROGS]))

    return run


def compile_nutpie(case: Case, folder: Path) -> Any:
    """As nutpie.compile_stan_model does, but keeping the library in the folder."""
    import bridgestan
    from nutpie import _lib
    from nutpie.compile_stan import CompiledStanModel

    library = folder / "model_model.so"
    if not library.exists():
        if "BRIDGESTAN" not in os.environ:
            raise Unavailable("set BRIDGESTAN to BridgeStan's folder")
        source = folder / "model.stan"
        source.write_bytes(case.model.read_bytes())
        bridgestan.compile_model(source, make_args=["STAN_THREADS=true"], stanc_args=["--O1"])
    model = CompiledStanModel(
        code=case.model.read_text(),
        library=_lib.StanLibrary(library),
        dims={},
        _coords={},
        model_name="model",
        model=None,
        data=None,
    )
    return model.with_data(**case.read_data())


def open_nutpie(is_low_rank: bool, case: Case) -> Sampler:
    import nutpie

    model = compile_nutpie(case, cmdstan.cached_folder("bridgestan", case.model.read_bytes()))

    def run(job: Job) -> Run:
        options = {"draws": job.draws_each(), "seed": job.seed, "save_warmup": job.is_for_gradients}
        if job.is_for_gradients:
            options |= {"tune": job.draws_each(), "maxdepth": SHALLOW_DEPTH}
        began = time.perf_counter()
        # Without the conversion to ArviZ, which is no part of sampling.
        running = nutpie.sample(
            model,
            chains=CORES,
            low_rank_modified_mass_matrix=is_low_rank,
            progress_bar=False,
            blocking=False,
            **options,
        )
        running._sampler.wait(None)
        seconds = time.perf_counter() - began
        trace = running.wait()
        draws: Draws = {}
        for name, values in trace.posterior.items():
            draws |= scalars(name, values.to_numpy())
        groups = [trace[name] for name in trace.groups() if name.endswith("sample_stats")]
        return Run(draws, seconds, sum(float(group["n_steps"].sum()) for group in groups))

    return run
