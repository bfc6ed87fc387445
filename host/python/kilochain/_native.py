"""Calling the C library, and reading what it returns. cffi releases the GIL for every call."""

import dataclasses
import importlib
import itertools
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, KilochainError, OptionError, reword

CData: TypeAlias = Any
StrPath: TypeAlias = str | os.PathLike[str]
T = TypeVar("T")

_declarations = importlib.import_module("._declarations", __package__)  # Made by ../declare.py.
ffi: Any = _declarations.ffi
try:
    lib: Any = ffi.dlopen(str(Path(__file__).with_name(_declarations.LIBRARY)))
except OSError as failure:
    raise ImportError(f"kilochain needs a system library that is missing: {failure}") from None

_EXCEPTIONS = {lib.KC_BAD_OPTION: OptionError, lib.KC_BAD_INPUT: InputError}

# The fields that are not named as their arguments are.
_FIELDS = {
    "iter_warmup": "warmup",
    "iter_sampling": "draws",
    "max_treedepth": "max_depth",
    "inits": "init_radius",
    "amu_prior": "amu",
    "bmu_prior": "bmu",
    "bprec_prior": "bprec",
    "season": "period",
    "memory": "memory_bytes",
}


def call(function: CData, *arguments: object) -> None:
    """Calls a function that takes a kc_error last, and raises if it fails."""
    error = ffi.new("kc_error *")
    status = function(*arguments, error)
    if status != lib.KC_OK:
        raise _EXCEPTIONS.get(status, KilochainError)(reword(text(error.message)))


def create(function: CData, *arguments: object) -> CData:
    """Calls a function whose last result is a new kc_X, which kc_X_free gets when it is dropped."""
    result = ffi.new(ffi.typeof(function).args[-2])
    call(function, *arguments, result)
    return owned(result[0])


def owned(pointer: CData) -> CData:
    kind = ffi.typeof(pointer).item.cname.removeprefix("struct ")
    return ffi.gc(pointer, getattr(lib, f"{kind}_free"))


# --- To C. A structure does not keep alive what it points to: the caller holds on to that.


def c_text(value: object) -> CData:
    """Anything as its text; NULL for None."""
    if value is None:
        return ffi.NULL
    encoded = os.fsencode(str(value))
    if b"\0" in encoded:
        raise InputError(f"{str(value)[:40]!r} holds a zero byte")
    return ffi.new("char[]", encoded)


def c_path(path: StrPath | None) -> CData:
    """Refuses what is not a path, such as an open file, whose text would name a new one."""
    return c_text(None if path is None else os.fsdecode(path))


def c_texts(values: Iterable[object]) -> CData:
    """An array of strings with a NULL after them, which keeps them alive."""
    strings = [c_text(str(value)) for value in values]
    return ffi.gc(ffi.new("const char *[]", [*strings, ffi.NULL]), lambda _: strings.clear())


def c_names(names: str | Iterable[str] | None) -> CData:
    """A list of one name or of several; NULL for None."""
    return ffi.NULL if names is None else c_texts([names] if isinstance(names, str) else names)


def c_array(array: NDArray[Any]) -> CData:
    """The memory of a contiguous array, which the result keeps alive."""
    kind = {"float64": "double", "float32": "float", "int64": "int64_t"}[array.dtype.name]
    return ffi.from_buffer(f"{kind}[]", array)


def c_enum(kind: str, name: str, argument: str) -> int:
    """The member of a C enumeration that the command line would call `name`."""
    members = {_member_name(ffi.typeof(kind), value): value for value in ffi.typeof(kind).elements}
    key = str(name).replace("_", "-")
    if key not in members:
        raise OptionError(f"{argument} must be one of {', '.join(sorted(members))}, not {name!r}")
    return int(members[key])


def check_keywords(given: Iterable[str], accepted: type) -> None:
    """Fails, as Python would, on an argument that the TypedDict lacks."""
    for unknown in set(given) - accepted.__annotations__.keys():
        raise TypeError(f"got an unexpected keyword argument {unknown!r}")


def _set_field(structure: CData, field: str, value: Any) -> None:
    old = getattr(structure, field)
    if isinstance(old, ffi.CData) and ffi.typeof(old).kind == "struct":
        value, needed = tuple(value), len(ffi.typeof(old).fields)
        if len(value) != needed:
            raise ValueError(f"it takes {needed} numbers")
    setattr(structure, field, value)


def assign(structure: CData, **arguments: object) -> None:
    """Sets the field of each argument that is not None."""
    for name, value in arguments.items():
        try:
            if value is not None:
                _set_field(structure, name if hasattr(structure, name) else _FIELDS[name], value)
        except (TypeError, ValueError, IndexError, OverflowError) as failure:
            raise OptionError(f"{name} cannot be {value!r}: {failure}") from None


# --- From C. Everything is copied, so that it outlives its owner.


def text(string: CData) -> str:
    return str(ffi.string(string).decode(errors="replace"))


def texts(strings: CData, count: int) -> list[str]:
    return [text(strings[i]) for i in range(count)]


def _member_name(kind: CData, value: int) -> str:
    prefix = os.path.commonprefix(list(kind.relements)).rpartition("_")[0] + "_"
    return str(kind.elements[value].removeprefix(prefix).lower().replace("_", "-"))


def _dtype(kind: CData) -> np.dtype[Any]:
    """The NumPy type that has the layout of a C type. Pointers become addresses."""
    if kind.kind == "struct":
        names, fields = zip(*kind.fields, strict=True)
        formats = [_dtype(field.type) for field in fields]
        offsets = [field.offset for field in fields]
        return np.dtype(
            {"names": names, "formats": formats, "offsets": offsets, "itemsize": ffi.sizeof(kind)}
        )
    if kind.kind == "array":
        return np.dtype((_dtype(kind.item), kind.length))
    letter = {"double": "f", "float": "f", "_Bool": "b"}.get(kind.cname, "i")
    return np.dtype(f"{letter}{ffi.sizeof(kind)}")


def array(pointer: CData, *shape: int) -> NDArray[Any]:
    """Numbers, or structures of them as records."""
    result = np.empty(shape, _dtype(ffi.typeof(pointer).item))
    ffi.memmove(result.reshape(-1).view(np.uint8), pointer, result.nbytes)
    return result


def _value(kind: CData, value: CData) -> object:
    if kind.kind == "struct":
        return {name: _value(field.type, getattr(value, name)) for name, field in kind.fields}
    if kind.kind == "enum":
        return _member_name(kind, value)
    return text(value) if kind.kind == "array" else value


def record(cls: type[T], structure: CData, **others: object) -> T:
    """A dataclass, each of whose other fields is the structure's of the same name."""
    kinds = dict(ffi.typeof(structure).fields)
    names = [field.name for field in dataclasses.fields(cls) if field.name not in others]  # type: ignore[arg-type]
    return cls(**{n: _value(kinds[n].type, getattr(structure, n)) for n in names}, **others)


def shape_of(variable: CData) -> tuple[int, ...]:
    """Of a kc_variable or a kc_array."""
    return tuple(variable.dims[0 : variable.rank])


def element_names(name: str, shape: tuple[int, ...]) -> list[str]:
    """As Stan lists them, the first index fastest."""
    indices = itertools.product(*(range(1, size + 1) for size in reversed(shape)))
    return [f"{name}[{','.join(map(str, i[::-1]))}]" if i else name for i in indices]


def version() -> str:
    return text(lib.kc_version())
