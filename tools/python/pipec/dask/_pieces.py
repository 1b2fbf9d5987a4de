"""From a chunk's share of an output to a block or a partition. All this runs on workers."""

import importlib
from typing import Any

import numpy as np

from .._plain import text_bytes
from .._rows import Rows
from ._tasks import Ran

#: An output's name, and then the way down through its fields and rows.
Path = tuple[str | int, ...]


def _pick(path: Path, ran: Ran) -> Any:
    value: Any = ran.outputs
    for step in path:
        value = getattr(value, str(step)) if isinstance(value, Rows) else value[step]
    if isinstance(value, str):
        return importlib.import_module(ran.state.arrays).array(np.frombuffer(text_bytes(value), np.uint8))
    return value


def _as_array(column: Any, room: int) -> Any:
    if isinstance(column, list | Rows):
        items = column.tolist() if isinstance(column, Rows) else column
        objects = np.empty(len(items), object)
        for i, item in enumerate(items):
            objects[i] = item
        return objects
    # A filter's result holds on to room for all of its input, which Dask would not count.
    return column.copy() if 2 * len(column) < room else column


def block_of(path: Path, ran: Ran, *_after: Any) -> Any:
    return _as_array(_pick(path, ran), ran.length)


def shifted(offsets: Any, start: int, skipped: int) -> Any:
    return offsets[skipped:] + start


def end_of(offsets: Any, start: int) -> int:
    return start + int(offsets[-1])


def index_of(partition: Any) -> Any:
    return partition.index


def to_pandas(columns: Any, name: str | int, index: Any, room: int = 0) -> Any:
    pandas = importlib.import_module("pandas")
    if isinstance(columns, dict):
        frame = pandas.DataFrame({own: to_pandas(x, own, None, room) for own, x in columns.items()}, copy=False)
        return frame if index is None else frame.set_axis(index, axis=0)
    array = _as_array(columns, room)
    if array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    return pandas.Series(array, index, array.dtype, name, copy=False)


def partition_of(path: Path, ran: Ran, index: Any, *_after: Any) -> Any:
    return to_pandas(_pick(path, ran), path[-1], index, ran.length)
