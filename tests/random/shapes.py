"""The lengths of rectangular values, as scripts declare them and as NumPy lays them out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from datatypes import BF16, BOOL, Array, Scalar, Type, Value

Shape = tuple[int | None, ...]
"""A length for each level of arrays, from the outside. `None` leaves one open."""


def _in_larger(array: Any) -> Any:
    return np.pad(array, 1)[(slice(1, -1),) * array.ndim]


#: Each gives the same items with other strides.
LAYOUTS: dict[str, Callable[[Any], Any]] = {
    "dense": lambda array: array,
    "transposed": np.asfortranarray,
    "part of a larger one": _in_larger,
    "backwards": lambda array: np.flip(np.flip(array).copy()),
    "every other item": lambda array: np.repeat(array, 2, -1)[..., ::2],
}


def _laid_out(array: Any, layout: str) -> Any:
    return LAYOUTS[layout](array)


@dataclass(frozen=True)
class LaidOut:
    """Reaches the worker as an array with that layout. The pickle of such an array would make it dense."""

    array: Any
    layout: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _laid_out, (self.array, self.layout)


def shape_of(value: Value, kind: Type) -> Shape:
    """Leaves a level open if its arrays differ in length, or if there are none."""
    shape: list[int | None] = []
    arrays = [value]
    while isinstance(kind, Array):
        lengths = set(map(len, arrays))
        shape.append(lengths.pop() if len(lengths) == 1 else None)
        arrays, kind = [x for array in arrays for x in array], kind.item
    return tuple(shape)


def has_shape(value: Value, kind: Type, shape: Shape) -> bool:
    own = shape_of(value, kind)
    return len(own) == len(shape) and all(wanted in (None, found) for wanted, found in zip(shape, own, strict=True))


def spelled(kind: Type, lengths: list[str | None]) -> str:
    if not isinstance(kind, Array):
        return str(kind)
    return f"[{spelled(kind.item, lengths[1:])}{f'; {lengths[0]}' if lengths[0] else ''}]"


def shortened(value: Value, old: int, new: int) -> Value:
    """Cuts every array of the old length, at any depth."""
    if not isinstance(value, list):
        return value
    return [shortened(x, old, new) for x in (value[:new] if len(value) == old else value)]


def as_numpy(value: Value, kind: Type) -> Any:
    """Gives nothing unless it is a block of numbers of a type that NumPy has."""
    shape = shape_of(value, kind)
    while isinstance(kind, Array):
        kind = kind.item
    if not shape or None in shape or not isinstance(kind, Scalar) or kind is BF16:
        return None
    return np.array(value, bool if kind is BOOL else f"{kind.name[0]}{kind.bits // 8}")
