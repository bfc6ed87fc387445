"""The test suites as jobs: on the card, and under compute-sanitizer. New ones join unasked."""

import re
import shutil
import sys
from functools import partial
from pathlib import Path

from bench.common.program import ROOT
from bench.gpu.jobs import Failed, Job, Runner, Skipped

PYTEST_RAN_NOTHING = 5


def device_suites() -> list[str]:
    """The suites that open the device under test, as in tests/CMakeLists.txt."""
    return sorted(
        {
            file.parent.name
            for pattern in ("*.cc", "*.h")
            for file in (ROOT / "tests").glob(f"*/{pattern}")
            if re.search("TestDevice|tested_device", file.read_text())
        }
        - {"stand_in", "support"}
    )


def run_suite(suite: str, runner: Runner, *wrapper: object, **environment: str) -> str:
    program = runner.setup.programs / f"{suite}_tests"
    if not program.exists():
        raise Failed("not built; run ./dev build all")
    done = runner.run(*wrapper, program, **environment)
    if done.returncode != 0:
        failures = re.findall(r"^\[  FAILED  \] (\S+).* ms\)$", done.stdout, re.MULTILINE)
        hazards = re.findall(r"^=+ (\w+ SUMMARY: [1-9].*)", done.stdout, re.MULTILINE)
        raise Failed(", ".join(hazards + failures) or f"status {done.returncode}")
    totals = re.findall(r"^\[  (PASSED|SKIPPED) +\] (\d+) test", done.stdout, re.MULTILINE)
    return ", ".join(f"{count} {outcome.lower()}" for outcome, count in totals)


def run_script(script: Path, runner: Runner) -> str:
    if runner.setup.device == "stand-in":
        raise Skipped("too slow for the stand-in")
    done = runner.run(sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", script)
    missing = re.search("No module named .*", done.stdout + done.stderr)
    summary = done.stdout.strip().rpartition("\n")[2]
    if missing and "failed" not in summary:
        raise Skipped(missing[0])
    if done.returncode == PYTEST_RAN_NOTHING or (done.returncode == 0 and "passed" not in summary):
        raise Skipped(summary)
    if done.returncode != 0:
        raise Failed(summary)
    return summary


def run_sanitized(tool: str, suite: str, runner: Runner) -> str:
    if runner.setup.is_rehearsal:
        raise Skipped("needs a GPU")
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "/usr/local/cuda/bin/compute-sanitizer"
    )
    if not sanitizer:
        raise Skipped("compute-sanitizer is not installed")
    # Some tests make the runtime refuse a call on purpose.
    options = [f"--tool={tool}", "--error-exitcode=9", "--report-api-errors=no", "--print-limit=10"]
    return run_suite(suite, runner, sanitizer, *options, KILOCHAIN_TEST_DEVICE="sanitizer")


def tests() -> list[Job]:
    scripts = sorted((ROOT / "tests/end_to_end").glob("test_*.py"))
    return [Job(suite, partial(run_suite, suite)) for suite in device_suites()] + [
        Job(script.name, partial(run_script, script)) for script in scripts
    ]


def sanitized(tool: str) -> list[Job]:
    return [Job(suite, partial(run_sanitized, tool, suite)) for suite in device_suites()]
