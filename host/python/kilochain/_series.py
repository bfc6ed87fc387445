"""pandas' and NumPy's time series as a kc_series, and the library's times and names as theirs."""

from __future__ import annotations

import os
import re
from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ._data import numbers
from ._errors import InputError, warn
from ._native import (
    CData,
    StrPath,
    c_array,
    c_enum,
    c_path,
    c_text,
    c_texts,
    call,
    check_keywords,
    create,
    ffi,
    lib,
)

TimeSeries: TypeAlias = ArrayLike | Sequence[ArrayLike] | Mapping[Any, ArrayLike] | StrPath


class SeriesOptions(TypedDict, total=False):
    """How a table holds its series. What is left out is found as it would be for a file."""

    freq: str | None
    start: object  # The time of the first value, for series that have no times.
    layout: Literal["auto", "columns", "rows", "long"]
    id_column: Hashable
    time_column: Hashable
    value_column: Hashable


def _check_row_numbers(index: pd.Index[Any]) -> None:
    """Numbers with no name serve as times, but may be what sorting or filtering a table left."""
    if index.name is not None or index.dtype.kind not in "iu":
        return
    advice = "name it with rename_axis if it holds times, or else use reset_index(drop=True)"
    if not (index.is_monotonic_increasing and index.is_unique):
        raise InputError(f"the index is of numbers that do not increase; {advice}")
    if len(np.unique(np.diff(index))) > 1:
        warn(f"the numbers that the index skips are taken as missing values; {advice}")


def _named(series: Sequence[Any]) -> dict[Any, Any]:
    """By their own names if those tell them apart, and otherwise by their places."""
    named = {getattr(each, "name", None): each for each in series}
    return named if len(named) == len(series) and None not in named else dict(enumerate(series))


def _stack(data: Mapping[Any, Any]) -> pd.Series[Any]:
    """Series in a mapping may differ in length, so they become a long table."""
    series = [pd.Series(values) for values in data.values()]
    for name, each in zip(data, series, strict=True):
        if each.empty:
            raise InputError(f"series {name} has no values")
        _check_row_numbers(each.index)
    joined = pd.concat(series)
    names = pd.Index(list(data), tupleize_cols=False).repeat([len(each) for each in series])
    index = pd.MultiIndex.from_arrays([names, joined.index], names=["series", "time"])
    return joined.set_axis(index)


def _as_frame(data: Any) -> pd.DataFrame:
    if isinstance(data, Mapping) and data:
        data = _stack(data)
    if isinstance(data, pd.Series):
        return data.to_frame("value" if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        return data
    values = numbers(data, "the series")
    if values.ndim not in (1, 2):
        raise InputError(f"the series must have a row for each time, not the shape {values.shape}")
    return pd.DataFrame(values)


def _plain(index: pd.Index[Any]) -> pd.Index[Any]:
    """Numbers or dates as themselves, though they were held as categories or as objects."""
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index), name=index.name)
    return index.infer_objects(copy=False) if index.nlevels == 1 else index


def _heading(name: object) -> str:
    """Among a file's headings, a fraction would be the sign of a stray row of data."""
    return str(name).replace(".", "_") if isinstance(name, float) else str(name)


def _typical_cell(column: pd.Series[Any]) -> object:
    if column.dtype.kind in "biuf":
        return 0
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return "2000-01-01"
    return next((cell for cell in column if not pd.isna(cell)), "")


def _as_dates(times: pd.Index[Any]) -> pd.DatetimeIndex:
    """Other forms of text are left to the user, who knows whether the day or the month is first."""
    try:
        parsable = times.astype(str) if times.dtype.kind == "f" else times  # Not as nanoseconds.
        dates = pd.DatetimeIndex(pd.to_datetime(parsable, format="ISO8601"))
    except (TypeError, ValueError):
        if isinstance(times[0], datetime):
            raise InputError("times must all be dates of one zone; use tz_convert") from None
        raise InputError(
            f"times such as {times[0]!r} are not dates or whole numbers; parse them with "
            "pandas.to_datetime"
        ) from None
    if (dates.as_unit("s") != dates).any():
        raise InputError("times must be whole seconds; round them")
    return dates.as_unit("s")


