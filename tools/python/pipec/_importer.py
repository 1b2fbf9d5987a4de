"""Columns with gaps, times or decimals. The reader of Arrow's files converts them, through Arrow's C interface."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native
from ._errors import InputError
from ._rows import Even, Rows, even_rows
from ._types import I64, Fields, Scalar, Type, as_field
from ._view import Misfit, host_array, item_of

#: As Arrow's C interface spells NumPy's dtypes.
_FORMATS = dict(
    zip(["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"], "bcsilCSILefg", strict=True)
)


@dataclass(frozen=True, eq=False)
class Unconverted:
    """A column whose items depend on the type that it is to serve."""

    #: That of its plain numbers, or the `datetime64` of its times.
    item: "Scalar | np.dtype[Any] | None"
    #: Takes a record whose only field has the items' type, and gives the leaves of the array.
    read: Callable[[str], list[Any]]

    def as_columns(self, item: Type) -> Any:
        """In NumPy's arrays, with each number as its `storage`."""
        try:
            length, *leaves = self.read(f"{{{as_field('item', item)}}}")
        except InputError as error:
            raise Misfit(str(error)) from None
        return _columns_of(item, length, iter(leaves))


def _columns_of(item: Type, count: int, leaves: Iterator[Any]) -> Any:
    if isinstance(item, Fields):
        parts = [_columns_of(part, count, leaves) for part in item.parts]
        return tuple(parts) if item.names is None else dict(zip(item.names, parts, strict=True))
    if isinstance(item, Scalar):
        owner, address, length = next(leaves)
        return host_array(owner, address, item.storage.str, (length,)) if length else np.empty(0, item.storage)
    if item.length is None:
        offsets = _columns_of(I64, count + 1, leaves)
        return Rows(_columns_of(item.item, int(offsets[-1]), leaves), offsets)
    width = next(leaves)
    values = _columns_of(item.item, count * width, leaves)
    return even_rows(values, Even(count, width, lambda: np.arange(count + 1) * width))


def of_arrow(array: Any, item: "Scalar | np.dtype[Any] | None") -> Unconverted:
    return Unconverted(item, lambda record: _native.import_arrow(record, *array.__arrow_c_array__()))


def of_numpy(items: "np.ndarray[Any, Any]", is_missing: Any = np.False_) -> Unconverted:
    """Of one dimension."""
    item = item_of(items.dtype.newbyteorder("="))

    def read(record: str) -> list[Any]:
        if isinstance(item, Scalar):
            format_, gaps = _FORMATS[item.storage.str[1:]], is_missing
            buffer = _bits_of(items) if item.name == "bool" else np.ascontiguousarray(items, item.storage)
        else:
            # Arrow has no other units.
            unit = next((unit for unit in ("s", "ms", "us") if np.can_cast(item, f"M8[{unit}]")), "ns")
            format_, gaps = f"ts{unit[0]}:", is_missing | np.isnat(items)
            buffer = np.ascontiguousarray(items, f"M8[{unit}]")
        present = _bits_of(~gaps) if gaps.any() else None
        bitmap = 0 if present is None else present.ctypes.data
        return _native.import_items(record, format_, len(items), bitmap, buffer.ctypes.data)

    return Unconverted(item, read)


def _bits_of(flags: "np.ndarray[Any, Any]") -> "np.ndarray[Any, Any]":
    return np.packbits(flags, bitorder="little")
