"""Checks kilochain on a GPU within half an hour: its tests, its speed, and compute-sanitizer.

It runs the programs in build/, or where there are none, those that --bundle packed elsewhere.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TextIO

from bench.common.program import ROOT
from bench.gpu import agreement, benchmarks, bundle, peers, suites
from bench.gpu.jobs import Failed, Job, Runner, Setup, Skipped

MINUTES = 27
PACKAGES = ["numpy", "pytest", "torch", "jax", "numpyro", "blackjax"]


@dataclass(frozen=True)
class Part:
    jobs: list[Job]
    share: int  # Of the time that is left when it starts, against the parts still to come.
    is_timed: bool = False  # Then its jobs run one at a time.
    is_usual: bool = True  # Otherwise it runs only by name.


def all_parts() -> dict[str, Part]:
    return {
        "tests": Part(suites.tests(), 7),
        "benchmarks": Part(benchmarks.jobs(), 4, is_timed=True),
        "agreement": Part(agreement.jobs(), 3, is_timed=True),
        "peers": Part(peers.jobs(), 9, is_timed=True),
        "memcheck": Part(suites.sanitized("memcheck"), 2),
        "racecheck": Part(suites.sanitized("racecheck"), 2),
        "tuning": Part(benchmarks.tuning(), 9, is_timed=True, is_usual=False),
    }


@dataclass(frozen=True)
class Result:
    outcome: str
    seconds: float
    finding: str
    log: str


def run_job(setup: Setup, deadline: float, job: Job) -> Result:
    start = time.monotonic()
    if not setup.is_rehearsal:  # A job's own limit is set for a GPU.
        deadline = min(deadline, start + job.seconds)
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(setup, Path(scratch), deadline)
        try:
            outcome, finding = "pass", job.work(runner)
        except (Skipped, ModuleNotFoundError) as reason:
            outcome, finding = "skipped", str(reason)
        except Failed as reason:
            outcome, finding = "FAIL", str(reason)
        except Exception as surprise:  # One broken job must not cost the others their run.
            outcome, finding = "FAIL", repr(surprise)
    return Result(outcome, time.monotonic() - start, finding, "".join(runner.log))


def run_parts(parts: dict[str, Part], setup: Setup, end: float, log: TextIO) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    shares = sum(part.share for part in parts.values())
    for name, part in parts.items():
        now = time.monotonic()
        run = partial(run_job, setup, now + (end - now) * part.share / shares)
        shares -= part.share
        with ThreadPoolExecutor(1 if part.is_timed else len(os.sched_getaffinity(0))) as pool:
            for job, result in zip(part.jobs, pool.map(run, part.jobs), strict=True):
                line = f"{name:<11}{job.name:<35}{result.outcome:<8}{result.seconds:4.0f} s  "
                print(line + result.finding[:300], flush=True)
                print(f"==== {line}{result.finding}\n{result.log}", file=log, flush=True)
                outcomes[result.outcome] += 1
                outcomes["missed"] += result.finding.count("MISSED")
    return outcomes


def prepare(device: str, scratch: Path) -> Setup:
    programs, environment = ROOT / "build", dict(os.environ)
    if not (programs / "kilochain").exists():
        if not bundle.ARCHIVE.exists():
            raise SystemExit("There is neither a build (./dev build all) nor a bundle (--bundle).")
        programs = scratch / "programs"
        environment |= bundle.unpack(programs)
    environment |= {
        "KILOCHAIN": str(programs / "kilochain"),
        "KILOCHAIN_CACHE": str(scratch / "cache"),
        "KILOCHAIN_MODULES": str(programs / "stand-in") if device == "stand-in" else "",
        "KILOCHAIN_SOURCE": str(ROOT),
        "KILOCHAIN_TEST_DEVICE": device,
        "OMP_WAIT_POLICY": "passive",  # The suites run side by side.
    }
    return Setup(programs, device, environment)


def heading(setup: Setup) -> str:
    runner = Runner(setup, ROOT, time.monotonic() + 60)
    done = runner.run(setup.programs / "kilochain", "devices", "--json")
    if done.returncode != 0:
        raise SystemExit(f"The programs do not run on this machine: {done.stderr}")
    cpu, gpu = json.loads(done.stdout)["devices"]
    device = cpu if setup.device == "cpu" else gpu
    if not device["available"]:
        raise SystemExit(f"There is no GPU to check: {device['reason']}.")
    if setup.is_rehearsal:
        return f"REHEARSAL at small sizes on {device['name']}: nothing here is a GPU result"
    return str(device["name"])


def read_options() -> tuple[argparse.Namespace, dict[str, Part]]:
    """With the parts and jobs that they choose."""
    parts = all_parts()
    parser = argparse.ArgumentParser(prog="bench/gpu_check", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--only", default="", metavar="TEXT", help="jobs whose names hold this")
    parser.add_argument(
        "--minutes", type=float, default=MINUTES, help="for all parts (%(default)s)"
    )
    parser.add_argument(
        "--log",
        type=Path,
        default=bundle.ARCHIVE.with_name("check.log"),
        metavar="FILE",
        help="where the jobs' output goes (gpu-bundle/check.log)",
    )
    parser.add_argument("--rehearse", choices=["cpu", "stand-in"], help="run without a GPU")
    parser.add_argument("--bundle", action="store_true", help="build and pack into gpu-bundle/")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    chosen = {
        name: replace(part, jobs=jobs)
        for name, part in parts.items()
        if (name in options.parts if options.parts else part.is_usual)
        and (jobs := [job for job in part.jobs if options.only in job.name])
    }
    if not chosen:
        parser.error(f"no job's name holds {options.only!r}")
    return options, chosen


def main() -> None:
    options, parts = read_options()
    if options.bundle:
        return bundle.pack(ROOT / "build")
    end = time.monotonic() + 60 * options.minutes
    options.log.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, options.log.open("w") as log:
        setup = prepare(options.rehearse or "cuda", Path(scratch))
        title = heading(setup)
        print(title, flush=True)
        print(title, file=log)
        if missing := ", ".join(name for name in PACKAGES if not find_spec(name)):
            print(f"Jobs that need {missing} will be skipped; see bench/gpu/requirements.txt.")
        outcomes = run_parts(parts, setup, end, log)
    totals = f"{outcomes['pass']} passed, {outcomes['FAIL']} failed, {outcomes['skipped']} skipped"
    if not setup.is_rehearsal:
        totals += f", {outcomes['missed']} targets missed"
    print(f"{totals} ({title}). The output is in {options.log}.")
    sys.exit(1 if outcomes["FAIL"] else 0)


if __name__ == "__main__":
    main()
