"""What `cmake --install` and the wheel give works away from the build, as docs/python.md says."""

import os
import re
import site
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT
from installing import BUILD, check_python_manual, install, manual_blocks, need_build, run

# --- C.


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed copy, which has since been moved."""
    folder = tmp_path_factory.mktemp("c")
    install(folder / "first")
    return (folder / "first").rename(folder / "moved")


def compile_against(prefix, source, program):
    (folder,) = prefix.glob("**/pkgconfig")
    environment = os.environ | {"PKG_CONFIG_PATH": str(folder)}
    flags = run("pkg-config", "--cflags", "--libs", "kilochain", env=environment).split()
    run("cc", source, "-o", program, *flags, "-lm", "-pthread", f"-Wl,-rpath,{folder.parent}")
    return program


def test_the_manual_builds_the_example_both_ways(tmp_path):
    need_build()
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (commands,) = manual_blocks("sh")
    results = re.findall(r"chance +mean (\S+), sd (\S+)", run("sh", "-ec", commands, cwd=tmp_path))
    assert len(results) == 2
    for mean, sd in results:  # The posterior is Beta(3, 9).
        assert (float(mean), float(sd)) == pytest.approx((0.25, 0.120), abs=0.01)


def test_a_moved_copy_works(prefix, tmp_path):
    assert str(BUILD) not in run("ldd", prefix / "bin/kilochain")
    galaxies = ROOT / "models/galaxies/galaxies.csv"
    assert "K" in run(prefix / "bin/kilochain", "mixture", galaxies, "--draws", 20)
    run("cmake", "-S", ROOT / "examples/c", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert re.search(r"libkilochain\.so\.\d.* => .*/moved/", run("ldd", tmp_path / "coin"))


def test_threads_get_their_own_draws_and_bad_arguments_a_status(prefix, tmp_path):
    program = compile_against(prefix, Path(__file__).with_name("api_user.c"), tmp_path / "user")
    environment = os.environ | {"KILOCHAIN_CACHE": str(tmp_path / "cache")}
    done = subprocess.run([program], env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")


def test_every_function_with_a_status_refuses_null(prefix, tmp_path):
    headers = "".join(path.read_text() for path in prefix.glob("include/kilochain/*.h"))
    functions = re.findall(r"KC_API kc_status (\w+)\(([^)]*)\)", headers)
    assert len(functions) > 25
    calls = ""
    for name, parameters in functions:
        zeros = [f"({re.sub(r'[a-z_]+$', '', each)}){{0}}" for each in parameters.split(",")]
        calls += f'if ({name}({", ".join(zeros)}) != KC_BAD_OPTION) puts("{name}");\n'
    (tmp_path / "null.c").write_text(f"#include <kilochain.h>\nint main(void) {{\n{calls}}}\n")
    assert run(compile_against(prefix, tmp_path / "null.c", tmp_path / "null")) == ""


def test_the_library_has_no_means_to_print_or_exit(prefix):
    means = r"_?exit|abort|std(out|err)|(__)?v?printf(_chk)?|puts|putchar|perror"
    means += r"|g_(print|printerr|log|log_structured\w*|assertion_\w+)"
    for library in [*prefix.glob("**/libkilochain.so"), *prefix.glob("**/cpu_*.so")]:
        imported = re.findall(r" U (\w+)", run("nm", "-D", library))
        assert imported
        assert [name for name in imported if re.fullmatch(means, name)] == []


# --- Python.


def test_the_wheel_gives_the_package_and_the_command(tmp_path):
    need_build()
    pytest.importorskip("scikit_build_core")
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    settings = ["source-dir=tests/wheel", f"define.BUILT={BUILD}"]
    reuse = [f"--config-settings=cmake.{setting}" for setting in settings]
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", *reuse, "-w", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("kilochain-*-py3-none-linux_*.whl")

    # The new environment borrows only NumPy, pandas and cffi from this one.
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    run(*pip, "--python", venv / "bin/python", "install", "--no-index", wheel)
    assert (packages / "kilochain/py.typed").exists()
    check_python_manual(venv, tmp_path)
