"""A fit: the draws of every chain, and their summary."""

from __future__ import annotations

import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _arviz
from ._data import Categories
from ._errors import OptionError, reword, warn
from ._loo import Loo, read_loo
from ._native import (
    CData,
    StrPath,
    array,
    assign,
    c_array,
    c_names,
    c_path,
    c_text,
    c_texts,
    call,
    create,
    element_names,
    ffi,
    lib,
    record,
    shape_of,
    text,
    texts,
)
from ._options import Device, device_options
from ._progress import reporting
from ._report import Report, ReportOptions, draw

if TYPE_CHECKING:
    from typing_extensions import Unpack

_DIAGNOSTICS = "rhat nested_rhat ess_bulk ess_tail ess_chain_means mcse_mean mcse_sd".split()  # noqa: SIM905


@dataclass(frozen=True)
class Run:
    """How the draws were made."""

    device: str
    device_name: str
    chains: int
    warmup: int
    draws: int  # Kept in each chain.
    thin: int
    seed: int
    is_partial: bool  # It was stopped before its end.
    gradients: int
    restarts: int
    adapt_delta: float
    max_depth: int
    seconds: dict[str, float]


@dataclass(frozen=True)
class _Variable:
    name: str
    shape: tuple[int, ...]
    is_integer: bool
    is_statistic: bool
    group: str


