"""Building and running CmdStan, which $CMDSTAN names."""

import hashlib
import os
import subprocess
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

CACHE = Path(os.environ.get("KILOCHAIN_BENCH_CACHE", Path.home() / ".cache/kilochain-bench"))


def cached_folder(kind: str, *contents: bytes) -> Path:
    """A folder of the benchmarks' cache that belongs to exactly these contents."""
    folder = CACHE / kind / hashlib.sha256(b"\0".join(contents)).hexdigest()[:20]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def build(model: Path, folder: Path, *settings: str) -> Path:
    """Builds a copy of the program in the folder, with these make variables, unless it is there."""
    program = folder / "model"
    if not program.exists():
        if "CMDSTAN" not in os.environ:
            raise SystemExit("set CMDSTAN to the folder of CmdStan's makefile")
        program.with_suffix(".stan").write_bytes(model.read_bytes())
        command = ["make", "-s", "-C", os.environ["CMDSTAN"], *settings, str(program)]
        subprocess.run(command, check=True, capture_output=True)
    return program


def read_csv(path: Path) -> tuple[list[str], NDArray[np.float64]]:
    """The names, written as a[1,2], and the rows of one of CmdStan's output files."""
    header, *rows = (line for line in path.read_text().splitlines() if not line.startswith("#"))
    names = []
    for column in header.split(","):
        name, *indices = column.split(".")
        names.append(f"{name}[{','.join(indices)}]" if indices else name)
    return names, np.loadtxt(rows, delimiter=",", ndmin=2)
