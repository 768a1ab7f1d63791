"""How a kernel's arguments reach machine code, which its annotations decide.

They travel as one row of 8-byte *words*: a number takes one, and an array takes its
address and its shape. A tuple is its fields in turn.
"""

import ctypes
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import numpy as np

from treegen.columns.arrays import Array, Floats


class Layout(NamedTuple):
    """Of a C-contiguous array."""

    dtype: np.dtype[Any]
    ndim: int = 1


Flags = Annotated[Array, Layout(np.dtype(np.bool_))]
Codes = Annotated[Array, Layout(np.dtype(np.uint16))]
Ids = Annotated[Array, Layout(np.dtype(np.uint32))]
Ints = Annotated[Array, Layout(np.dtype(np.int64))]
FlagGrid = Annotated[Array, Layout(np.dtype(np.bool_), 2)]
BitGrid = Annotated[Array, Layout(np.dtype(np.uint8), 2)]
CodeGrid = Annotated[Array, Layout(np.dtype(np.uint16), 2)]
IdGrid = Annotated[Array, Layout(np.dtype(np.uint32), 2)]
IntGrid = Annotated[Array, Layout(np.dtype(np.int64), 2)]
FloatGrid = Annotated[Floats, Layout(np.dtype(np.float64), 2)]

_view = (ctypes.c_char * 0).from_buffer


def layout_of(hint: Any) -> Layout | None:
    if get_origin(hint) is Annotated:
        return get_args(hint)[1]  # type: ignore[no-any-return]
    return Layout(np.dtype(np.float64)) if hint == Floats else None


def parts_of(hint: Any) -> list[Any]:
    """The hints of a function's parameters or a named tuple's fields; else none."""
    hints = {} if layout_of(hint) else getattr(hint, "__annotations__", {})
    return [part for name, part in hints.items() if name != "return"]


def packer(kernel: Callable[..., None]) -> Callable[[Sequence[Any]], bytes]:
    """The function that makes the words. It refuses an array of another layout."""
    hints = list(_leaves(kernel))
    layouts = list(map(layout_of, hints))
    row = struct.Struct(
        "".join(
            "P" + "q" * layout.ndim if layout else "d" if hint is float else "q"
            for hint, layout in zip(hints, layouts, strict=True)
        )
    )

    def pack(arguments: Sequence[Any]) -> bytes:
        words = []
        for value, layout in zip(_flattened(arguments), layouts, strict=True):
            if layout is None:
                words.append(value)
                continue
            flags = value.flags
            if (value.dtype, value.ndim) != layout or not flags.c_contiguous:
                raise TypeError(f"{kernel.__name__} needs {layout}, not {value!r}")
            # The first way is four times as fast, but only takes writable arrays.
            words.append(
                ctypes.addressof(_view(value)) if flags.writeable else value.ctypes.data
            )
            words += value.shape
        return row.pack(*words)

    return pack


def _leaves(hint: Any) -> Iterator[Any]:
    for part in parts_of(hint):
        yield from _leaves(part) if parts_of(part) else [part]


def _flattened(arguments: Sequence[Any]) -> list[Any]:
    values: list[Any] = []
    for argument in arguments:
        values += argument if isinstance(argument, tuple) else (argument,)
    return values
