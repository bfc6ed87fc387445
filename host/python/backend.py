"""scikit-build-core as the build backend, with NVIDIA's wheels standing in for a missing toolkit.

They are fetched where there is a driver and no toolkit, or if $KILOCHAIN_CUDA_WHEELS is 1.
"""

import ctypes.util
import importlib.metadata
import os
import shutil
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import build_sdist, prepare_metadata_for_build_wheel

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

# The compiler's parts must be of one release.
PARTS = ["cuda-nvcc", "cuda-crt", "nvvm", "cuda-runtime", "cuda-cccl", "cuda-nvrtc"]
TOOLKIT = [*(f"nvidia-{part}==13.0.*" for part in PARTS), "nvidia-cublas==13.*"]


def uses_wheels() -> bool:
    if choice := os.environ.get("KILOCHAIN_CUDA_WHEELS"):
        return choice == "1"
    has_toolkit = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    is_named = "CUDAToolkit_ROOT" in os.environ
    return not has_toolkit and not is_named and bool(ctypes.util.find_library("cuda"))


def get_requires_for_build_wheel(config_settings: dict[str, Any] | None = None) -> list[str]:
    return [*build.get_requires_for_build_wheel(config_settings), *TOOLKIT * uses_wheels()]


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    settings = dict(config_settings or {})
    if uses_wheels():
        folder = importlib.metadata.distribution("nvidia-cuda-nvcc").locate_file("nvidia/cu13")
        settings["cmake.define.KILOCHAIN_CUDA_WHEELS"] = str(folder)
    return str(build.build_wheel(wheel_directory, settings, metadata_directory))
