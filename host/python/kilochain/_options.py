"""The arguments that every sampler takes, and the devices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

from ._native import CData, StrPath, assign, c_enum, call, check_keywords, ffi, lib, record

Device: TypeAlias = Literal["auto", "cpu", "cuda"]


class StorageOptions(TypedDict, total=False):
    """What becomes of the draws. By default every variable is kept, in memory only."""

    output: StrPath | None  # A Zarr folder, which receives the draws as they come.
    overwrite: bool
    keep: str | Sequence[str] | None  # The only variables to keep.
    show_progress: bool | None  # By default, only in a terminal or a notebook.


class ChainOptions(StorageOptions, total=False):
    """What is left out, or None, is chosen to suit the device and the model."""

    chains: int | None
    iter_warmup: int | None
    iter_sampling: int | None
    thin: int | None
    seed: int | None
    resume: bool  # Continue the run in `output`.
    device: Device
    threads: int | None
    parallel_chains: int | None  # CmdStanPy's name for `threads`.
    memory: int | None  # A budget of the device's, in bytes.


def device_options(device: Device, threads: int | None) -> CData:
    options = ffi.new("kc_device_options *", [c_enum("kc_device_kind", device, "device")])
    assign(options, threads=threads)
    return options[0]


def seed_or_fresh(seed: int | None) -> int:
    options = lib.kc_chain_defaults()
    assign(options, seed=seed)
    return int(options.seed)


def set_chain_options(options: CData, given: ChainOptions) -> None:
    check_keywords(given, ChainOptions)
    assign(
        options,
        chains=given.get("chains"),
        iter_warmup=given.get("iter_warmup"),
        iter_sampling=given.get("iter_sampling"),
        thin=given.get("thin"),
        seed=given.get("seed"),
    )
    threads = given.get("threads") or given.get("parallel_chains")
    options.device = device_options(given.get("device", "auto"), threads)
    assign(options.device, memory=given.get("memory"))


@dataclass(frozen=True)
class DeviceInfo:
    kind: str
    name: str
    processors: int  # Threads of a CPU, multiprocessors of a GPU.
    lanes: int
    memory_bytes: int


def describe_device(device: Device) -> DeviceInfo:
    """Describes the CPU or the GPU, or raises a KilochainError that says why it cannot be used."""
    info = ffi.new("kc_device_info *")
    call(lib.kc_device_describe, c_enum("kc_device_kind", device, "device"), info)
    return record(DeviceInfo, info[0])
