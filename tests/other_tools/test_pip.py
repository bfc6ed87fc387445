"""pip installs the last commit from its git URL, compiling it with no help from this checkout.

It fetches what it needs, NVIDIA's wheels among them, and takes some minutes.
"""

import os
import re
import shutil
import sys

import pytest
from conftest import ROOT
from installing import BUILD, check_python_manual, run


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pip") / "venv"
    run(sys.executable, "-m", "venv", folder)
    package = f"kilochain[cuda] @ git+file://localhost{ROOT}"  # An older pip needs the host.
    environment = os.environ | {"KILOCHAIN_CUDA_WHEELS": "1"}
    run(folder / "bin/pip", "install", package, cwd=folder, env=environment, timeout=3600)
    yield folder
    shutil.rmtree(folder)


def test_the_manual_runs(venv, tmp_path):
    check_python_manual(venv, tmp_path)


def test_the_cuda_module_is_built_and_loads(venv):
    listing = run(venv / "bin/kilochain", "devices")
    assert re.search(r"cuda .*(multiprocessors|NVIDIA driver)", listing)


def test_nvrtc_and_its_headers_come_from_the_wheels_beside_the_package(venv, tmp_path):
    """The stand-in, in the module's place, has the NVRTC that it finds compile every kernel."""
    run("cmake", "--build", BUILD, "--target", "stand_in")
    (packages,) = venv.glob("lib/*/site-packages")
    modules = packages / "kilochain/stand-in"
    modules.mkdir()
    shutil.copy(BUILD / "stand-in/cuda.so", modules)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("CUDA_")}
    environment |= {"KILOCHAIN_MODULES": str(modules), "KILOCHAIN_CACHE": str(tmp_path)}
    script = """
import kilochain
program = "parameters { real x; } model { x ~ normal(3, 1); }"
print("gradient", kilochain.LogDensity(program, device="cuda")([1])[1][0])
print(open("/proc/self/maps").read())
"""
    printed = run(venv / "bin/python", "-c", script, env=environment, cwd=tmp_path)
    assert "gradient 2.0" in printed
    assert re.search(f"{re.escape(str(packages))}/nvidia/.*/libnvrtc.so", printed)
    (header,) = packages.glob("nvidia/*/include/curand_philox4x32_x.h")
    assert (header.parent / "nv/target").exists()
