"""Markdown tables, printed a row at a time."""

import math


def figure(value: float) -> str:
    """Three significant digits, never in exponent form."""
    if not value or not math.isfinite(value):
        return "0" if value == 0 else ""
    places = 2 - math.floor(math.log10(abs(value)))
    return f"{round(value, places):,.{max(places, 0)}f}"


def print_row(*cells: str | float) -> None:
    texts = (cell if isinstance(cell, str) else figure(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