class Series:
    """A kc_series, and what it takes to give results the user's own names and kind of time."""

    def __init__(self, data: TimeSeries, given: SeriesOptions) -> None:
        check_keywords(given, SeriesOptions)
        self._names: dict[str, object] = {}
        self._zone: Any = None
        self._period: Any = None
        self._held: list[object] = []  # What the structures point to.
        self._options = self._c_options(given)
        has_start = given.get("start") is not None
        if isinstance(data, list | tuple) and data and np.ndim(data[0]) == 1:
            data = _named(data)
        if isinstance(data, str | os.PathLike):
            self.handle = create(lib.kc_series_read, c_path(data), self._options)
        elif isinstance(data, Mapping) and has_start:
            self.handle = self._from_start(data)
        else:
            table = self._c_table(_as_frame(data), has_start)
            self.handle = create(lib.kc_series_from_table, table, self._options)
        self._held.clear()

    def _hold(self, pointer: CData) -> CData:
        self._held.append(pointer)
        return pointer

    def _c_options(self, given: SeriesOptions) -> CData:
        options = ffi.new("kc_series_options *")
        options.layout = c_enum("kc_series_layout", given.get("layout", "auto"), "layout")
        freq = given.get("freq")
        freq = getattr(freq, "freqstr", freq)  # An index's own.
        options.frequency = self._hold(c_text(freq))
        options.start = self._hold(c_text(self._plain_start(given.get("start"), freq)))
        for name in ("id_column", "time_column", "value_column"):
            setattr(options, name, self._hold(c_text(given.get(name))))
        return options

    def _plain_start(self, start: object, freq: str | None) -> object:
        """Keeps its period or zone for the results. Days and longer steps follow the clocks."""
        if isinstance(start, pd.Period):
            self._period = start.freq
            return start.to_timestamp()
        if isinstance(start, datetime):
            self._zone = start.tzinfo
            if re.match(r"\d*[DBWMQY]", freq or ""):
                return start.replace(tzinfo=None)
        return start

    def _from_start(self, series: Mapping[Any, ArrayLike]) -> CData:
        handle = create(lib.kc_series_new, self._options)
        self._names = {str(name): name for name in series}
        for name, given in series.items():
            values = numbers(given, f"series {name}", np.float32)
            index = getattr(given, "index", None)
            if values.ndim != 1 or isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
                raise InputError(f"with a start, series {name} must be a list of values alone")
            call(lib.kc_series_add, handle, c_text(name), c_array(values), len(values))
        return handle

    def _c_table(self, frame: pd.DataFrame, has_start: bool) -> CData:
        if self._options.layout == lib.KC_LAYOUT_ROWS:
            frame, self._options.layout = frame.T, lib.KC_LAYOUT_COLUMNS
        if frame.empty:
            raise InputError("there are no values in the series")
        frame = frame.set_axis(_plain(frame.index))
        # An index of bare row numbers has no other role, and serves as the times if nothing does.
        is_numbered = frame.index.dtype.kind in "iuf"
        levels = 0 if is_numbered and frame.index.name is None else frame.index.nlevels
        columns = [frame.index.get_level_values(i).to_series() for i in range(levels)]
        columns += [column for _, column in frame.items()]
        names = [_heading("index" if column.name is None else column.name) for column in columns]
        if len(frame.columns) == 1 and self._options.value_column == ffi.NULL:
            names[-1] = "value"  # Even if it is called "id" or "time".
        headings = c_texts(names)
        roles, chosen = ffi.new("kc_series_roles *"), ffi.new("int[]", len(columns))
        cells = c_texts(map(_typical_cell, columns))
        call(lib.kc_series_find_roles, headings, cells, len(columns), self._options, roles, chosen)
        if roles.layout == lib.KC_LAYOUT_ROWS:
            raise InputError(
                "the table has no times; name their column with time_column, or give "
                "layout='rows' if each row is a series and the index names them"
            )
        values = [columns[c] for c in chosen[0 : roles.value_count] if c >= levels]
        table = ffi.new("kc_series_table *", {"rows": len(frame)})
        self._set_values(table, values, columns[roles.id] if roles.id >= 0 else None)
        table.id_is_guessed = roles.id_is_guessed
        if roles.time >= 0:
            self._set_times(table, _plain(pd.Index(columns[roles.time])))
        elif is_numbered and not has_start:
            _check_row_numbers(frame.index)
            self._set_times(table, frame.index)
        return table

    def _set_values(
        self, table: CData, columns: list[pd.Series[Any]], ids: pd.Series[Any] | None
    ) -> None:
        names: Any = [column.name for column in columns]
        if ids is not None:
            codes, names = pd.factorize(ids)
            table.series_of = self._hold(c_array(codes.astype(np.int64)))
        self._names = {str(name): name for name in names}
        if len(self._names) < len(names):
            raise InputError("two series have the same name")
        values = np.array([numbers(c, f"column {c.name}", np.float32) for c in columns], np.float32)
        table.series_count, table.names = len(names), self._hold(c_texts(names))
        table.values = self._hold(c_array(values)) if columns else ffi.NULL

    def _set_times(self, table: CData, times: pd.Index[Any]) -> None:
        def held(values: Any) -> CData:
            return self._hold(c_array(np.ascontiguousarray(values, np.int64)))

        if times.hasnans:
            raise InputError(f"the time in row {times.isna().argmax() + 1} of the table is missing")
        if times.dtype.kind in "iu" or (times.dtype.kind == "f" and (times % 1 == 0).all()):
            table.time_kind, table.times = lib.KC_TIMES_NUMBERED, held(times)
            return
        if isinstance(times, pd.PeriodIndex):
            self._period, times = times.freq, times.to_timestamp()
        dates = _as_dates(times)
        self._zone = dates.tz
        table.time_kind = lib.KC_TIMES_LOCAL if dates.tz is None else lib.KC_TIMES_UTC
        table.times = held(dates.astype(np.int64))
        if dates.tz is not None:
            table.offsets = held(dates.tz_localize(None).astype(np.int64) - dates.astype(np.int64))

    def names(self, names: list[str]) -> pd.Index[Any]:
        return pd.Index([self._names.get(name, name) for name in names], tupleize_cols=False)

    def times(self, times: NDArray[np.int64], kind: int) -> pd.Index[Any]:
        if kind in (lib.KC_TIMES_NONE, lib.KC_TIMES_NUMBERED):
            return pd.Index(times)
        dates = pd.DatetimeIndex(times.astype("datetime64[s]"))
        if kind == lib.KC_TIMES_UTC:
            return dates.tz_localize("UTC").tz_convert(self._zone or "UTC")
        if self._period:
            return dates.to_period(self._period)
        is_summer_time = np.ones(len(dates), bool)  # For an hour that the clocks repeat.
        return dates.tz_localize(self._zone, is_summer_time, nonexistent="shift_forward")