class Fit:
    """Draws, held on the device that made them. Samplers and `load` return one."""

    def __init__(self, handle: CData, sibling: Fit | None = None) -> None:
        self._handle = handle
        # A device serves one thread at a time, and predictions share their fit's.
        self._lock: threading.RLock = sibling._lock if sibling else threading.RLock()
        self._usual_summary: CData = None
        self._categories: Categories = {}  # Those of its data, if it was sampled in Python.

    @property
    def run(self) -> Run:
        return record(Run, lib.kc_fit_run(self._handle)[0])

    @property
    def chains(self) -> int:
        return self.run.chains

    @property
    def num_draws_sampling(self) -> int:
        """The draws kept in each chain."""
        return self.run.draws

    @property
    def labels(self) -> list[str]:
        """The names of the rows of each variable that has this many."""
        count = ffi.new("int64_t *")
        return texts(lib.kc_fit_labels(self._handle, count), count[0])

    def __repr__(self) -> str:
        names = ", ".join(self._keys(statistics=False))
        return f"<Fit: {self.chains} chains of {self.num_draws_sampling} draws of {names}>"

    # --- Draws.

    @cached_property
    def _variables(self) -> dict[str, _Variable]:
        """By CmdStan's names, in which a statistic's ends in two underscores."""
        variables = {}
        for index in range(lib.kc_fit_variable_count(self._handle)):
            info = lib.kc_fit_variable(self._handle, index)
            name, is_statistic = text(info.name), info.role == lib.KC_STATISTIC
            group = text(lib.kc_fit_variable_group(self._handle, index))
            column = lib.kc_stan_statistic_column(info.name) if is_statistic else None
            variables[text(column) if column else name + "__" * is_statistic] = _Variable(
                name, shape_of(info), info.is_integer, is_statistic, group
            )
        return variables

    def _keys(self, *, statistics: bool) -> list[str]:
        return [key for key, v in self._variables.items() if v.is_statistic == statistics]

    def _find(self, name: str) -> _Variable:
        if name not in self._variables:
            raise OptionError(f"the fit has no {name!r}; it has {', '.join(self._variables)}")
        return self._variables[name]

    def chain_draws(self, var: str) -> NDArray[Any]:
        """A variable's draws as (chains, draws, ...). Integers stay so unless one is NaN."""
        variable = self._find(var)
        values = np.empty((self.chains, self.num_draws_sampling, *variable.shape))
        name = variable.name + "__" * variable.is_statistic
        with self._lock:
            call(lib.kc_fit_draws, self._handle, c_text(name), c_array(values))
        is_whole = variable.is_integer and not np.isnan(values).any()
        return values.astype(np.int64) if is_whole else values

    def stan_variable(self, var: str) -> NDArray[Any]:
        """A variable's draws as (chains * draws, ...), one chain after another."""
        values = self.chain_draws(var)
        return values.reshape(len(values) * values.shape[1], *values.shape[2:])

    def stan_variables(self) -> dict[str, NDArray[Any]]:
        return {key: self.stan_variable(key) for key in self._keys(statistics=False)}

    def method_variables(self) -> dict[str, NDArray[Any]]:
        """The sampler's statistics, such as lp__, each as (draws, chains)."""
        return {key: self.chain_draws(key).T for key in self._keys(statistics=True)}

    def draws_pd(self, vars: str | Sequence[str] | None = None) -> pd.DataFrame:
        """A row for each draw. Without `vars` it has every column, and chain__, iter__, draw__."""
        rows = np.arange(self.chains * self.num_draws_sampling)
        chain, iteration = np.divmod(rows, self.num_draws_sampling)
        places = {"chain__": chain + 1, "iter__": iteration + 1, "draw__": rows + 1}

        def columns(key: str) -> pd.DataFrame:
            if key in places:
                return pd.DataFrame({key: places[key]})
            names = element_names(key, self._find(key).shape)
            values = self.stan_variable(key).reshape(len(rows), len(names), order="F")
            return pd.DataFrame(values, columns=names, copy=False)

        keys = [vars] if isinstance(vars, str) else vars or [*places, *self._variables]
        return pd.concat(map(columns, keys), axis=1)

    def to_arviz(self) -> Any:
        """An InferenceData under ArviZ 0.x and a DataTree under 1.x, laid out as a saved fit is."""
        arrays = [(v.group, v.name, self.chain_draws(key)) for key, v in self._variables.items()]
        observed: dict[str, NDArray[Any]] = {}
        while given := lib.kc_fit_observed(self._handle, len(observed)):
            observed[text(given.name)] = array(given.values, *shape_of(given))
        return _arviz.assemble(arrays, observed, self.labels)

    # --- The summary.

    def _summarise(self, levels: Sequence[float] = (), show: bool | None = None) -> CData:
        if self._usual_summary and not levels:
            return self._usual_summary
        options = ffi.new("kc_summary_options *", [len(levels)])
        assign(options, quantiles=levels)
        with self._lock, reporting(options.progress, show):
            summary = create(lib.kc_fit_summarise, self._handle, options)
        if not levels:
            self._usual_summary = summary
        return summary

    def summary(self, percentiles: Iterable[float] | None = None) -> pd.DataFrame:
        """A row for each scalar. Percentiles run from 0 to 100, and are 5 and 95 by default.

        The table's `attrs` hold `converged`, `verdict` and `warnings`.
        """
        levels = [] if percentiles is None else [p / 100 for p in percentiles]
        summary = self._summarise(levels)
        rows = summary.rows[0 : summary.row_count]
        numbers = array(summary.rows, summary.row_count)
        columns: dict[str, Any] = {}
        if numbers["label"].any():
            columns["label"] = [text(row.label) if row.label else None for row in rows]
        columns |= {name: numbers[name] for name in ("mean", "median", "sd", "mad")}
        for q in range(summary.quantile_count):
            columns[f"q{100 * summary.quantiles[q]:.12g}"] = numbers["quantiles"][:, q]
        columns |= {name: numbers[name] for name in _DIAGNOSTICS}
        table = pd.DataFrame(columns, pd.Index([text(row.name) for row in rows], name="variable"))
        table.attrs = {
            "converged": summary.converged,
            "verdict": reword(text(summary.verdict)),
            "warnings": _warnings(summary),
        }
        return table

    @property
    def converged(self) -> bool:
        return bool(self._summarise().converged)

    @property
    def verdict(self) -> str:
        """In plain words, with what to do next."""
        return reword(text(self._summarise().verdict))

    @property
    def warnings(self) -> list[str]:
        return _warnings(self._summarise())

    @property
    def divergences(self) -> int:
        """In all chains together."""
        return int(self._summarise().divergences)

    def log_predictive_density(self) -> pd.DataFrame:
        """A row for each variable named log_lik, log_lik_* or *_log_lik.

        Each `pointwise` is an array of its variable's shape.
        """
        summary = self._summarise()
        rows = {}
        for score in (summary.predictives[i] for i in range(summary.predictive_count)):
            name = text(score.name)
            terms = array(score.pointwise, score.count).reshape(self._find(name).shape, order="F")
            rows[name] = [score.joint, score.pointwise_sum, terms]
        return pd.DataFrame.from_dict(
            rows, "index", columns=["joint", "pointwise_sum", "pointwise"]
        )

    def loo(self, log_lik: str | None = None) -> Loo:
        """PSIS-LOO and WAIC, from the variable that holds each observation's log likelihood."""
        loo = self._cross_validate(log_lik)
        for warning in loo.warnings:
            warn(warning)
        return loo

    def _cross_validate(self, log_lik: str | None) -> Loo:
        name = c_text(log_lik)
        options = ffi.new("kc_loo_options *", [name])
        with self._lock, reporting(options.progress):
            return read_loo(create(lib.kc_fit_loo, self._handle, options))

    def report(self, path: StrPath | None = None, **options: Unpack[ReportOptions]) -> Report:
        """A page with the verdict, the summary and pictures, written to `path` if that is given."""
        with self._lock:
            return draw(lib.kc_report_fits, [self._handle], ffi.NULL, 1, path=path, given=options)

    # --- Files.

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """As a Zarr folder, which `load`, the command line and ArviZ open."""
        with self._lock:
            call(lib.kc_fit_write, self._handle, c_path(path), bool(overwrite))

    def save_csvfiles(
        self,
        dir: StrPath,
        *,
        vars: str | Sequence[str] | None = None,
        chains: int | None = None,
        overwrite: bool = False,
    ) -> None:
        """As a folder of Stan CSV. `chains`, a divisor of their number, joins them into fewer."""
        self._export(lib.KC_STAN_CSV, dir, vars, chains=chains, overwrite=bool(overwrite))

    def to_csv(
        self, path: StrPath, *, vars: str | Sequence[str] | None = None, overwrite: bool = False
    ) -> None:
        """As one table, which R's `posterior` reads."""
        self._export(lib.KC_TIDY_CSV, path, vars, overwrite=bool(overwrite))

    def _export(
        self, form: int, path: StrPath, vars: str | Sequence[str] | None, **settings: object
    ) -> None:
        names = c_names(vars)
        options = ffi.new("kc_export_options *", [form, names])
        assign(options, **settings)
        with self._lock, reporting(options.progress):
            call(lib.kc_fit_export, self._handle, c_path(path), options)

    def __reduce__(self) -> tuple[Callable[..., Fit], tuple[dict[str, bytes], Categories]]:
        """Pickles as the files of a saved fit."""
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "fit"))
            paths = (path for path in Path(folder).rglob("*") if path.is_file())
            files = {str(path.relative_to(folder)): path.read_bytes() for path in paths}
        return _unpickle, (files, self._categories)


def _warnings(summary: CData) -> list[str]:
    return [reword(warning) for warning in texts(summary.warnings, summary.warning_count)]


def _unpickle(files: dict[str, bytes], categories: Categories) -> Fit:
    folder = tempfile.TemporaryDirectory()
    for name, contents in files.items():
        Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder.name, name).write_bytes(contents)
    fit = load(Path(folder.name, "fit"))
    fit._categories = categories
    weakref.finalize(fit, folder.cleanup)  # A large fit is read as it is needed.
    return fit


def load(path: StrPath, *, device: Device = "auto", threads: int | None = None) -> Fit:
    """Opens a fit that was saved. A large one is read as needed, so keep its folder."""
    return Fit(create(lib.kc_fit_read, c_path(path), device_options(device, threads)))


def from_csv(
    path: StrPath | Iterable[StrPath], *, device: Device = "auto", threads: int | None = None
) -> Fit:
    """Opens one run of CmdStan: a list of its files, a folder of them, or a pattern."""
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    names, where = c_texts(os.fspath(each) for each in paths), device_options(device, threads)
    return Fit(create(lib.kc_fit_read_stan_csv, names, len(paths), where))
