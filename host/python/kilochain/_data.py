"""NumPy's and pandas' containers as the library's arrays of numbers."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from ._errors import InputError
from ._native import CData, StrPath, c_array, c_path, c_text, call, create, ffi, lib, owned

Data: TypeAlias = Mapping[str, Any] | pd.DataFrame | StrPath
Categories: TypeAlias = dict[str, list[Any]]  # By variable, in the order of their positions.
Floats: TypeAlias = NDArray[np.float64]


def numbers(values: object, name: object, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A contiguous array of floats, with NaN for whatever is missing or masked."""
    try:
        array = np.asarray(values)
        if array.dtype == object:
            is_missing = pd.isna(array)
            if any(isinstance(item, str | bytes) for item in array.flat):
                raise TypeError("it holds text")
            array = np.where(is_missing, np.nan, array).astype(np.float64)
        if array.dtype.kind not in "biuf":
            raise TypeError(
                "it holds text" if array.dtype.kind in "SUT" else f"it is {array.dtype}"
            )
    except (TypeError, ValueError, OverflowError) as failure:
        raise InputError(f"{name} is not an array of numbers: {failure}") from None
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    with np.errstate(over="ignore"):  # The library refuses the infinity, and says where it is.
        return np.asarray(array, dtype, order="C")


def _categories(values: object) -> list[Any]:
    """Those of a categorical, unless they are themselves numbers."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind not in "biuf":
        return list(dtype.categories)
    return []


def categories_of(data: Data | None) -> Categories:
    entries = data.items() if isinstance(data, Mapping | pd.DataFrame) else ()
    return {str(name): listed for name, values in entries if (listed := _categories(values))}


def _stan_values(values: Any, name: str, fitted: list[Any]) -> Floats:
    """Categories count from 1, as Stan's indices do, and must count as a fit's did."""
    categories = _categories(values)
    if not categories:
        return numbers(values, f"`{name}`")
    for position, (new, old) in enumerate(zip(categories, fitted, strict=False), 1):
        if new != old:
            raise InputError(
                f"category {position} of `{name}` is {new!r}, and was {old!r} in the fit; give it "
                "the fit's categories, then any new ones, with cat.set_categories"
            )
    codes = pd.Categorical(values).codes
    return np.where(codes < 0, np.nan, codes + 1.0)


def _are_integers(values: Floats) -> bool:
    with np.errstate(invalid="ignore"):
        return bool((values.astype(np.int32) == values).all())


def _set_array(data: CData, name: str, values: Floats) -> None:
    if values.ndim > lib.KC_MAX_RANK:
        raise InputError(f"`{name}` has more than {lib.KC_MAX_RANK} dimensions")
    array = [c_text(name), values.ndim, values.shape, _are_integers(values), c_array(values)]
    call(lib.kc_data_set, data, ffi.new("kc_array *", array))


def _check_column(table: pd.DataFrame, name: str, values: Floats) -> None:
    if list(table.columns).count(name) > 1:
        raise InputError(f"the table has several columns named `{name}`")
    for row in np.flatnonzero(np.isnan(values))[:1]:
        raise InputError(f"`{name}` is missing at index {table.index[row]}")


def c_data(data: Data | None, fitted: Categories | None = None) -> CData:
    """A kc_data. What is wrong with an entry is an error only if the program needs it."""
    if data is None:
        return ffi.NULL
    if isinstance(data, str | os.PathLike):
        return create(lib.kc_data_read, c_path(data))
    if not hasattr(data, "items"):
        raise TypeError(f"data must be a dict, a DataFrame or a path, not {type(data).__name__}")
    result = owned(lib.kc_data_new())
    if isinstance(data, pd.DataFrame):
        lib.kc_data_set_rows(result, len(data))
    for name, given in ((str(key), value) for key, value in data.items()):
        try:
            if given is None:
                raise InputError(f"`{name}` is None")
            values = _stan_values(given, name, (fitted or {}).get(name, []))
            if isinstance(data, pd.DataFrame):
                _check_column(data, name, values)
            _set_array(result, name, values)
        except InputError as problem:
            call(lib.kc_data_set_unusable, result, c_text(name), c_text(problem))
    return result
