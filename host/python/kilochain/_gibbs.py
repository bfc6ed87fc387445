"""The Gibbs samplers: mixtures and dynamic linear models. docs/gibbs.md defines the models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._data import Data, c_data, numbers
from ._errors import InputError, OptionError, warn
from ._fit import Fit
from ._native import (
    CData,
    array,
    assign,
    c_array,
    c_names,
    c_text,
    c_texts,
    call,
    create,
    ffi,
    lib,
    text,
)
from ._options import ChainOptions, Device, device_options
from ._running import run_chains

if TYPE_CHECKING:
    from typing_extensions import Unpack

Pair: TypeAlias = tuple[float, float]


def mixture(
    values: ArrayLike,
    *,
    preset: Literal["galaxy"] | None = None,
    truncation: int | None = None,
    alpha: float | None = None,
    alpha_prior: Pair | None = None,
    amu_prior: Pair | None = None,
    bmu_prior: Pair | None = None,
    bprec_prior: Pair | None = None,
    tau_shape: float | None = None,
    resolution: float | None = None,
    grid: tuple[float, float, int] | None = None,
    sweeps: int | None = None,
    pair_moves: int | None = None,
    **chain_options: Unpack[ChainOptions],
) -> Fit:
    """Fits a Dirichlet-process mixture of normals to one column of values.

    Args:
        preset: Start from the priors and grid of The BUGS Book's example 11.8.1.
        alpha: A fixed concentration; or sample it under `alpha_prior`.
        alpha_prior, bmu_prior, bprec_prior: The (shape, rate) of a gamma distribution.
        amu_prior: The (mean, precision) of a normal.
        grid: The (from, to, points) at which to evaluate `dens`, and so the fit's `labels`.
    """
    if preset not in (None, "galaxy"):
        raise OptionError(f"{preset!r} is not 'galaxy', the only preset")
    if alpha is not None and alpha_prior is not None:
        raise OptionError("give alpha or alpha_prior, not both")
    defaults = lib.kc_mixture_galaxy() if preset else lib.kc_mixture_defaults()
    options = ffi.new("kc_mixture_options *", defaults)
    assign(
        options,
        truncation=truncation,
        alpha=alpha,
        alpha_prior=alpha_prior,
        amu_prior=amu_prior,
        bmu_prior=bmu_prior,
        bprec_prior=bprec_prior,
        tau_shape=tau_shape,
        resolution=resolution,
        grid=grid,
        sweeps=sweeps,
        pair_moves=pair_moves,
    )
    points = numbers(values, "values")
    if points.shape[1:] not in ((), (1,)):
        raise InputError(f"values must be one column, not of shape {points.shape}")
    name = c_text(getattr(values, "name", None))
    options.name = name
    return run_chains(lib.kc_mixture, c_array(points), points.size, options, given=chain_options)


class _Columns:
    """A kc_columns: an array with a row for each time."""

    def __init__(self, table: ArrayLike, argument: str, stem: str) -> None:
        values = numbers(table, argument)
        if values.ndim not in (1, 2):
            raise InputError(f"{argument} must have a row for each time, not shape {values.shape}")
        values = np.ascontiguousarray(np.atleast_2d(values.T))
        self.names: list[object] = [f"{stem}{i + 1}" for i in range(len(values))]
        if isinstance(table, pd.DataFrame):
            self.names = list(table.columns)
        elif isinstance(table, pd.Series) and table.name is not None:
            self.names = [table.name]
        self.index = table.index if isinstance(table, pd.Series | pd.DataFrame) else None
        self._fields = [*values.shape, c_texts(self.names), c_array(values)]
        self.pointer = ffi.new("kc_columns *", self._fields)


def _are_even(times: pd.Index) -> bool:
    if isinstance(times, pd.DatetimeIndex | pd.TimedeltaIndex):
        return times.freq is not None or type(times)(times, freq="infer").freq is not None
    steps = np.diff(numbers(times, "the index"))
    return bool(steps.max() < 1.5 * steps.min())  # Fractions of a year are often rounded.


def _check_times(series: pd.Index | None, regressors: pd.Index | None) -> None:
    """The model takes rows as consecutive times, which an index may contradict."""
    if series is None:
        return
    if regressors is not None and not regressors[: len(series)].equals(series):
        raise InputError("the index of regressors must start with that of the series")
    times = series.to_timestamp() if isinstance(series, pd.PeriodIndex) else series
    if times.inferred_type in ("date", "datetime", "string"):
        dates = pd.to_datetime(times, errors="coerce", format="ISO8601", utc=True)
        times = times if dates.hasnans else dates
    if times.dtype.kind not in "iufmM":
        return
    if not (times.is_monotonic_increasing and times.is_unique):
        raise InputError(
            "the index of the series must increase; sort it and merge repeats, or if it holds no "
            "times, use reset_index(drop=True)"
        )
    if len(times) > 2 and not _are_even(times):
        warn("the times are uneven, but each row is taken as one step; reindex() fills gaps")


class _Problem:
    """A kc_dlm_model and its series."""

    def __init__(
        self,
        series: ArrayLike,
        regressors: ArrayLike | None,
        matrices: Data | None,
        static: str | Sequence[str],
        initial: Pair | None,
        **shape: float | None,
    ) -> None:
        self.series = _Columns(series, "series", "series ")
        self.model = ffi.new("kc_dlm_model *", {"trend": lib.KC_AUTOMATIC})
        assign(self.model, **shape)
        if regressors is not None:
            self._regressors = _Columns(regressors, "regressors", "regressor")
            self.model.regressors = self._regressors.pointer
        _check_times(self.series.index, None if regressors is None else self._regressors.index)
        self.model.matrices = self._matrices = c_data(matrices)
        self._statics = c_names(static)
        self.model.statics = self._statics
        if initial is not None:
            if not initial[1] > 0:  # To the library, 0 would mean that none was given.
                raise OptionError("initial must be a mean and a positive variance")
            self.model.initial_mean, self.model.initial_variance = initial


def dlm(
    series: ArrayLike,
    *,
    trend: int | None = None,
    season: float | None = None,
    harmonics: int | None = None,
    regressors: ArrayLike | None = None,
    matrices: Data | None = None,
    static: str | Sequence[str] = (),
    initial: Pair | None = None,
    obs_prior: Pair | None = None,
    state_prior: Pair | None = None,
    horizon: int = 0,
    states: bool = False,
    marginal_moves: int | None = None,
    **chain_options: Unpack[ChainOptions],
) -> Fit:
    """Fits a dynamic linear model to a series, or to each column of a table of them.

    Args:
        trend: 1 for a level (the default without `matrices`), 2 for a level and a slope.
        season: The period of a seasonal part, made of `harmonics` sinusoids if that is given.
        regressors: Columns whose coefficients drift, with rows for the horizon too.
        matrices: F, G and optionally m0 and C0, of further states.
        static: The parts with no noise, such as "slope".
        initial: The (mean, variance) at which each state starts.
        obs_prior, state_prior: The (mean, variance) of gamma priors on 1 / V and each 1 / W.
        horizon: The length of the variable `forecast`.
        states: Keep the variable `state`, as (time, part).
    """
    shape = {"trend": trend, "season": season, "harmonics": harmonics}
    problem = _Problem(series, regressors, matrices, static, initial, **shape)
    options = ffi.new("kc_dlm_options *", lib.kc_dlm_defaults())
    assign(options, horizon=horizon, marginal_moves=marginal_moves)
    options.keeps_states = bool(states)
    for field, moments in {"observation_prior": obs_prior, "state_prior": state_prior}.items():
        if moments is not None:
            mean, variance = moments
            call(lib.kc_gamma_from_moments, mean, variance, ffi.addressof(options, field))
    arguments = problem.model, problem.series.pointer, options
    return run_chains(lib.kc_dlm, *arguments, given=chain_options)


@dataclass(frozen=True)
class Kalman:
    """Tables of `mean` and `variance`. Times count from 1, and run on through the horizon."""

    log_likelihood: pd.Series[float]  # By series.
    predicted: pd.DataFrame  # By series and time: y given the times before.
    filtered: pd.DataFrame  # By series, part and time: given the times up to this one.
    smoothed: pd.DataFrame  # The same, given all times.


def _estimates(pointer: CData, **levels: Sequence[object]) -> pd.DataFrame:
    index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
    return pd.DataFrame(array(pointer, len(index)), index)


def kalman(
    series: ArrayLike,
    variances: ArrayLike,
    *,
    trend: int | None = None,
    season: float | None = None,
    harmonics: int | None = None,
    regressors: ArrayLike | None = None,
    matrices: Data | None = None,
    static: str | Sequence[str] = (),
    initial: Pair | None = None,
    horizon: int = 0,
    device: Device = "auto",
    threads: int | None = None,
) -> Kalman:
    """Filters and smooths under `dlm`'s model, at given variances: V, then each W."""
    shape = {"trend": trend, "season": season, "harmonics": harmonics}
    problem = _Problem(series, regressors, matrices, static, initial, **shape)
    given = c_array(numbers(variances, "variances"))
    options = ffi.new("kc_kalman_options *", [given, len(given)])
    options.device = device_options(device, threads)
    assign(options, horizon=horizon)
    result = create(lib.kc_dlm_smooth, problem.model, problem.series.pointer, options)
    listed = ffi.new("kc_dlm_parts *")
    call(lib.kc_dlm_list_parts, problem.model, listed)
    parts = [text(part.name) for part in listed.part[0 : listed.count]]
    names, times = problem.series.names, range(1, result.times + 1)
    return Kalman(
        pd.Series(array(result.log_likelihoods, len(names)), pd.Index(names, name="series")),
        _estimates(result.predicted, series=names, time=times),
        _estimates(result.filtered, series=names, part=parts, time=times),
        _estimates(result.smoothed, series=names, part=parts, time=times),
    )
