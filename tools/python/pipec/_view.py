"""Arrays of any library, as addresses and strides."""

import functools
import itertools
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._types import BY_DTYPE, Scalar

#: As a GPU's number.
HOST = -1


class Misfit(Exception):
    """A value does not fit its type. `path` grows as the exception passes out through fields."""

    path = ""


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


class Columns(dict[str, Any]):
    """A table's columns. `keys` shows a name as often as the table has it."""

    def __init__(self, names: Iterable[str], columns: Iterable[Any]) -> None:
        self._names = list(names)
        super().__init__(zip(self._names, columns, strict=True))

    def keys(self) -> Any:
        return self._names


#: The extent and the stride of each of some dimensions.
Axes = tuple[tuple[int, int], ...]


class View:
    """The strides are in bytes. `item` is a `Scalar`, or else whatever names the dtype.

    Where no one stride walks the first dimension, `axes` has those that it runs through.
    """

    __slots__ = ("address", "axes", "gpu", "item", "owner", "shape", "strides")

    def __init__(
        self,
        owner: Any,
        address: int,
        item: Any,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        gpu: int,
        axes: Axes = (),
    ) -> None:
        self.owner = owner
        self.address = address
        self.item = item
        self.shape = shape
        self.strides = strides
        self.gpu = gpu
        self.axes = axes

    def fields(self) -> dict[str, "View"] | None:
        """Of a structured array."""
        if not isinstance(self.item, np.dtype) or self.item.names is None or self.item.fields is None:
            return None
        return {name: self._field(*self.item.fields[name][:2]) for name in self.item.names}

    def _field(self, dtype: np.dtype[Any], offset: int) -> "View":
        shape, strides = self.shape + dtype.shape, self.strides + dense_strides(dtype.shape, dtype.base.itemsize)
        return View(self.owner, self.address + offset, item_of(dtype.base), shape, strides, self.gpu, self.axes)

    def columns(self) -> tuple["View", ...]:
        """Of an array with two dimensions or more: `[:, 0]`, `[:, 1]` and so on."""
        shape, strides = self.shape[:1] + self.shape[2:], self.strides[:1] + self.strides[2:]
        addresses = (self.address + i * self.strides[1] for i in range(self.shape[1]))
        return tuple(View(self.owner, address, self.item, shape, strides, self.gpu, self.axes) for address in addresses)

    def flattened(self) -> "View":
        """With the first two dimensions as one."""
        (rows, width, *shape), (row_stride, stride, *strides), axes = self.shape, self.strides, self.axes
        if width == 1:
            stride = row_stride
        elif axes or (rows > 1 and width > 0 and row_stride != width * stride):
            axes = (*(axes or [(rows, row_stride)]), (width, stride))
        return View(self.owner, self.address, self.item, (rows * width, *shape), (stride, *strides), self.gpu, axes)

    def as_column(self) -> "View | None":
        """All its items, row by row, if one stride walks them."""
        walk = _walk_of(self.shape, self.strides)
        return walk and View(self.owner, self.address, self.item, *walk, self.gpu)

    def stepped(self) -> "tuple[View, int, list[int]] | None":
        """Its memory as one column, the dimension whose step in that is 1, and the step of each, if it has such."""
        strides = [stride if extent > 1 else 0 for extent, stride in zip(self.shape, self.strides, strict=True)]
        least = min(filter(None, strides), default=0)
        if least <= 0 or any(stride % least for stride in strides):
            return None
        steps = [stride // least for stride in strides]
        count = 1 + sum((extent - 1) * step for extent, step in zip(self.shape, steps, strict=True))
        return View(self.owner, self.address, self.item, (count,), (least,), self.gpu), steps.index(1), steps


@functools.lru_cache(maxsize=256)
def _walk_of(shape: tuple[int, ...], strides: tuple[int, ...]) -> tuple[tuple[int], tuple[int]] | None:
    count, step = 1, strides[-1]
    for extent, stride in zip(shape[::-1], strides[::-1], strict=True):
        if count == 1:
            step = stride
        elif extent > 1 and stride != count * step and 0 not in shape:
            return None
        count *= extent
    return (count,), (step,)


class _Exported:
    __slots__ = ("__array_interface__", "owner")

    def __init__(self, owner: Any, interface: dict[str, Any]) -> None:
        self.owner = owner
        self.__array_interface__ = interface


def host_array(
    owner: Any, address: int, typestr: str, shape: tuple[int, ...], strides: tuple[int, ...] | None = None
) -> "np.ndarray[Any, Any]":
    interface = {"version": 3, "typestr": typestr, "shape": shape, "strides": strides, "data": (address, False)}
    return np.asarray(_Exported(owner, interface))


@functools.cache
def item_of(dtype: np.dtype[Any]) -> Scalar | np.dtype[Any]:
    return BY_DTYPE.get(dtype.name, dtype) if dtype.isnative else dtype


def dense_strides(shape: tuple[int, ...], item_bytes: int) -> tuple[int, ...]:
    return tuple(itertools.accumulate(reversed(shape), operator.mul, initial=item_bytes))[-2::-1] if shape else ()
