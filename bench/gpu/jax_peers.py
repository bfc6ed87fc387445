"""NumPyro's vectorised NUTS and BlackJAX's ChEES-HMC, in float64, on ports of cases.py's programs.

Usage: DEVICE nuts|chees CASE DATA CHAINS. It prints the seconds of warm-up and sampling, without
compilation, the least bulk ESS, and the mean of each parameter.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist
from numpyro.infer import MCMC, NUTS, util
from scipy.stats import norm, rankdata

from bench.common import ported

WARMUP, DRAWS = 300, 100
Model = Callable[[], None]


def garch(ppl: ported.Language, data: dict[str, Any]) -> None:
    level = ppl.sample("level", dist.Exponential(1.0))
    shock, memory = (ppl.sample(name, dist.Uniform()) for name in ("shock", "memory"))

    def step(variance: Any, y: Any) -> tuple[Any, Any]:
        return level + shock * y**2 + memory * (1 - shock) * variance, variance

    variances = jax.lax.scan(step, jnp.ones(()), data["y"])[1]
    ppl.sample("y", dist.Normal(0.0, jnp.sqrt(variances)), obs=data["y"])


def groups(ppl: ported.Language, data: dict[str, Any]) -> None:
    mu, slope = (ppl.sample(name, dist.Normal()) for name in ("mu", "slope"))
    tau, sigma = (ppl.sample(name, dist.Exponential(1.0)) for name in ("tau", "sigma"))
    z = ppl.sample("z", dist.Normal().expand([data["J"]]))
    mean = mu + tau * z[data["group"] - 1] + slope * data["x"]
    ppl.sample("y", dist.Normal(mean, sigma), obs=data["y"])


def items(ppl: ported.Language, data: dict[str, Any]) -> None:
    ability = ppl.sample("ability", dist.Normal().expand([data["J"]]))
    difficulty = ppl.sample("difficulty", dist.Normal().expand([data["I"]]))
    slopes = ppl.sample("discrimination", dist.LogNormal(0.0, 0.5).expand([data["I"]]))
    logits = slopes[:, None] * (ability - difficulty[:, None])
    ppl.sample("y", dist.Bernoulli(logits=logits), obs=data["y"])


PORTS = {
    "baseball": ported.baseball,
    "logistic": ported.logistic,
    "schools": ported.eight_schools,
    "garch": garch,
    "groups": groups,
    "items": items,
}


def nuts(model: Model, chains: int, key: Any) -> Any:
    """A map over whole runs, which is what chain_method="vectorized" does, and can be compiled."""
    mcmc = MCMC(NUTS(model), num_warmup=WARMUP, num_samples=DRAWS, progress_bar=False)

    def one_chain(key: Any) -> Any:
        mcmc.run(key)
        return mcmc.get_samples()

    return jax.vmap(one_chain)(jax.random.split(key, chains))


def chees(model: Model, chains: int, key: Any) -> Any:
    import blackjax
    import optax

    start_key, warmup_key, draw_key = jax.random.split(key, 3)
    info = util.initialize_model(jax.random.split(start_key, chains), model)

    def density(position: Any) -> Any:
        return -info.potential_fn(position)

    keep_nothing = blackjax.adaptation.base.get_filter_adapt_info_fn()
    warmup = blackjax.chees_adaptation(
        density, chains, adaptation_info_fn=keep_nothing, mass_matrix_estimation="diagonal"
    )
    (states, tuned), _ = warmup.run(warmup_key, info.param_info.z, 0.1, optax.adam(0.025), WARMUP)
    kernel = jax.vmap(blackjax.dynamic_hmc(density, **tuned).step)

    def step(states: Any, key: Any) -> tuple[Any, Any]:
        states = kernel(jax.random.split(key, chains), states)[0]
        return states, jax.vmap(info.postprocess_fn)(states.position)

    draws = jax.lax.scan(step, states, jax.random.split(draw_key, DRAWS))[1]
    return {name: values.swapaxes(0, 1) for name, values in draws.items()}


def bulk_ess(draws: Any) -> float:
    """Of draws[chain][draw]: split, and with ranks made normal (Vehtari et al., 2021)."""
    scores = norm.ppf((rankdata(draws) - 3 / 8) / (draws.size + 1 / 4))
    return float(numpyro.diagnostics.effective_sample_size(scores.reshape(2 * len(draws), -1)))


def main() -> None:
    device, sampler, case, path, chains = sys.argv[1:]
    jax.config.update("jax_platforms", device)
    numpyro.enable_x64()
    listed = json.loads(Path(path).read_text())
    data = {k: jnp.asarray(v) if isinstance(v, list) else v for k, v in listed.items()}
    model = partial(PORTS[case], ported.Language(numpyro.sample, numpyro.plate, dist), data)
    key = jax.random.PRNGKey(1)
    run = partial({"nuts": nuts, "chees": chees}[sampler], model, int(chains))
    compiled = jax.jit(run).lower(key).compile()
    began = time.perf_counter()
    samples = jax.block_until_ready(compiled(key))
    seconds = time.perf_counter() - began
    draws = {
        name if values.ndim == 2 else f"{name}[{i + 1}]": column
        for name, values in samples.items()
        for i, column in enumerate(np.moveaxis(np.atleast_3d(values), 2, 0))
    }
    means = {name: float(column.mean()) for name, column in draws.items()}
    print(
        json.dumps({"seconds": seconds, "ess": min(map(bulk_ess, draws.values())), "means": means})
    )


if __name__ == "__main__":
    main()
