"""Writes the module that tells cffi the C API, from the headers themselves.

usage: declare.py COMPILER LIBRARY OUTPUT

No structure or constant is typed a second time, so none can differ from the library's. The result
is plain Python, and so one wheel serves every version of the interpreter.
"""

import re
import subprocess
import sys
from pathlib import Path

import cffi

INCLUDE = Path(__file__).resolve().parents[2] / "include"


def preprocess(compiler: str) -> str:
    """The API as the C compiler sees it, less the system's headers, whose types cffi knows."""
    flags = ["-E", "-dD", "-D__attribute__(x)=", f"-I{INCLUDE}"]
    text = subprocess.check_output([compiler, *flags, INCLUDE / "kilochain.h"], text=True)
    pieces = re.split(r'^# \d+ "(.*)".*$', text, flags=re.MULTILINE)
    files, texts = pieces[1::2], pieces[2::2]
    return "".join(t for f, t in zip(files, texts, strict=True) if f.startswith(str(INCLUDE)))


def keep_constants(declarations: str) -> str:
    """Of macros, cffi takes only those that are bare integers."""
    declarations = re.sub(r"^(#define \w+) \((-?\d+)\)$", r"\1 \2", declarations, flags=re.M)
    return re.sub(r"^#(?!define \w+ -?\d+$).*", "", declarations, flags=re.M)


def main(compiler: str, library: str, output: str) -> None:
    ffi = cffi.FFI()
    ffi.cdef(keep_constants(preprocess(compiler)))
    ffi.set_source("kilochain._declarations", None)
    ffi.emit_python_code(output)
    with open(output, "a") as module:
        module.write(f"LIBRARY = {library!r}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
