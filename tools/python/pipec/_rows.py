"""Rows, of any lengths."""

import itertools
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple


class Even(NamedTuple):
    """Rows that have one width, and start at the first of their values."""

    rows: int
    width: int
    #: Makes their offsets.
    offsets: Callable[[], Any]


@dataclass(frozen=True, eq=False)
class Rows:
    """Row i is `values[offsets[i]:offsets[i + 1]]`. The offsets are an array of int32 or int64.

    Rows of one length convert to a 2-D array with no copy, by `np.asarray` or any library's `from_dlpack`.
    """

    values: Any
    offsets: Any

    def __getattr__(self, name: str) -> Any:
        """Even rows make their offsets only when those are asked for."""
        if name != "offsets" or (even := evenness_of(self)) is None:
            raise AttributeError(f"'Rows' object has no attribute {name!r}")
        return vars(self).setdefault("offsets", even.offsets())

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (self.values, self.offsets)

    def __len__(self) -> int:
        return even.rows if (even := evenness_of(self)) else max(len(self.offsets) - 1, 0)

    def __getitem__(self, index: int) -> Any:
        row = range(len(self))[operator.index(index)]
        if even := evenness_of(self):
            return _cut(self.values, row * even.width, (row + 1) * even.width)
        return _cut(self.values, int(self.offsets[row]), int(self.offsets[row + 1]))

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def tolist(self) -> list[list[Any]]:
        items, offsets = to_items(self.values), to_items(self.offsets)
        return [items[start:end] for start, end in itertools.pairwise(offsets)]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy as np

        matrix = matrix_of(self)
        return np.array(list(self), dtype) if matrix is None else (np.array if copy else np.asarray)(matrix, dtype)

    def __dlpack__(self, **request: Any) -> Any:
        if (matrix := matrix_of(self)) is None:
            raise BufferError("only rows of numbers that all have one length are an array")
        return matrix.__dlpack__(**request)

    def __dlpack_device__(self) -> Any:
        return self.values.__dlpack_device__()

    @property
    def __cuda_array_interface__(self) -> Any:
        is_on_gpu = hasattr(self.values, "__cuda_array_interface__")
        return (matrix_of(self) if is_on_gpu else self.values).__cuda_array_interface__


def even_rows(values: Any, even: Even) -> Rows:
    rows = object.__new__(Rows)
    vars(rows).update(values=values, _even=even)
    return rows


def evenness_of(rows: Rows) -> Even | None:
    """Where that is known without a look at the offsets."""
    return vars(rows).get("_even")


def evened(rows: Rows) -> Rows | None:
    """The same rows, known to be even, if they are."""
    if evenness_of(rows):
        return rows
    import numpy as np

    offsets = rows.offsets if isinstance(rows.offsets, np.ndarray) else np.array(to_items(rows.offsets), np.int64)
    if offsets.ndim != 1 or offsets.size == 0 or offsets.dtype.kind != "i":
        return None
    first, last, count = int(offsets[0]), int(offsets[-1]), len(offsets) - 1
    width = (last - first) // max(count, 1)
    if first < 0 or width < 0 or (np.diff(offsets) != width).any():
        return None
    return even_rows(_cut(rows.values, first, last), Even(count, width, lambda: offsets - first))


def matrix_of(rows: Rows) -> Any:
    """Nothing unless they are even rows of numbers, at every level."""
    if (same := evened(rows)) is None or (even := evenness_of(same)) is None:
        return None
    values = matrix_of(same.values) if type(same.values) is Rows else same.values
    return values.reshape((even.rows, even.width, *values.shape[1:])) if hasattr(values, "reshape") else None


def _cut(columns: Any, start: int, end: int) -> Any:
    if isinstance(columns, dict):
        return {name: _cut(column, start, end) for name, column in columns.items()}
    if isinstance(columns, tuple):
        return tuple(_cut(column, start, end) for column in columns)
    if type(columns) is Rows:
        return Rows(columns.values, columns.offsets[start : end + 1])
    return columns[start:end]


def to_items(columns: Any) -> list[Any]:
    """An array, in any of the forms that results take, as a list of Python's own values."""
    if isinstance(columns, dict):
        return [dict(zip(columns, item, strict=True)) for item in to_items(tuple(columns.values()))]
    if isinstance(columns, tuple):
        return list(zip(*map(to_items, columns), strict=True))
    # Python has no type for nanoseconds, so NumPy would give their integers.
    keeps_items = isinstance(columns, list) or str(getattr(columns, "dtype", "")) == "datetime64[ns]"
    return list(columns if keeps_items else columns.tolist())
