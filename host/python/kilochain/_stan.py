"""Stan programs: sampling with NUTS, prediction, and the log density itself."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._data import Data, Floats, c_data, categories_of, numbers
from ._errors import InputError, OptionError
from ._fit import Fit, load
from ._native import (
    CData,
    StrPath,
    assign,
    c_array,
    c_path,
    c_text,
    call,
    check_keywords,
    create,
    ffi,
    lib,
    texts,
)
from ._options import (
    ChainOptions,
    Device,
    StorageOptions,
    device_options,
    seed_or_fresh,
)
from ._running import produce, run_chains

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _c_model(model: StrPath) -> CData:
    if isinstance(model, str) and ("{" in model or "\n" in model) and not os.path.exists(model):
        return create(lib.kc_model_parse, c_text("<program>"), c_text(model))
    return create(lib.kc_model_read, c_path(model))


def _find_labels(
    labels: str | Iterable[object] | None, data: Data | None, held: CData
) -> list[object]:
    if not isinstance(labels, str):
        return [] if labels is None else list(labels)
    if isinstance(data, str | os.PathLike):
        cells, count = ffi.new("const char *const **"), ffi.new("int64_t *")
        call(lib.kc_data_labels, held, c_text(labels), cells, count)
        return [*texts(cells[0], count[0])]
    if isinstance(data, pd.DataFrame) and labels not in data and labels in data.index.names:
        return list(data.index.get_level_values(labels))
    if data is None or labels not in data:
        raise InputError(f"labels names {labels!r}, which is not in the data")
    return list(data[labels])


def sample(
    model: StrPath,
    data: Data | None = None,
    *,
    adapt_delta: float | None = None,
    max_treedepth: int | None = None,
    inits: float | None = None,
    target_ess: float | None = None,
    labels: str | Iterable[object] | None = None,
    **chain_options: Unpack[ChainOptions],
) -> Fit:
    """Draws from the posterior of a Stan program, given as a path or as its text.

    Args:
        data: A dict of arrays, a DataFrame whose columns are the variables, or a file.
        adapt_delta: The acceptance target. By default warm-up chooses it.
        inits: Chains start within this of zero, on the unconstrained scale.
        target_ess: Go on drawing until the verdict holds with this effective sample size.
        labels: Names for the rows of the variables that have so many, or the entry of `data`
            that holds them.

    Warns with ConvergenceWarning if the run has not converged.
    """
    options = ffi.new("kc_sample_options *", lib.kc_sample_defaults())
    assign(
        options,
        adapt_delta=adapt_delta,
        max_treedepth=max_treedepth,
        inits=inits,
        target_ess=target_ess,
    )
    program, held = _c_model(model), c_data(data)
    names = _find_labels(labels, data, held)
    fit = run_chains(lib.kc_sample, program, held, options, given=chain_options, labels=names)
    fit._categories = categories_of(data)
    return fit


def generate_quantities(
    model: StrPath,
    data: Data | None = None,
    previous_fit: Fit | StrPath | None = None,
    *,
    seed: int | None = None,
    labels: str | Iterable[object] | None = None,
    **storage: Unpack[StorageOptions],
) -> Fit:
    """Runs a program's generated quantities for each draw of a fit, with other data."""
    check_keywords(storage, StorageOptions)
    if previous_fit is None:
        raise TypeError("previous_fit is needed: a Fit, or the path of one")
    fit = previous_fit if isinstance(previous_fit, Fit) else load(previous_fit)
    options = ffi.new("kc_predict_options *", {"seed": seed_or_fresh(seed)})
    program, held = _c_model(model), c_data(data, fit._categories)
    names = _find_labels(labels, data, held)
    arguments = program, held, fit._handle, options
    with fit._lock:
        return produce(
            lib.kc_predict, *arguments, options=options, given=storage, labels=names, sibling=fit
        )


def predict(
    model: StrPath,
    fit: Fit | StrPath,
    data: Data | None = None,
    *,
    seed: int | None = None,
    labels: str | Iterable[object] | None = None,
    **storage: Unpack[StorageOptions],
) -> Fit:
    """`generate_quantities`, with its arguments in the command line's order."""
    return generate_quantities(model, data, fit, seed=seed, labels=labels, **storage)


class LogDensity:
    """A program's log density on the unconstrained scale, Jacobian included, compiled once."""

    def __init__(
        self,
        model: StrPath,
        data: Data | None = None,
        *,
        device: Device = "auto",
        threads: int | None = None,
    ) -> None:
        self._inputs = _c_model(model), c_data(data)  # The compiled code may point into them.
        self._handle = create(lib.kc_density_new, *self._inputs, device_options(device, threads))
        self._lock = threading.Lock()
        self.dimension: int = lib.kc_density_dimension(self._handle)

    def __call__(self, points: ArrayLike) -> tuple[Floats, Floats]:
        """The log density (...) and its gradient (..., dimension) at points (..., dimension)."""
        at = numbers(points, "points")
        if at.shape[-1:] != (self.dimension,):
            raise OptionError(f"points must have the shape (..., {self.dimension}), not {at.shape}")
        lp, gradient = np.empty(at.shape[:-1]), np.empty(at.shape)
        with self._lock:
            results = c_array(lp), c_array(gradient)
            call(lib.kc_density_evaluate, self._handle, c_array(at), lp.size, *results)
        return lp[()], gradient
