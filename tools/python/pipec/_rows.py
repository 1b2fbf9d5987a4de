"""Rows of unequal lengths."""

import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Rows:
    """Row i is `values[offsets[i]:offsets[i + 1]]`. The offsets are an array of int32 or int64."""

    values: Any
    offsets: Any

    def __len__(self) -> int:
        return max(len(self.offsets) - 1, 0)

    def __getitem__(self, index: int) -> Any:
        row = range(len(self))[operator.index(index)]
        return _cut(self.values, int(self.offsets[row]), int(self.offsets[row + 1]))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def tolist(self) -> list[list[Any]]:
        items, offsets = to_items(self.values), to_items(self.offsets)
        return [items[start:end] for start, end in itertools.pairwise(offsets)]


def _cut(columns: Any, start: int, end: int) -> Any:
    if isinstance(columns, dict):
        return {name: _cut(column, start, end) for name, column in columns.items()}
    if isinstance(columns, tuple):
        return tuple(_cut(column, start, end) for column in columns)
    if isinstance(columns, Rows):
        return Rows(columns.values, columns.offsets[start : end + 1])
    return columns[start:end]


def to_items(columns: Any) -> list[Any]:
    """An array, in any of the forms that results take, as a list of Python's own values."""
    if isinstance(columns, dict):
        return [dict(zip(columns, item, strict=True)) for item in to_items(tuple(columns.values()))]
    if isinstance(columns, tuple):
        return list(zip(*map(to_items, columns), strict=True))
    return columns if isinstance(columns, list) else list(columns.tolist())
