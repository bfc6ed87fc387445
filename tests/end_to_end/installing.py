"""The finished build, installed as users would have it."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, Kilochain

BUILD = Path(Kilochain().program).parent


def run(*command, timeout=600, **options):
    """What a command prints, once it has succeeded."""
    done = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, timeout=timeout, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def need_build():
    if not (BUILD / "cmake_install.cmake").exists():
        pytest.skip("the program was copied here without its build")
    if re.search(r"lib[at]san", run("ldd", BUILD / "kilochain")):
        pytest.skip("a sanitized library loads only into a sanitized program")


def install(prefix, *options):
    need_build()
    run("cmake", "--install", BUILD, "--prefix", prefix, *options)


def import_package(folder):
    """The Python package, installed into the folder."""
    install(folder, "--component", "python")
    sys.path.insert(0, str(folder))
    return importlib.import_module("kilochain")


def manual_blocks(language):
    page = (ROOT / "docs/python.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def check_python_manual(venv, folder):
    """Runs the manual's Python in the folder, and the command, on nothing from the build."""
    (folder / "models").symlink_to(ROOT / "models")
    script = "\n".join([*manual_blocks("python"), "print(open('/proc/self/maps').read())"])
    printed = run(venv / "bin/python", "-c", script, cwd=folder)
    assert "Roberto Clemente" in printed
    assert "nan" not in printed.splitlines()
    loaded = re.findall(r"(/.*/(?:libkilochain|cpu_)\S*)$", printed, re.MULTILINE)
    assert loaded
    assert all(path.startswith(str(venv)) for path in loaded)
    assert "Converged" in run(venv / "bin/kilochain", "summary", "fit.zarr", cwd=folder)
    assert subprocess.run([venv / "bin/kilochain", "nonsense"], capture_output=True).returncode == 2
