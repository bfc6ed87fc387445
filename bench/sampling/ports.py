"""NumPyro and Pyro, on three programs ported to them. The ports have no generated quantities."""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from bench.common.ported import Language, baseball, eight_schools, logistic
from bench.common.posteriordb import Case
from bench.common.scores import Draws, scalars
from bench.sampling.sampler import CORES, SHALLOW_DEPTH, Job, Run, Sampler, Unavailable

PORTS = {
    "partially_pooled_logit": baseball,
    "eight_schools_noncentered": eight_schools,
    "logistic": logistic,
}

PYRO_WARMUP = 300  # Enough for these programs, and it has no default.


def port(case: Case, ppl: Language, to_array: Callable[[Any], Any]) -> Callable[[], None]:
    if case.model.stem not in PORTS:
        raise Unavailable("the program has no port")
    data = {k: to_array(v) if isinstance(v, list) else v for k, v in case.read_data().items()}
    return lambda: PORTS[case.model.stem](ppl, data)


def named(samples: dict[str, Any]) -> Draws:
    draws: Draws = {}
    for name, values in samples.items():
        draws |= scalars(name, np.asarray(values))
    return draws


def open_numpyro(is_dense: bool, case: Case) -> Sampler:
    import jax
    import numpyro
    from numpyro.infer import MCMC, NUTS

    numpyro.set_host_device_count(CORES)
    numpyro.enable_x64()
    ppl = Language(numpyro.sample, numpyro.plate, numpyro.distributions)
    model = port(case, ppl, jax.numpy.asarray)

    def run(job: Job) -> Run:
        depth, warmup = (SHALLOW_DEPTH, job.draws_each()) if job.is_for_gradients else (10, 1000)
        kernel = NUTS(model, dense_mass=is_dense, max_tree_depth=depth)
        chain = MCMC(kernel, num_warmup=warmup, num_samples=job.draws_each(), progress_bar=False)

        def one_chain(key: Any) -> Any:
            chain.run(key, extra_fields=("num_steps",))
            return chain.get_samples(), chain.get_extra_fields()["num_steps"]

        keys = jax.random.split(jax.random.PRNGKey(job.seed), CORES)
        compiled = jax.pmap(one_chain).lower(keys).compile()  # Compilation is not timed.
        began = time.perf_counter()
        samples, steps = jax.block_until_ready(compiled(keys))
        seconds = time.perf_counter() - began
        return Run(named(samples), seconds, 2 * float(steps.sum()))  # Warm-up's are not kept.

    return run


def pyro_chain(case: Case, job: Job, chain: int) -> Run:
    import pyro
    import torch
    from pyro.infer import MCMC, NUTS

    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(1)
    pyro.set_rng_seed(job.seed * CORES + chain)
    ppl = Language(pyro.sample, pyro.plate, pyro.distributions)
    model = port(case, ppl, lambda values: torch.tensor(values, dtype=torch.float64))
    kernel = NUTS(model, jit_compile=True, ignore_jit_warnings=True)
    sampler = MCMC(kernel, job.draws_each(), warmup_steps=PYRO_WARMUP, disable_progbar=True)
    began = time.perf_counter()
    sampler.run()
    return Run(named(sampler.get_samples(group_by_chain=True)), time.perf_counter() - began)


def open_pyro(case: Case) -> Sampler:
    """In processes of our own, since Pyro's would leave a core idle."""
    if not find_spec("pyro"):
        raise Unavailable("it is not installed")

    def run(job: Job) -> Run:
        if job.is_for_gradients:
            raise Unavailable("it does not count its gradients")
        with ProcessPoolExecutor(CORES) as pool:
            runs = list(pool.map(partial(pyro_chain, case, job), range(CORES)))
        draws = {name: np.concatenate([r.draws[name] for r in runs]) for name in runs[0].draws}
        return Run(draws, max(r.seconds for r in runs))

    return run
