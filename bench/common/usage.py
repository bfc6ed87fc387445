"""The time and memory that a piece of work takes."""

import multiprocessing
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Usage:
    seconds: float
    megabytes: float  # The peak of its largest process.
    output: str


def apart(work: Callable[..., Result], *arguments: Any) -> Result:
    """Does the work in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work, *arguments).result()


def usage(command: Sequence[object], **environment: str) -> Usage:
    """Through GNU time, since a child of this process would start with this process's peak."""
    with tempfile.NamedTemporaryFile("r") as peak:
        settings = [f"{name}={value}" for name, value in environment.items()]
        words = ["env", *settings, "time", "-f%M", "-o", peak.name, *map(str, command)]
        began = time.perf_counter()
        result = subprocess.run(words, capture_output=True, text=True)
        seconds = time.perf_counter() - began
        if result.returncode != 0:
            raise RuntimeError(f"{words} failed: {result.stderr}")
        return Usage(seconds, int(peak.read()) * 1024 / 1e6, result.stdout)
