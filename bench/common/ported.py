"""Three programs in the terms of both NumPyro and Pyro, without their generated quantities."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Language:
    """What the two have in common."""

    sample: Any
    plate: Any
    dist: Any


def baseball(ppl: Language, data: dict[str, Any]) -> None:
    loc = ppl.sample("loc", ppl.dist.Normal(-1.0, 1.0))
    scale = ppl.sample("scale", ppl.dist.HalfCauchy(1.0))
    with ppl.plate("players", data["N"]):
        logits = loc + scale * ppl.sample("z", ppl.dist.Normal(0.0, 1.0))
        ppl.sample("hits", ppl.dist.Binomial(data["at_bats"], logits=logits), obs=data["hits"])


def eight_schools(ppl: Language, data: dict[str, Any]) -> None:
    mu = ppl.sample("mu", ppl.dist.Normal(0.0, 5.0))
    tau = ppl.sample("tau", ppl.dist.HalfCauchy(5.0))
    with ppl.plate("schools", data["J"]):
        theta = mu + tau * ppl.sample("theta_trans", ppl.dist.Normal(0.0, 1.0))
        ppl.sample("y", ppl.dist.Normal(theta, data["sigma"]), obs=data["y"])


def logistic(ppl: Language, data: dict[str, Any]) -> None:
    with ppl.plate("columns", data["K"]):
        beta = ppl.sample("beta", ppl.dist.Normal(0.0, 2.0))
    with ppl.plate("rows", data["N"]):
        ppl.sample("y", ppl.dist.Bernoulli(logits=data["x"] @ beta), obs=data["y"])
