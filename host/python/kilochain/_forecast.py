"""Probabilistic forecasts of many series by one network. docs/forecasting.md describes it."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ._data import numbers
from ._errors import KilochainError, reword, warn
from ._native import (
    CData,
    StrPath,
    array,
    assign,
    c_array,
    c_enum,
    c_path,
    call,
    create,
    ffi,
    lib,
    record,
    text,
    texts,
)
from ._options import Device, device_options, seed_or_fresh
from ._progress import reporting
from ._report import Report, ReportOptions, draw
from ._series import Series, SeriesOptions, TimeSeries

if TYPE_CHECKING:
    from typing_extensions import Unpack

Preset = Literal["default", "tutorial", "seasonal-naive"]
Distribution = Literal["auto", "student-t", "normal", "negative-binomial"]


@dataclass(frozen=True)
class ForecasterInfo:
    """What training settled on. `steps`, `loss` and `seconds` are zero once saved and loaded."""

    preset: Preset
    distribution: Distribution
    horizon: int
    context: int
    season: int
    parameters: int
    steps: int
    loss: float
    seconds: float
    freq: str | None


@dataclass(frozen=True, eq=False)
class Backtest:
    """Metrics go by GluonTS's names."""

    metrics: pd.Series[float]
    baseline: pd.Series[float]  # The metrics of the seasonal naive forecast.
    series_metrics: pd.DataFrame
    forecasts: pd.DataFrame  # As `predict` gives them, with the column `actual`.
    untested_series: int  # Those too short to have a window.
    _handle: CData = field(repr=False)

    def report(self, path: StrPath | None = None, **options: Unpack[ReportOptions]) -> Report:
        """A page with the scores, fans and calibration, written to `path` if that is given."""
        if self._handle is None:
            raise KilochainError("a backtest that was pickled has only its tables")
        return draw(lib.kc_report_backtest, self._handle, path=path, given=options)

    def __getstate__(self) -> dict[str, Any]:
        """Only the tables are pickled, so a copy has no report."""
        return vars(self) | {"_handle": None}


def _forecast_table(forecast: CData, series: Series) -> pd.DataFrame:
    rows = forecast.count * forecast.horizon
    times = np.empty(rows, np.int64)
    kind = lib.kc_forecast_times(forecast, c_array(times))
    columns: dict[str, Any] = {
        "series": series.names(texts(forecast.names, forecast.count)).repeat(forecast.horizon),
        "timestamp": series.times(times, kind),
    }
    if forecast.actuals:
        columns["actual"] = array(forecast.actuals, rows)
    columns["mean"] = array(forecast.means, rows)
    levels = [f"q{level:.15g}" for level in forecast.levels[0 : forecast.quantile_count]]
    paths = [f"path{i + 1}" for i in range(forecast.path_count)]
    tables = [
        pd.DataFrame(array(values, rows, len(names)), columns=names, copy=False)
        for values, names in ((forecast.quantiles, levels), (forecast.paths, paths))
        if names
    ]
    return pd.concat([pd.DataFrame(columns), *tables], axis=1)


