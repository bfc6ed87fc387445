"""One judge for every sampler: ArviZ's effective sample size, and agreement with a reference."""

import json
import zipfile
from dataclasses import astuple, dataclass
from pathlib import Path

import arviz
import numpy as np
from numpy.typing import NDArray

from bench.common.cmdstan import cached_folder

Draws = dict[str, NDArray[np.float64]]  # For each scalar, draws[chain][draw].


@dataclass(frozen=True)
class Moments:
    """A scalar's mean and standard deviation, with their Monte Carlo standard errors."""

    mean: float
    sd: float
    mean_error: float
    sd_error: float


def moments(draws: NDArray[np.float64]) -> Moments:
    errors = (float(arviz.mcse(draws, method=method)) for method in ("mean", "sd"))
    return Moments(float(draws.mean()), float(draws.std(ddof=1)), *errors)


def reference_moments(archive: Path) -> dict[str, Moments]:
    """Of the reference draws in one of posteriordb's archives. They are cached."""
    saved = cached_folder("reference", archive.read_bytes()) / "moments.json"
    if not saved.exists():
        with zipfile.ZipFile(archive) as files:
            chains = json.loads(files.read(archive.stem))
        draws = {name: np.array([chain[name] for chain in chains]) for name in chains[0]}
        saved.write_text(json.dumps({n: astuple(moments(x)) for n, x in varying(draws).items()}))
    return {name: Moments(*values) for name, values in json.loads(saved.read_text()).items()}


def varying(draws: Draws) -> Draws:
    """Without the constants, such as the diagonal of a correlation matrix."""
    return {name: x for name, x in draws.items() if np.ptp(x) > 1e-12 * np.abs(x).max()}


def least_ess(draws: Draws) -> float:
    return min(float(arviz.ess(x, method="bulk")) for x in varying(draws).values())


def disagreement(draws: Draws, reference: dict[str, Moments]) -> str:
    """The first scalar that misses the reference, or an empty string.

    A mean may be off by 4.5 combined standard errors or 0.02 sd, and an sd by 4.5 or 5%.
    """
    for name, theirs in reference.items():
        ours = moments(draws[name])
        allowed = max(4.5 * np.hypot(ours.mean_error, theirs.mean_error), 0.02 * theirs.sd)
        if not abs(ours.mean - theirs.mean) <= allowed:
            return f"the mean of {name} is {ours.mean:.4g}, not {theirs.mean:.4g}"
        allowed = max(4.5 * np.hypot(ours.sd_error, theirs.sd_error), 0.05 * theirs.sd)
        if not abs(ours.sd - theirs.sd) <= allowed:
            return f"the sd of {name} is {ours.sd:.4g}, not {theirs.sd:.4g}"
    return ""


def scalars(name: str, values: NDArray[np.float64]) -> Draws:
    """The elements of values[chain][draw][...], named as in Stan."""
    if values.ndim == 2:
        return {name: values}
    return {
        f"{name}[{','.join(str(i + 1) for i in index)}]": values[(..., *index)]
        for index in np.ndindex(values.shape[2:])
    }
