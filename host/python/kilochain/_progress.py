"""The library's progress callback, through which Ctrl-C reaches it too."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from ._errors import KilochainError
from ._native import CData, ffi, text

_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 30


class _Bar:
    def __init__(self) -> None:
        self.width = 0
        self.last_drawn = float("-inf")

    def draw(self, phase: str, done: float) -> None:
        if time.monotonic() - self.last_drawn < _REDRAW_SECONDS:
            return
        line = f"{phase:12} [{'=' * int(done * _BAR_WIDTH):{_BAR_WIDTH}}] {done:4.0%}"
        print(f"\r{line:{self.width}}", end="", file=sys.stderr, flush=True)
        self.width, self.last_drawn = max(self.width, len(line)), time.monotonic()

    def clear(self) -> None:
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def reporting(progress: CData, show: bool | None = None) -> Iterator[None]:
    """Fills in a kc_progress for the calls in the block.

    Python runs its signal handlers when the library calls back. Whatever they raise stops the work,
    and is raised again here in place of the library's own error.
    """
    bar = _Bar() if (_is_watched() if show is None else show) else None
    raised: list[BaseException] = []

    def report(_: CData, phase: CData, done: float) -> bool:
        if bar:
            bar.draw(text(phase), done)
        return not raised

    def keep(_: type, exception: BaseException, __: TracebackType) -> None:
        raised.append(exception)

    callback = ffi.callback(ffi.typeof(progress.report), report, error=False, onerror=keep)
    progress.report = callback
    try:
        yield
    except KilochainError:
        if not raised:
            raise
    finally:
        if bar:
            bar.clear()
    if raised:
        raise raised.pop() from None