@dataclass(eq=False)
class Forecaster:
    """One network for many series. A setting that is None is the preset's.

    Series are a DataFrame, long or wide; a Series; an array with a column for each series; a dict
    or a list of series; or a file.
    """

    horizon: int | None = None
    _: KW_ONLY
    preset: Preset = "default"
    distribution: Distribution = "auto"
    season: int | None = None
    context: int | None = None
    hidden: Sequence[int] = ()
    batch_norm: bool = False
    batch_size: int | None = None
    steps: int | None = None
    learning_rate: float | None = None
    seed: int | None = None
    device: Device = "auto"
    threads: int | None = None
    show_progress: bool | None = None
    _handle: CData = field(default=None, init=False, repr=False)

    def _trained(self) -> CData:
        if self._handle is None:
            raise KilochainError("the forecaster has not been trained; call fit() first")
        return self._handle

    def _set_training(self, options: CData, series: Series) -> None:
        named = ("horizon", "season", "context", "batch_size", "steps", "learning_rate")
        assign(options, **{name: getattr(self, name) for name in named})
        assign(options, hidden=list(self.hidden))
        options.hidden_count, options.batch_norm = len(self.hidden), bool(self.batch_norm)
        options.preset = c_enum("kc_preset", self.preset, "preset")
        options.distribution = c_enum("kc_distribution", self.distribution, "distribution")
        options.seed = seed_or_fresh(self.seed)
        options.device = device_options(self.device, self.threads)
        if warning := lib.kc_train_warning(series.handle, ffi.addressof(options)):
            warn(reword(text(warning)))

    def _set_prediction(self, options: CData, levels: CData, paths: int, seed: int | None) -> None:
        options.quantiles, options.quantile_count = levels, len(levels)
        assign(options, paths=paths)
        options.seed = seed_or_fresh(seed)
        options.device = device_options(self.device, self.threads)

    def fit(self, data: TimeSeries, **layout: Unpack[SeriesOptions]) -> Forecaster:
        """Trains on all the series, in place of any earlier training, and returns itself."""
        series, options = Series(data, layout), ffi.new("kc_train_options *")
        self._set_training(options[0], series)
        with reporting(options.progress, self.show_progress):
            self._handle = create(lib.kc_forecaster_train, series.handle, options)
        return self

    def predict(
        self,
        data: TimeSeries,
        *,
        quantiles: ArrayLike = (),
        paths: int = 0,
        seed: int | None = None,
        report: StrPath | None = None,
        overwrite: bool = False,
        **layout: Unpack[SeriesOptions],
    ) -> pd.DataFrame:
        """Forecasts what follows each series, with a row for each series and time.

        The quantiles are the deciles by default. `paths` adds so many sample paths, from `seed` or
        else the forecaster's. `report` is where to write a page of pictures.
        """
        series, options = Series(data, layout), ffi.new("kc_forecast_options *")
        levels = c_array(numbers(quantiles, "quantiles"))
        self._set_prediction(options, levels, paths, self.seed if seed is None else seed)
        forecast = create(lib.kc_forecaster_predict, self._trained(), series.handle, options)
        if report is not None:
            given = ReportOptions(overwrite=overwrite)
            draw(lib.kc_report_forecast, self._handle, forecast, path=report, given=given)
        return _forecast_table(forecast, series)

    def backtest(
        self,
        data: TimeSeries,
        *,
        windows: int | None = None,
        train_rows: int | None = None,
        test: TimeSeries | None = None,
        quantiles: ArrayLike = (),
        paths: int = 0,
        **layout: Unpack[SeriesOptions],
    ) -> Backtest:
        """Trains a new network with these settings on the start of the series, and scores it.

        Args:
            windows: Consecutive horizons to forecast: one by default, or all that `test` holds.
            train_rows: Values of each series to train on: by default all but the windows.
            test: What follows the series, if `data` is only their start.
        """
        series, options = Series(data, layout), ffi.new("kc_backtest_options *")
        levels = c_array(numbers(quantiles, "quantiles"))
        self._set_training(options.train, series)
        self._set_prediction(options.predict, levels, paths, options.train.seed)
        assign(options, windows=windows, train_rows=train_rows)
        if test is not None:
            following = Series(test, layout | {"start": None})
            options.test = following.handle
        with reporting(options.train.progress, self.show_progress):
            result = create(lib.kc_backtest_run, series.handle, options)
        metrics = texts(result.metric_names, result.metric_count)
        tested = series.names(texts(result.series_names, result.series_count)).rename("series")
        return Backtest(
            pd.Series(array(result.metrics, len(metrics)), metrics),
            pd.Series(array(result.baseline, len(metrics)), metrics),
            pd.DataFrame(array(result.series_metrics, len(tested), len(metrics)), tested, metrics),
            _forecast_table(result.forecast, series),
            result.untested_series,
            result,
        )

    @property
    def info(self) -> ForecasterInfo:
        freq = lib.kc_forecaster_frequency(self._trained())
        info = lib.kc_forecaster_describe(self._handle)[0]
        return record(ForecasterInfo, info, freq=text(freq) if freq else None)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """As one safetensors file, which the command line opens too."""
        call(lib.kc_forecast_check_output, c_path(path), bool(overwrite))
        call(lib.kc_forecaster_save, self._trained(), c_path(path))

    @classmethod
    def load(
        cls, path: StrPath, *, device: Device = "auto", threads: int | None = None
    ) -> Forecaster:
        """A trained forecaster. Of the settings for training again, it has horizon and preset."""
        loaded = cls(device=device, threads=threads)
        loaded._handle = create(lib.kc_forecaster_load, c_path(path))
        loaded.horizon, loaded.preset = loaded.info.horizon, loaded.info.preset
        return loaded

    def __getstate__(self) -> dict[str, Any]:
        """The network pickles as its file."""
        if self._handle is None:
            return vars(self)
        with tempfile.TemporaryDirectory() as folder:
            self.save(Path(folder, "network"))
            return vars(self) | {"_handle": Path(folder, "network").read_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._handle is not None:
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "network").write_bytes(self._handle)
                self._handle = create(lib.kc_forecaster_load, c_path(Path(folder, "network")))
