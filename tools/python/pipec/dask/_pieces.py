"""From a chunk's share of an output to a block or a partition. All this runs on workers."""

import importlib
from typing import Any

import numpy as np

from .._plain import text_bytes
from .._rows import Rows, to_items
from ._tasks import Ran

#: An output's name, and then the way down through its fields and rows.
Path = tuple[str | int, ...]


def _pick(path: Path, ran: Ran) -> Any:
    value: Any = ran.outputs
    for step in path:
        value = getattr(value, str(step)) if isinstance(value, Rows) else value[step]
    return value


def _objects(items: list[Any]) -> "np.ndarray[Any, Any]":
    """`np.array` would make a matrix of rows that happen to be equally long."""
    objects = np.empty(len(items), object)
    for i, item in enumerate(items):
        objects[i] = item
    return objects


def _as_arrays(columns: Any, ran: Ran) -> Any:
    if isinstance(columns, dict):
        return {name: _as_arrays(column, ran) for name, column in columns.items()}
    if isinstance(columns, str):
        return importlib.import_module(ran.state.arrays).array(np.frombuffer(text_bytes(columns), np.uint8))
    if isinstance(columns, list | Rows):
        return _objects(to_items(columns))
    return ran.detached(columns)


def block_of(path: Path, ran: Ran, *_after: Any) -> Any:
    return _as_arrays(_pick(path, ran), ran)


def shifted(offsets: Any, start: int, skipped: int) -> Any:
    return offsets[skipped:] + start


def end_of(offsets: Any, start: int) -> int:
    return start + int(offsets[-1])


def index_of(partition: Any) -> Any:
    return partition.index


def to_pandas(columns: Any, name: str | int, index: Any) -> Any:
    pandas = importlib.import_module("pandas")
    if isinstance(columns, dict):
        frame = pandas.DataFrame({own: to_pandas(column, own, None) for own, column in columns.items()}, copy=False)
        return frame if index is None else frame.set_axis(index, axis=0)
    array = columns.astype(np.float32) if columns.dtype.name == "bfloat16" else columns
    return pandas.Series(array, index, array.dtype, name, copy=False)


def partition_of(path: Path, ran: Ran, index: Any, *_after: Any) -> Any:
    return to_pandas(block_of(path, ran), path[-1], index)
