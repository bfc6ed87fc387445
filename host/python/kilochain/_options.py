"""The arguments that every sampler takes, and the devices."""

from dataclasses import dataclass
from typing import Literal, TypeAlias, TypedDict

from ._native import CData, assign, c_enum, call, check_keywords, ffi, lib, record

Device: TypeAlias = Literal["auto", "cpu", "cuda"]


class ChainOptions(TypedDict, total=False):
    """What is left out, or None, is chosen to suit the device and the model."""

    chains: int | None
    iter_warmup: int | None
    iter_sampling: int | None
    thin: int | None
    seed: int | None
    device: Device
    threads: int | None
    parallel_chains: int | None  # CmdStanPy's name for `threads`.
    show_progress: bool | None  # By default, only in a terminal or a notebook.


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
