"""The posteriors on which the samplers are compared. Their data needs no network."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from bench.common.posteriordb import Case
from bench.sampling.cases import BASEBALL, logistic


def simulate(name: str) -> dict[str, Any]:
    generator = np.random.default_rng(1)
    if name == "schools":
        sigma = generator.uniform(9, 18, 8)
        return {"J": 8, "y": generator.normal(8, sigma), "sigma": sigma}
    if name == "garch":
        y, variance = [], 1.0
        for noise in generator.normal(size=200):
            y.append(noise * variance**0.5)
            variance = 0.3 + 0.4 * y[-1] ** 2 + 0.3 * variance
        return {"T": 200, "y": y}
    if name == "groups":
        group, x = generator.integers(85, size=919), generator.normal(size=919)
        mean = 1 + generator.normal(0, 0.3, 85)[group] - 0.7 * x
        return {"N": 919, "J": 85, "group": group + 1, "x": x, "y": generator.normal(mean, 0.8)}
    logits = generator.normal(size=100) - generator.normal(size=(20, 1))
    return {"I": 20, "J": 100, "y": (generator.logistic(size=(20, 100)) < logits).astype(int)}


def case_named(name: str, folder: Path) -> Case:
    if name == "baseball":
        return BASEBALL
    if name == "logistic":
        return logistic(1000, 25)
    data = folder / f"{name}.json"
    data.write_text(json.dumps(simulate(name), default=np.ndarray.tolist))
    return Case(name, Path(__file__).parent / f"programs/{name}.stan", data)
