"""Sharing chains among the processes that mpirun or srun starts."""

import sys

from ._native import c_texts, call, ffi, lib


def join_ranks() -> None:
    """Has `sample`, `mixture` and `dlm` share their chains among all ranks. Call it first of all.

    It returns in rank 0, and in a process that is alone. Other ranks work until rank 0 ends, and
    then exit.
    """
    is_first = ffi.new("bool *")
    call(lib.kc_ranks_join, c_texts(sys.argv), is_first)
    if not is_first[0]:
        sys.exit()
