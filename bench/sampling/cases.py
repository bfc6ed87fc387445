"""The sets of posteriors that the benchmark runs."""

import json
from pathlib import Path

import numpy as np

from bench.common.cmdstan import CACHE
from bench.common.posteriordb import Case, one_for_each_model, posteriors
from bench.common.program import ROOT

BASEBALL = Case(
    "baseball",
    ROOT / "models/baseball/partially_pooled_logit.stan",
    ROOT / "tests/compiler/fixtures/baseball.json",
)

HIERARCHICAL = [
    "irt_2pl-irt_2pl",
    "lsat_data-lsat_model",
    "radon_all-radon_hierarchical_intercept_noncentered",
    "radon_mod-radon_county",
    "election88-election88_full",
]

# A third of the models. Nothing may be profiled or tuned on them.
HELD_OUT = {
    "blr",
    "earn_height",
    "gp_regr",
    "hmm_drive_1",
    "kidscore_interaction_c2",
    "kidscore_momhsiq",
    "kilpisjarvi",
    "logearn_height_male",
    "logearn_logheight_male",
    "logmesquite_logvas",
    "lsat_model",
    "mesquite",
    "nes",
    "radon_county",
}


def with_references(checkout: Path) -> list[Case]:
    return one_for_each_model([case for case in posteriors(checkout) if case.reference])


def hierarchical(checkout: Path) -> list[Case]:
    found = {case.name: case for case in posteriors(checkout)}
    return [found[name] for name in HIERARCHICAL]


def logistic(rows: int, columns: int) -> Case:
    """A regression on independent standard normal predictors."""
    name = f"logistic {rows:,} x {columns}"
    path = CACHE / "data" / f"logistic-{rows}-{columns}.json"
    if not path.exists():
        generator = np.random.default_rng(1)
        x = generator.standard_normal((rows, columns)).round(4)
        y = generator.logistic(size=rows) < x @ generator.normal(0, columns**-0.5, columns)
        data = {"N": rows, "K": columns, "x": x.tolist(), "y": y.astype(int).tolist()}
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(data))
    return Case(name, ROOT / "bench/sampling/logistic.stan", path)
