"""Running the built program, or the one that $KILOCHAIN names."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("KILOCHAIN", str(ROOT / "build/kilochain"))


class Refused(Exception):
    """The program turned its input down, with this message."""

    def reason(self) -> str:
        """Its first line, without the program's path."""
        return str(self).splitlines()[0].split(".stan:")[-1]


def sampling_seconds(report: dict[str, Any]) -> float:
    """Of warm-up and sampling, in a sampler's JSON object."""
    return float(report["seconds"]["warmup"] + report["seconds"]["sampling"])


def gradient_rate(report: dict[str, Any]) -> float:
    return float(report["gradients"] / sampling_seconds(report))


def kilochain(*arguments: str, stdin: str = "", cache: str | None = None) -> dict[str, Any]:
    """The command's JSON object. `cache` is a folder for compiled kernels."""
    command = [PROGRAM, *arguments, "--json"]
    environment = os.environ | ({"KILOCHAIN_CACHE": cache} if cache else {})
    result = subprocess.run(command, input=stdin, env=environment, capture_output=True, text=True)
    if result.returncode == 0:
        return dict(json.loads(result.stdout))
    if result.returncode not in (1, 2):
        raise RuntimeError(f"{command} ended with status {result.returncode}: {result.stderr}")
    raise Refused(result.stderr)
