"""Exceptions and warnings, with the library's messages put in Python's terms."""

import inspect
import re
import warnings


class KilochainError(Exception):
    """Any failure. As itself, one of the machine: memory, disk, compiler or driver."""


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
