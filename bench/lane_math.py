"""Builds lane_math.c as a model is built for AVX2, and runs it. Needs x86-64 and glibc 2.35."""

import re
import subprocess
import tempfile
from pathlib import Path

from bench.common.program import ROOT


def main() -> None:
    cache = (ROOT / "build/CMakeCache.txt").read_text()
    flags = " ".join(re.findall(r"^CPU_FLAGS(?:_avx2)?:INTERNAL=(.*)", cache, re.MULTILINE))
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "lane_math"
        source = ROOT / "bench/lane_math.c"
        command = ["cc", "-O2", *flags.split(), f"-I{ROOT}", str(source), "-o", str(program), "-lm"]
        subprocess.run(command, check=True)
        subprocess.run([program], check=True)


if __name__ == "__main__":
    main()
