"""Reports: one HTML page of pictures."""

import html
from collections.abc import Sequence
from typing import TypedDict

from ._data import Data, c_data
from ._native import (
    CData,
    StrPath,
    c_names,
    c_path,
    c_text,
    call,
    check_keywords,
    create,
    ffi,
    lib,
    text,
)
from ._progress import reporting


class ReportOptions(TypedDict, total=False):
    title: str
    vars: str | Sequence[str]  # Variables, elements or series to show; by default the worst.
    data: Data  # Observations x to set against each x_rep, if not the fit's own.
    times: tuple[float, float]  # The (first, step) of a dynamic linear model's times.
    overwrite: bool


class Report:
    """A page, which a notebook shows in place."""

    def __init__(self, handle: CData) -> None:
        self._handle = handle
        self.html: str = text(handle.html)
        figures = (handle.figures[i] for i in range(handle.figure_count))
        self.figures: dict[str, str] = {text(f.name): text(f.svg) for f in figures}  # As SVG.

    def save(self, path: StrPath, *, figure: str | None = None, overwrite: bool = False) -> None:
        """Writes the page, or one of its figures."""
        call(lib.kc_report_write, self._handle, c_text(figure), c_path(path), bool(overwrite))

    def __repr__(self) -> str:
        return f"<Report: {', '.join(self.figures)}>"

    def _repr_html_(self) -> str:
        """In a frame, so that its styles stay out of the notebook's."""
        return f'<iframe srcdoc="{html.escape(self.html)}" width="100%" height="800"></iframe>'


def draw(function: CData, *subjects: object, path: StrPath | None, given: ReportOptions) -> Report:
    """Calls a kc_report_X, and writes the page if there is a path."""
    check_keywords(given, ReportOptions)
    overwrite = bool(given.get("overwrite"))
    if path is not None:
        call(lib.kc_report_check_output, c_path(path), overwrite)
    fields = {
        "title": c_text(given.get("title")),
        "variables": c_names(given.get("vars")),
        "data": c_data(given.get("data")),
    }
    options = ffi.new("kc_report_options *", fields)
    options.first_time, options.time_step = given.get("times", (0, 0))
    with reporting(options.progress):
        report = Report(create(function, *subjects, options))
    if path is not None:
        report.save(path, overwrite=overwrite)
    return report
