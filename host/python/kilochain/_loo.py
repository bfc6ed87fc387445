"""PSIS-LOO and WAIC, as R's `loo` computes them."""

from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from ._errors import OptionError, reword
from ._native import (
    CData,
    array,
    c_enum,
    c_texts,
    call,
    element_names,
    ffi,
    lib,
    record,
    shape_of,
    text,
    texts,
)

Criterion = Literal["loo", "waic"]


@dataclass(frozen=True, eq=False)
class Loo:
    """How well a fit predicts new observations."""

    variable: str
    estimates: pd.DataFrame  # The `value` and `se` of elpd_loo, p_loo, looic, and WAIC's.
    pointwise: pd.DataFrame = field(repr=False)  # By element, as a summary is, with its pareto_k.
    mcse_elpd_loo: float
    k_threshold: float  # The greatest Pareto k that this many draws make reliable.
    high_k_count: int
    warnings: list[str]
    _handle: CData = field(repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """Only the tables are pickled, so a copy cannot be compared."""
        return vars(self) | {"_handle": None}


def _pointwise(loo: CData) -> pd.DataFrame:
    shape = shape_of(loo.variable)
    names = pd.Index(element_names(text(loo.variable.name), shape), name="variable")
    table = pd.DataFrame(array(loo.points, loo.count), names)
    if loo.labels:
        table.insert(0, "label", texts(loo.labels, shape[0]) * (loo.count // shape[0]))
    return table


def read_loo(loo: CData) -> Loo:
    totals = [name for name, f in ffi.typeof("kc_loo").fields if f.type is ffi.typeof("kc_total")]
    estimates = [(getattr(loo, name).value, getattr(loo, name).se) for name in totals]
    return record(
        Loo,
        loo[0],
        variable=text(loo.variable.name),
        estimates=pd.DataFrame(estimates, totals, ["value", "se"]),
        pointwise=_pointwise(loo),
        warnings=[reword(warning) for warning in texts(loo.warnings, loo.warning_count)],
        _handle=loo,
    )


def rank(loos: dict[str, Loo], criterion: Criterion) -> pd.DataFrame:
    names, ranks = list(loos), ffi.new("kc_rank[]", len(loos))
    handles = [loo._handle for loo in loos.values()]
    if not all(handles):
        raise OptionError("a Loo that was pickled cannot be compared; give its fit")
    kind = c_enum("kc_criterion", criterion, "criterion")
    call(lib.kc_loo_compare, handles, c_texts(names), len(names), kind, ranks)
    rows = {}
    for each in ranks:
        loo = loos[names[each.index]]
        row = {"elpd_diff": each.elpd_diff.value, "se_diff": each.elpd_diff.se}
        for name, value, se in loo.estimates.itertuples():
            row |= {name: value, f"se_{name}": se}
        rows[names[each.index]] = row | {"high_k_count": loo.high_k_count}
    return pd.DataFrame.from_dict(rows, "index")
