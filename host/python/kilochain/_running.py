"""Calling a function that makes a fit, without losing its draws if it is cut short."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ._errors import ConvergenceWarning, Interrupted, KilochainError, warn
from ._fit import Fit
from ._native import CData, c_names, c_path, c_texts, call, ffi, owned
from ._options import ChainOptions, StorageOptions, set_chain_options
from ._progress import reporting


@contextmanager
def _keeping(made: list[Fit]) -> Iterator[None]:
    """Hands the fit that the list then holds to the exception that ends the block."""
    try:
        yield
    except KilochainError as failure:
        failure.fit = made[0] if made else None
        raise
    except KeyboardInterrupt:
        if made:
            raise Interrupted(made[0]) from None
        raise


def produce(
    function: CData,
    *arguments: object,
    options: CData,
    given: StorageOptions,
    labels: Sequence[object] = (),
    sibling: Fit | None = None,
) -> Fit:
    """`options` is the structure among the arguments that has `storage` and `progress`."""
    storage = {
        "output": c_path(given.get("output")),
        "overwrite": bool(given.get("overwrite")),
        "resume": bool(given.get("resume")),
        "keep": c_names(given.get("keep")),
        "labels": c_texts(labels) if labels else ffi.NULL,
        "label_count": len(labels),
        "returns_partial": True,
    }
    options.storage = storage
    result = ffi.new("kc_fit **")
    made: list[Fit] = []
    with _keeping(made), reporting(options.progress, given.get("show_progress")):
        try:
            call(function, *arguments, result)
        finally:
            if result[0]:
                made.append(Fit(owned(result[0]), sibling))
    return made[0]


def run_chains(
    function: CData, *arguments: CData, given: ChainOptions, labels: Sequence[object] = ()
) -> Fit:
    """Runs a sampler, whose last argument is its options, and gives its summary's warnings."""
    chains = arguments[-1].chains
    set_chain_options(chains, given)
    fit = produce(function, *arguments, options=chains, given=given, labels=labels)
    with _keeping([fit]):
        fit._summarise(show=given.get("show_progress"))
    if fit.converged:
        for warning in fit.warnings:
            warn(warning)
    else:
        warn("\n".join([fit.verdict, *fit.warnings]), ConvergenceWarning)
    return fit
