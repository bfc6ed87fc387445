"""The kernels that a command would launch on an H100, from a dry run on the stand-in runtime."""

import os
import re
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from bench.common.program import PROGRAM, ROOT

# Of each of an H100's multiprocessors.
MAX_WARPS, MAX_BLOCKS = 64, 32
SCHEDULERS, SCHEDULER_REGISTERS, REGISTER_UNIT = 4, 16384, 256
SHARED_BYTES, RESERVED_SHARED_BYTES = 228 << 10, 1 << 10

RESOURCES = r"sm_90 {}: (\d+) registers, (\d+) bytes spilled, (\d+) bytes of stack, (\d+) shared"


@dataclass(frozen=True)
class Kernel:
    name: str
    blocks: int
    threads: int
    program: Path  # Its source, with the machine code beside it.
    registers: int
    spilled: int
    stack: int
    shared: int

    def resident_warps(self) -> int:
        """How many fit a multiprocessor."""
        warps = self.threads // 32
        units = -(-self.registers * 32 // REGISTER_UNIT)
        by_registers = SCHEDULER_REGISTERS // (units * REGISTER_UNIT) * SCHEDULERS
        by_memory = SHARED_BYTES // (self.shared + RESERVED_SHARED_BYTES)
        return min(min(by_registers, MAX_WARPS) // warps, by_memory, MAX_BLOCKS) * warps

    def local_accesses(self) -> list[set[int]]:
        """For each load or store of local memory, the lines of generated code that it is from."""
        command = [find_nvdisasm(), "--print-code", "--print-line-info-inline"]
        listing = subprocess.check_output([*command, self.program.with_suffix(".cubin")], text=True)
        code = listing.partition(f"\n.text.{self.name}:")[2].partition("\n.text.")[0]
        accesses = []
        for places, instructions in re.findall(
            r"((?:\s*//## File.*\n)+)((?:(?!\s*//##).*\n)*)", code
        ):
            lines = {int(line) for line in re.findall(r'generated\.c", line (\d+)', places)}
            accesses += [lines] * len(re.findall(r"\b(?:LDL|STL)\b", instructions))
        return accesses


def find_nvdisasm() -> str:
    packaged = Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin")
    folders = [os.environ["PATH"], "/usr/local/cuda/bin", *map(str, packaged)]
    if program := shutil.which("nvdisasm", path=os.pathsep.join(folders)):
        return program
    raise SystemExit("nvdisasm is missing; install the Python package nvidia-cuda-nvdisasm.")


def read_kernel(folder: Path, name: str, blocks: int, threads: int) -> Kernel:
    for report in folder.glob("*.txt"):
        if found := re.search(RESOURCES.format(name), report.read_text()):
            return Kernel(
                name, blocks, threads, report.with_suffix(".cu"), *map(int, found.groups())
            )
    raise SystemExit("Nothing was compiled for sm_90. This needs a build with the CUDA toolkit.")


def dry_run(words: list[str], names: list[str], folder: Path) -> list[Kernel]:
    """Starts the command, and stops it once it has asked for each of these kernels."""
    environment = os.environ | {
        "KILOCHAIN_MODULES": str(ROOT / "build/stand-in"),
        "KILOCHAIN_CACHE": str(folder / "cache"),
        "KILOCHAIN_STAND_IN_DRY_RUN": str(folder),
    }
    grids: dict[str, tuple[int, int]] = {}
    messages = ""
    with subprocess.Popen(
        [PROGRAM, *words, "--device", "cuda"],
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        for line in process.stderr or []:
            if launch := re.fullmatch(r"launch (\w+) (\d+) (\d+)\n", line):
                grids.setdefault(launch[1], (int(launch[2]), int(launch[3])))
            else:
                messages += line
            if grids.keys() >= set(names):
                process.kill()
                return [read_kernel(folder, name, *grids[name]) for name in names]
    raise SystemExit(f"{' '.join(words)} launched only {', '.join(grids)}.\n{messages}")
