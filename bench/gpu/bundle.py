"""Packs the built programs, their libraries and the data, for a GPU machine that has no network."""

import ctypes.util
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from bench.common.program import ROOT
from bench.gpu.suites import device_suites

ARCHIVE = ROOT / "gpu-bundle/programs.tar.gz"
TREE_LIMIT_MIB = 64

# These come with the C compiler that the other machine needs anyway, and ours might be too old
# for its own programs.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|mvec|z|gcc_s|gomp|stdc\+\+)\.so")
LOADED_AT_RUN_TIME = ["openblas"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def libraries_of(files: list[Path]) -> set[Path]:
    """With those that are loaded by name, and all that any of them need."""
    known = dict(re.findall(r"(\S+) \(.*\) => (\S+)", output_of("/sbin/ldconfig", "-p"))[::-1])
    by_name = [Path(known[str(ctypes.util.find_library(name))]) for name in LOADED_AT_RUN_TIME]
    linked = map(Path, re.findall(r"=> (/.*) \(0x", output_of("ldd", *files, *by_name)))
    return {path for path in (*by_name, *linked) if not SYSTEM_LIBRARIES.match(path.name)}


def gather(build: Path, folder: Path) -> None:
    programs = [build / "kilochain", *(build / f"{suite}_tests" for suite in device_suites())]
    programs += [*build.glob("kilochain-modules/*.so"), build / "stand-in/cuda.so"]
    for program in programs:
        copy = folder / program.relative_to(build)
        copy.parent.mkdir(exist_ok=True)
        shutil.copy(program, copy)
    for library in libraries_of(programs):
        shutil.copy(library, folder)
    if data := os.environ.get("KILOCHAIN_DATA"):
        shutil.copytree(data, folder / "data")
    else:
        print("KILOCHAIN_DATA is not set, so the tests that need its data will be skipped.")


def pack(build: Path) -> None:
    targets = ["product", *(f"{suite}_tests" for suite in device_suites())]
    subprocess.run(["cmake", "--build", build, "--target", *targets], check=True)
    if not (build / "kilochain-modules/cuda.so").exists():
        raise SystemExit("This build has no CUDA support; install the CUDA toolkit.")
    ARCHIVE.parent.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(ARCHIVE, "w:gz", compresslevel=6) as archive,
    ):
        gather(build, Path(folder))
        archive.add(folder, ".")
    listing = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = [ARCHIVE, *(ROOT / name for name in listing.split("\0"))]
    size = sum(file.stat().st_size for file in files if file.is_file()) / 2**20
    print(f"Wrote {ARCHIVE.relative_to(ROOT)}; with it the tree is {size:.1f} MiB.")
    if size > TREE_LIMIT_MIB:
        raise SystemExit(f"That is over the limit of {TREE_LIMIT_MIB} MiB.")


def unpack(folder: Path) -> dict[str, str]:
    """Returns the variables of the environment with which the programs run there."""
    folder.mkdir()
    output_of("tar", "--extract", "--no-same-owner", "--file", ARCHIVE, "--directory", folder)
    search = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    data = {"KILOCHAIN_DATA": str(folder / "data")} if (folder / "data").exists() else {}
    return {"LD_LIBRARY_PATH": ":".join(search), **data}
