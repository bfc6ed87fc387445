"""Draws as ArviZ holds them, with the names and coordinates of a saved fit."""

import importlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import version


def _dimensions(name: str, values: NDArray[Any]) -> list[str]:
    return ["chain", "draw", *(f"{name}_dim_{d}" for d in range(values.ndim - 2))]


def assemble(
    arrays: list[tuple[str, str, NDArray[Any]]],
    observed: dict[str, NDArray[Any]],
    labels: list[str],
) -> Any:
    """Takes the group, the name and the (chains, draws, ...) values of each variable."""
    arviz, xarray = map(importlib.import_module, ("arviz", "xarray"))
    taken = {dimension for _, name, values in arrays for dimension in _dimensions(name, values)}
    are_usable = len(set(labels)) == len(labels) > 0  # ArviZ selects by them.
    groups: dict[str, dict[str, Any]] = {}
    for group, name, values in arrays:
        coordinates: list[Any] = [np.arange(size) for size in values.shape]
        if are_usable and values.shape[2:3] == (len(labels),):
            coordinates[2] = labels
        if (group, name) == ("sample_stats", "diverging"):
            values = values.astype(bool)
        array = xarray.DataArray(values, coordinates, _dimensions(name, values))
        groups.setdefault(group, {})[name + "__" * (name in taken)] = array
    for name, values in observed.items():
        dimensions = [f"{name}_dim_{d}" for d in range(max(values.ndim, 1))]
        groups.setdefault("observed_data", {})[name] = (dimensions, np.atleast_1d(values))
    attributes = {"inference_library": "kilochain", "inference_library_version": version()}
    datasets = {group: xarray.Dataset(each, attrs=attributes) for group, each in groups.items()}
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**datasets)
    return xarray.DataTree.from_dict(datasets)
