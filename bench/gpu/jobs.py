"""A job is one line of the table: it runs commands under a time limit, and passes or fails."""

import json
import math
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.common.program import ROOT


class Failed(Exception):
    """The job failed, for this reason."""


class Skipped(Exception):
    """The machine lacks something that the job needs."""


@dataclass(frozen=True)
class Setup:
    programs: Path  # The build folder, or an unpacked bundle.
    device: str  # "cuda", or in a rehearsal "cpu" or "stand-in".
    environment: Mapping[str, str]

    @property
    def is_rehearsal(self) -> bool:
        return self.device != "cuda"


@dataclass
class Runner:
    """Runs the commands of one job."""

    setup: Setup
    scratch: Path  # The job's own.
    deadline: float  # On the monotonic clock.
    log: list[str] = field(default_factory=list)

    def run(self, *words: object, **environment: str) -> subprocess.CompletedProcess[str]:
        command = [str(word) for word in words]
        with subprocess.Popen(
            command,
            cwd=ROOT,
            env={**self.setup.environment, **environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,  # So that its children end with it.
        ) as process:
            self.log.append(f"$ {shlex.join(command)}\n")
            try:
                output, messages = process.communicate(timeout=self.deadline - time.monotonic())
            except subprocess.TimeoutExpired as late:
                self.log.append((late.stdout or b"").decode(errors="replace"))
                raise Failed("out of time") from None
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        self.log += [output, messages]
        return subprocess.CompletedProcess(command, process.returncode, output, messages)

    def kilochain(self, *words: object, **environment: str) -> Any:
        """What a command prints with --json, on the device under check unless it names one."""
        if "--device" not in words:
            words = (*words, "--device", "cpu" if self.setup.device == "cpu" else "cuda")
        program = self.setup.programs / "kilochain"
        done = self.run(program, *words, "--json", **environment)
        if done.returncode != 0:
            raise Failed(done.stderr.strip().partition("\n")[0] or f"status {done.returncode}")
        return json.loads(done.stdout)

    def peer(self, module: str, *words: object) -> Any:
        """What a module of this folder prints. It has a process of its own, to free the card."""
        device = "cpu" if self.setup.is_rehearsal else "cuda"
        done = self.run(sys.executable, "-B", "-m", f"bench.gpu.{module}", device, *words)
        if done.returncode != 0:
            last = done.stderr.strip().rpartition("\n")[2]
            raise Skipped(last) if last.startswith("ModuleNotFoundError") else Failed(last)
        return json.loads(done.stdout)


@dataclass(frozen=True)
class Job:
    name: str
    work: Callable[[Runner], str]  # Returns what it found, or raises Failed or Skipped.
    seconds: float = math.inf  # Its own limit, within that of its part.
