"""From the leaves of a program's outputs to the caller's values.

A type is turned once into a builder: a function that takes a value's leaves from an iterator. A scalar or a length is a
number, a width is the number of rows and their width, and a column is its memory's owner, its place and its count.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any

import numpy as np

from ._libraries import Library
from ._rows import to_items
from ._types import I64, IMPLIED, U8, Array, Fields, Leaf, Scalar, Type, leaves_of
from ._view import HOST, host_array

Builder = Callable[[Iterator[Any]], Any]


class Place(IntEnum):
    """Where the native module leaves a leaf, as Call.cpp explains."""

    HOST = 0
    GPU = 1
    BITS = 2
    GIVEN = 3


class Builders:
    """Makes builders for one library's arrays on one device, and notes the place of each leaf that they will take."""

    def __init__(self, library: Library, gpu: int) -> None:
        self._library = library
        self._gpu = gpu
        self.places = bytearray()

    def value(self, type_: Type) -> Builder:
        if isinstance(type_, Fields):
            parts, names = [self.value(part) for part in type_.parts], type_.names
            if names is None:
                return lambda leaves: tuple([part(leaves) for part in parts])
            return lambda leaves: {name: part(leaves) for name, part in zip(names, parts, strict=True)}
        self.places.append(Place.HOST)
        if isinstance(type_, Scalar):
            unit: Any = type_.unit
            return (lambda leaves: np.datetime64(next(leaves), unit)) if unit else next
        items = self._text() if type_.is_text else self._items(type_.item, outermost=True)
        library = Library() if type_.is_text else self._library

        def build(leaves: Iterator[Any]) -> Any:
            next(leaves)  # The length, which each column has too.
            return library.array(items(leaves))

        return build

    def state(self, type_: Type) -> Builder:
        parts = [self._bytes(leaf) for leaf in leaves_of(type_)]
        return lambda leaves: tuple([part(leaves) for part in parts])

    def _bytes(self, leaf: Leaf) -> Builder:
        if not leaf.is_column:
            self.places.append(Place.BITS)
            return next
        column = self._numpy(leaf.scalar)
        return lambda leaves: column(leaves).tobytes()

    def _items(self, item: Type, outermost: bool = False) -> Builder:
        library = self._library
        if isinstance(item, Scalar):
            return self._column(item)
        if isinstance(item, Fields):
            parts = [self._items(part) for part in item.parts]
            return lambda leaves: library.fields([part(leaves) for part in parts], item.names, outermost)
        if item.is_text:
            column = self._column if library.keeps_texts else self._numpy
            offsets, values = column(I64), column(U8)
            return lambda leaves: library.texts(offsets=offsets(leaves), values=values(leaves))
        if item.length is not None:
            return self._even_rows(item)
        offsets, values = self._column(I64), self._items(item.item)
        return lambda leaves: library.rows(offsets=offsets(leaves), values=values(leaves))

    def _even_rows(self, row: Array) -> Builder:
        self.places.append(Place.HOST)
        values, gpu = self._items(row.item), self._gpu
        join = self._library.even_rows if row.length == IMPLIED else self._library.matrix

        def build(leaves: Iterator[Any]) -> Any:
            rows, width = next(leaves)
            return join(values(leaves), rows, width, gpu)

        return build

    def _text(self) -> Builder:
        values = self._numpy(U8)
        return lambda leaves: values(leaves).tobytes().decode(errors="surrogateescape")

    def _column(self, scalar: Scalar) -> Builder:
        library, gpu = self._library, self._gpu
        if gpu == HOST:
            column = self._numpy(scalar)
            return lambda leaves: library.host_column(column(leaves), scalar)
        self.places.append(Place.GPU)
        plain = scalar.plain

        def build(leaves: Iterator[Any]) -> Any:
            owner, place, count = next(leaves)
            return library.gpu_column(owner, place, count, plain, gpu)

        return build

    def _numpy(self, scalar: Scalar) -> Builder:
        self.places.append(Place.HOST)
        typestr = scalar.storage.str

        def build(leaves: Iterator[Any]) -> "np.ndarray[Any, Any]":
            owner, address, count = next(leaves)
            return host_array(owner, address, typestr, (count,))

        return build


def show(type_: Type, leaves: list[Any]) -> None:
    """Prints a value of the script's as Python would, with columns turned back into items."""
    value = Builders(Library(), HOST).value(type_)(iter(leaves))
    print(to_items(value) if isinstance(type_, Array) and isinstance(type_.item, Fields | Array) else value)
