"""Several fits at once: which predicts best, and their pictures side by side."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pandas as pd

from ._errors import KilochainError, warn
from ._fit import Fit
from ._loo import Criterion, Loo, rank
from ._native import StrPath, c_texts, lib
from ._report import Report, ReportOptions, draw

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _check_named(fits: object, *kinds: type) -> None:
    if not isinstance(fits, Mapping) or not all(isinstance(fit, kinds) for fit in fits.values()):
        raise TypeError('fits must be a dict of names and fits, such as {"a": fit, "b": other}')


def _cross_validate(name: str, fit: Fit | Loo, log_lik: str | None) -> Loo:
    """Says which fit an error or a warning is about."""
    try:
        loo = fit if isinstance(fit, Loo) else fit._cross_validate(log_lik)
    except KilochainError as failure:
        raise type(failure)(f"{name}: {failure}") from None
    for warning in loo.warnings:
        warn(f"{name}: {warning}")
    return loo


def compare(
    fits: Mapping[str, Fit | Loo], *, criterion: Criterion = "loo", log_lik: str | None = None
) -> pd.DataFrame:
    """Ranks named fits of the same observations, the best first."""
    _check_named(fits, Fit, Loo)
    loos = {name: _cross_validate(name, fit, log_lik) for name, fit in fits.items()}
    return rank(loos, criterion)


def report(
    fits: Mapping[str, Fit], path: StrPath | None = None, **options: Unpack[ReportOptions]
) -> Report:
    """Draws up to four named fits side by side."""
    _check_named(fits, Fit)
    with ExitStack() as held:
        for lock in sorted((fit._lock for fit in fits.values()), key=id):
            held.enter_context(lock)
        handles = [fit._handle for fit in fits.values()]
        return draw(lib.kc_report_fits, handles, c_texts(fits), len(fits), path=path, given=options)
