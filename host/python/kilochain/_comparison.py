"""Several fits at once: which predicts best, and their pictures side by side."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pandas as pd

from ._fit import Fit
from ._loo import Criterion, Loo, rank
from ._native import StrPath, c_texts, lib
from ._report import Report, ReportOptions, draw

if TYPE_CHECKING:
    from typing_extensions import Unpack


def compare(
    fits: Mapping[str, Fit | Loo], *, criterion: Criterion = "loo", log_lik: str | None = None
) -> pd.DataFrame:
    """Ranks named fits of the same observations, the best first."""
    loos = {name: f if isinstance(f, Loo) else f.loo(log_lik) for name, f in fits.items()}
    return rank(loos, criterion)


def report(
    fits: Mapping[str, Fit], path: StrPath | None = None, **options: Unpack[ReportOptions]
) -> Report:
    """Draws up to four named fits side by side."""
    with ExitStack() as held:
        for lock in sorted((fit._lock for fit in fits.values()), key=id):
            held.enter_context(lock)
        handles = [fit._handle for fit in fits.values()]
        return draw(lib.kc_report_fits, handles, c_texts(fits), len(fits), path=path, given=options)
