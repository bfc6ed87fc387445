"""Bayesian inference with thousands of chains, on a GPU or on CPU vector lanes."""

from ._comparison import compare, report
from ._errors import (
    ConvergenceWarning,
    InputError,
    Interrupted,
    KilochainError,
    KilochainWarning,
    OptionError,
)
from ._fit import Fit, Run, from_csv, load
from ._forecast import Backtest, Forecaster, ForecasterInfo
from ._gibbs import Kalman, dlm, kalman, mixture
from ._loo import Loo
from ._native import version
from ._options import ChainOptions, DeviceInfo, StorageOptions, describe_device
from ._ranks import join_ranks
from ._report import Report
from ._stan import LogDensity, generate_quantities, predict, sample

__version__ = version()
__all__ = [
    "Backtest",
    "ChainOptions",
    "ConvergenceWarning",
    "DeviceInfo",
    "Fit",
    "Forecaster",
    "ForecasterInfo",
    "InputError",
    "Interrupted",
    "Kalman",
    "KilochainError",
    "KilochainWarning",
    "LogDensity",
    "Loo",
    "OptionError",
    "Report",
    "Run",
    "StorageOptions",
    "compare",
    "describe_device",
    "dlm",
    "from_csv",
    "generate_quantities",
    "join_ranks",
    "kalman",
    "load",
    "mixture",
    "predict",
    "report",
    "sample",
]
