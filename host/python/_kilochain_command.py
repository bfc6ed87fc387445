"""The `kilochain` command. It stands outside the package, so as not to wait for pandas to load."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "kilochain", "kilochain")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])
