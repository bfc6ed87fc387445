"""Exceptions and warnings, with the library's messages put in Python's terms."""

from __future__ import annotations

import inspect
import re
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._fit import Fit


class KilochainError(Exception):
    """Any failure. As itself, one of the machine: memory, disk, compiler or driver."""

    fit: Fit | None = None  # The draws that a sampler had made, if it then failed to store them.


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run that had already made these draws."""

    def __init__(self, fit: Fit) -> None:
        super().__init__(fit)
        self.fit = fit

    def __str__(self) -> str:
        return "the draws so far are this exception's `fit`: at a prompt, sys.last_value.fit"


class OptionError(KilochainError, ValueError):
    """An argument is out of its range."""


class InputError(KilochainError, ValueError):
    """A model, its data or a file is wrong."""


class KilochainWarning(UserWarning):
    """Something to know about a result."""


class ConvergenceWarning(KilochainWarning):
    """The draws should not be trusted."""


# Where an argument has CmdStanPy's name and not the command line's.
_RENAMED = {
    "draws": "iter_sampling",
    "warmup": "iter_warmup",
    "max-depth": "max_treedepth",
    "init": "inits",
}


def reword(message: str) -> str:
    """Spells the command line's options as arguments. Indented lines quote the user's program."""

    def spell(match: re.Match[str]) -> str:
        option = match["option"]
        return _RENAMED.get(option, option.replace("-", "_")) if option else match[0]

    return re.sub(r"^  .*|(?<= )--(?P<option>[a-z][a-z-]+)", spell, message, flags=re.MULTILINE)


def warn(message: str, category: type[Warning] = KilochainWarning) -> None:
    """Warns at the caller's first line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
