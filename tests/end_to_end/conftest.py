"""Runs the built program, $KILOCHAIN, as a user would."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


def rows_by_name(summary):
    return {row["variable"]: row for row in summary["variables"]}


def assert_agrees(row, mean, sd):
    """Within 4.5 Monte Carlo standard errors, or else 0.02 sd for a mean and 5% for an sd."""
    assert abs(row["mean"] - mean) <= max(4.5 * row["mcse_mean"], 0.02 * sd), (row, mean)
    assert abs(row["sd"] - sd) <= max(4.5 * row["mcse_sd"], 0.05 * sd), (row, sd)


class Kilochain:
    """The program on the device under test, which $KILOCHAIN_TEST_DEVICE may set to cuda."""

    def __init__(self):
        self.program = str(Path(os.environ.get("KILOCHAIN", ROOT / "build/kilochain")).resolve())
        self.on_cuda = os.environ.get("KILOCHAIN_TEST_DEVICE") == "cuda"
        self.prefix = []

    def command(self, *arguments):
        """The words of a command line, for tests that start the process themselves."""
        words = [str(argument) for argument in arguments]
        takes_device = len(words) > 1 and {"devices", "--device", "--help"}.isdisjoint(words)
        device = ["--device", "cuda"] * (self.on_cuda and takes_device)
        return [*self.prefix, self.program, *words, *device]

    def run(self, *arguments, status=0, cwd=ROOT):
        """Runs it, from the project's root unless told otherwise, and checks its exit status."""
        done = subprocess.run(
            self.command(*arguments), cwd=cwd, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == status, done.stderr
        return done

    def json(self, *arguments, cwd=ROOT):
        """What it prints with --json."""
        output = self.run(*arguments, "--json", cwd=cwd).stdout
        return json.loads(output, parse_constant=refuse_constant)

    def error(self, *arguments, status=1, cwd=ROOT):
        """The message with which it fails, having printed no results."""
        done = self.run(*arguments, status=status, cwd=cwd)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture(scope="session")
def kilochain():
    return Kilochain()


@pytest.fixture(scope="session")
def on_cuda():
    """The program with --device cuda: on the GPU if that is under test, or else on the stand-in."""
    program = Kilochain()
    if not program.on_cuda:
        program.on_cuda = True
        program.prefix = ["env", f"KILOCHAIN_MODULES={Path(program.program).parent / 'stand-in'}"]
    return program
