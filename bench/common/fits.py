"""Sampling with the built program, and reading its draws."""

import json
import tempfile
from pathlib import Path
from typing import Any

import zarr

from bench.common.program import kilochain
from bench.common.scores import Draws, scalars


def sample(model: Path, data: Path, *options: str) -> tuple[dict[str, Any], Draws]:
    """The command's report, and its draws of the parameters and transformed parameters."""
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/fit.zarr"
        report = kilochain("sample", str(model), "--data", str(data), "--output", output, *options)
        fit: Any = zarr.open_group(output, mode="r")
        draws: Draws = {}
        for variable in json.loads(fit.attrs["kilochain_fit"])["variables"]:
            path = f"posterior/{variable['name']}"
            if variable["role"] in ("parameter", "transformed") and path in fit:
                draws |= scalars(variable["name"], fit[path][...])
        return report, draws
